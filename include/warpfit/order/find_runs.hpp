// Runs of equal neighbours:
//
//   keys      7 7 2 7 7 7
//   distinct  7 2 7
//   offsets   0 2 3 6        ready for the calls on segments
//
// Keys are those of factorize, and are equal as they are there. `distinct` gets each run's first
// key. It may have any length, and `offsets` has one entry more.
#pragma once

#include <warpfit/core/views.hpp>
#include <warpfit/parts/read/key_column.hpp>
#include <warpfit/parts/write/view_store.hpp>
#include <warpfit/runtime/dispatch/arguments.hpp>
#include <warpfit/runtime/dispatch/read_back.hpp>

namespace warpfit {
namespace detail {

struct runs_request {
  const char* name;
  span<const key_column> keys;
  std::int64_t size;
  late_count count;
  integer_output offsets;
  integer_output found;
  bool accepts_loss;
};

void find_runs_erased(gpu_policy policy, const runs_request& request);
void find_runs_erased(host_policy policy, const runs_request& request);

inline namespace WARPFIT_ABI {

template <class Policy, class... Ins, class... Ts, class Offsets, class Count, std::size_t... K>
void checked_find_runs(Policy policy, const cuda::std::tuple<Ins...>& keys,
                       const cuda::std::tuple<strided<Ts>...>& distinct, Offsets& offsets,
                       Count& count, bool accepts_loss, std::index_sequence<K...> /*columns*/) {
  using cuda::std::get;
  constexpr const char* name = "find_runs";
  static_assert(are_keys<Ts...>,
                "warpfit: keys are numbers of up to 64 bits, or a zip of up to 16 bytes of them");
  const std::int64_t size = get<0>(keys).size();
  const integer_output starts = detail::integer_output_of(name, "offsets", offsets, size);
  const integer_output found = detail::integer_output_of(name, "count", count, size);
  detail::check_sizes(name, "keys", keys, "the zip's first range", size);
  detail::check_sizes(name, "distinct", distinct, "the zip's first range", get<0>(distinct).rows);
  check_size(name, "offsets", starts.size, "distinct", get<0>(distinct).rows + 1);
  check_size(name, "count", found.size, "the result", 1);
  detail::check_arguments(
      policy, name, detail::regions_of("keys", keys), detail::writes("offsets", starts.values()),
      detail::writes("distinct", get<K>(distinct))..., detail::writes("count", found.values()));
  const late_count entries = detail::count_of(keys);
  view_store store{policy, name};
  const std::array columns{
      detail::key_column_of(store.stored(get<K>(keys), entries).data(), get<K>(distinct).data)...};
  find_runs_erased(policy,
                   {name, detail::span_of(columns), size, entries, starts, found, accepts_loss});
}

template <class Policy, class Keys, class Distinct, class Offsets, class Count>
void request_runs([[maybe_unused]] Policy policy, [[maybe_unused]] Keys&& keys,
                  [[maybe_unused]] Distinct&& distinct, [[maybe_unused]] Offsets&& offsets,
                  [[maybe_unused]] Count&& count, [[maybe_unused]] bool accepts_loss) {
  using namespace takes;
  if constexpr (detail::are_accepted<argument::of_any_type::keys<Keys, views | zips>,
                                     argument::distinct<Distinct, zips>, argument::offsets<Offsets>,
                                     argument::count<Count>>()) {
    const auto from = detail::inputs_of(keys);
    const auto to = detail::output_rows_of_each(distinct);
    constexpr bool types_agree = detail::have_one_type(decltype(&from){}, decltype(&to){});
    static_assert(types_agree, "warpfit: 'distinct' must have the types of the keys");
    if constexpr (types_agree) {
      detail::checked_find_runs(
          policy, from, to, offsets, count, accepts_loss,
          std::make_index_sequence<cuda::std::tuple_size_v<decltype(from)>>{});
    }
  }
}

}  // namespace WARPFIT_ABI
}  // namespace detail

namespace qualified {
inline namespace WARPFIT_ABI {

/// Writes the number of runs to `count`, a range of one integer, and does not wait. A `distinct`
/// that is too short is an index_error, unless it is empty or wf::truncate is given.
template <class Policy, class Keys, class Distinct, class Offsets, class Count, class... Options,
          std::enable_if_t<!detail::is_option<Count>, int> = 0>
void find_runs(const Policy& policy, Keys&& keys, Distinct&& distinct, Offsets&& offsets,
               Count&& count, const Options&... /*options*/) {
  detail::accepted_options<detail::room_kind>::check<Options...>();
  detail::request_runs(detail::policy_of(policy), keys, distinct, offsets, count,
                       sizeof...(Options) != 0);
}

/// Waits, and returns that number. Outputs that are too short get the runs that fit.
template <class Policy, class Keys, class Distinct, class Offsets, class... Options,
          std::enable_if_t<(detail::is_option<Options> && ...), int> = 0>
std::int64_t find_runs(const Policy& policy, Keys&& keys, Distinct&& distinct, Offsets&& offsets,
                       const Options&... /*options*/) {
  detail::accepted_options<detail::room_kind>::check<Options...>();
  const auto where = detail::policy_of(policy);
  return detail::wait_for_value<std::int64_t>(where, "find_runs", [&](auto count) {
    detail::request_runs(where, keys, distinct, offsets, count, true);
  });
}

}  // namespace WARPFIT_ABI
}  // namespace qualified
}  // namespace warpfit
