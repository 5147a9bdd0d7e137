// Gives any keys dense ids: distinct[ids[i]] == keys[i]. Keys are integers, floating numbers, or a
// zip of them of up to 16 bytes in all, and `distinct` has the same types. No value is reserved.
// All NaNs are one key, and so are the two zeros.
//
// Ids follow first appearance, and `distinct` has that appearance's bits, unless wf::unordered is
// given, which is faster. `ids` and `count` have 32 or 64 bits.
#pragma once

#include <warpfit/core/views.hpp>
#include <warpfit/parts/read/key_column.hpp>
#include <warpfit/parts/write/view_store.hpp>
#include <warpfit/runtime/dispatch/arguments.hpp>
#include <warpfit/runtime/dispatch/read_back.hpp>

namespace warpfit {
namespace detail {

/// What a call does if `distinct` is too short.
enum class short_room {
  fails,
  truncates,  ///< `distinct` gets what fits, and the ids and the count are still right
  waits,      ///< the same, but the host may wait, and try again with a larger table
};

struct factorize_request {
  const char* name;
  span<const key_column> columns;
  late_count count;
  integer_output ids;
  std::int64_t room;  // in 'distinct'
  integer_output found;
  bool is_ordered;
  short_room if_short;
};

void factorize_erased(gpu_policy policy, const factorize_request& request);
void factorize_erased(host_policy policy, const factorize_request& request);

inline namespace WARPFIT_ABI {

template <class Policy, class... Ins, class Ids, class... Ts, class Count, std::size_t... K>
void checked_factorize(Policy policy, const cuda::std::tuple<Ins...>& keys, Ids& ids,
                       const cuda::std::tuple<strided<Ts>...>& distinct, Count& count,
                       bool is_ordered, short_room if_short,
                       std::index_sequence<K...> /*columns*/) {
  using cuda::std::get;
  constexpr const char* name = "factorize";
  static_assert(are_keys<Ts...>,
                "warpfit: keys are numbers of up to 64 bits, or a zip of up to 16 bytes of them");
  const std::int64_t size = get<0>(keys).size();
  const std::int64_t most = most_distinct(size, (sizeof(Ts) + ...));
  const integer_output numbers = detail::integer_output_of(name, "ids", ids, most);
  const integer_output found = detail::integer_output_of(name, "count", count, most);
  detail::check_sizes(name, "keys", keys, "the zip's first range", size);
  detail::check_sizes(name, "distinct", distinct, "the zip's first range", get<0>(distinct).rows);
  check_size(name, "ids", numbers.size, "keys", size);
  check_size(name, "count", found.size, "the result", 1);
  detail::check_arguments(
      policy, name, detail::regions_of("keys", keys), detail::writes("ids", numbers.values()),
      detail::writes("distinct", get<K>(distinct))..., detail::writes("count", found.values()));
  const late_count entries = detail::count_of(keys);
  view_store store{policy, name};
  const std::array columns{
      detail::key_column_of(store.stored(get<K>(keys), entries).data(), get<K>(distinct).data)...};
  factorize_erased(policy, {name, detail::span_of(columns), entries, numbers, get<0>(distinct).rows,
                            found, is_ordered, if_short});
}

template <class... Options, class Policy, class Keys, class Ids, class Distinct, class Count>
void request_factorize([[maybe_unused]] Policy policy, [[maybe_unused]] Keys&& keys,
                       [[maybe_unused]] Ids&& ids, [[maybe_unused]] Distinct&& distinct,
                       [[maybe_unused]] Count&& count, [[maybe_unused]] short_room if_short) {
  using namespace takes;
  accepted_options<ordering_kind, room_kind>::check<Options...>();
  if constexpr (detail::are_accepted<argument::of_any_type::keys<Keys, views | zips>,
                                     argument::ids<Ids>, argument::distinct<Distinct, zips>,
                                     argument::count<Count>>()) {
    const auto from = detail::inputs_of(keys);
    const auto to = detail::output_rows_of_each(distinct);
    constexpr bool types_agree = detail::have_one_type(decltype(&from){}, decltype(&to){});
    static_assert(types_agree, "warpfit: 'distinct' must have the types of the keys");
    if constexpr (types_agree) {
      detail::checked_factorize(
          policy, from, ids, to, count, !is_one_of<unordered_option, Options...>, if_short,
          std::make_index_sequence<cuda::std::tuple_size_v<decltype(from)>>{});
    }
  }
}

}  // namespace WARPFIT_ABI

template <class T>
inline constexpr bool is_factorize_option =
    is_one_of<std::decay_t<T>, unordered_option, truncate_option>;

}  // namespace detail

namespace qualified {
inline namespace WARPFIT_ABI {

/// Writes the number of different keys to `count`, a range of one integer, and does not wait. A
/// `distinct` that is too short is an index_error, unless it is empty or wf::truncate is given.
template <class Policy, class Keys, class Ids, class Distinct, class Count, class... Options,
          std::enable_if_t<!detail::is_factorize_option<Count>, int> = 0>
void factorize(const Policy& policy, Keys&& keys, Ids&& ids, Distinct&& distinct, Count&& count,
               const Options&... /*options*/) {
  constexpr bool truncates = detail::is_one_of<detail::truncate_option, Options...>;
  detail::request_factorize<Options...>(
      detail::policy_of(policy), keys, ids, distinct, count,
      truncates ? detail::short_room::truncates : detail::short_room::fails);
}

/// Waits, and returns that number. A `distinct` that is too short gets what fits, and the ids and
/// the number are still right.
template <class Policy, class Keys, class Ids, class Distinct, class... Options,
          std::enable_if_t<(detail::is_factorize_option<Options> && ...), int> = 0>
std::int64_t factorize(const Policy& policy, Keys&& keys, Ids&& ids, Distinct&& distinct,
                       const Options&... /*options*/) {
  const auto where = detail::policy_of(policy);
  return detail::wait_for_value<std::int64_t>(where, "factorize", [&](auto count) {
    detail::request_factorize<Options...>(where, keys, ids, distinct, count,
                                          detail::short_room::waits);
  });
}

}  // namespace WARPFIT_ABI
}  // namespace qualified
}  // namespace warpfit
