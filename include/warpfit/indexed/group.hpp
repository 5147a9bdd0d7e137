#pragma once

#include <warpfit/core/views.hpp>
#include <warpfit/indexed/detail/move/request.hpp>
#include <warpfit/parts/write/view_store.hpp>
#include <warpfit/runtime/dispatch/arguments.hpp>

namespace warpfit {
namespace option_types {

struct carry_kind;

template <class Ins, class Outs>
struct carry_option {
  using kind = carry_kind;
  Ins in;
  Outs out;
};

}  // namespace option_types

namespace detail {

struct group_request {
  const char* name;
  checked_indices keys;
  late_count count;
  integer_output order;
  integer_output offsets;
  span<const column_request> carried = {};
  bool keeps_order = true;  // or else it is scratch, which a route need not write
};

void group_erased(gpu_policy policy, const group_request& request);
void group_erased(host_policy policy, const group_request& request);

inline namespace WARPFIT_ABI {

template <class Policy, class Keys, class... Ins, class... Ts, std::size_t... K>
void checked_group(Policy policy, const Keys& keys, bounds_mode mode,
                   const std::optional<integer_output>& kept_order, integer_output offsets,
                   const cuda::std::tuple<Ins...>& in, const cuda::std::tuple<strided<Ts>...>& out,
                   std::index_sequence<K...> /*columns*/) {
  using cuda::std::get;
  constexpr const char* name = "group";
  integer_output order = kept_order.value_or(integer_output{});
  if (kept_order) check_size(name, "order", order.size, "keys", keys.size());
  if (offsets.size == 0)
    refuse(name, "offsets is empty; it needs one entry more than there are groups");
  detail::check_sizes(name, "the carried input", in, "keys", keys.size(), "entries");
  detail::check_sizes(name, "the carried output", out, "keys", keys.size(), "entries");
  (check_size(name, "the carried output", get<K>(out).columns, "its input",
              detail::width_of(get<K>(in)), "columns"),
   ...);
  detail::check_arguments(
      policy, name, detail::regions_of("keys", keys), detail::regions_of("the carried input", in),
      detail::writes("order", order.values()), detail::writes("offsets", offsets.values()),
      detail::writes("the carried output", get<K>(out))...);
  const late_count count = detail::count_of(keys, in);
  view_store store{policy, name};
  if (!kept_order) {
    const int width = keys.size() > INT32_MAX ? 8 : 4;
    order = {store.template room<std::int32_t>(keys.size() * (width / 4)).data(), keys.size(),
             width};
  }
  const std::array<column_request, sizeof...(K)> carried{
      column_request{detail::reads("the carried input", store.stored(get<K>(in), count)),
                     detail::writes("the carried output", get<K>(out)), nullptr}...};
  group_erased(policy, {name,
                        {detail::integers_of(store.stored(keys, count)), offsets.size - 1, mode,
                         fault_kind::key},
                        count,
                        order,
                        offsets,
                        {carried.data(), carried.size()},
                        kept_order.has_value()});
}

template <class Policy, class Keys, class Offsets, class... Options>
void group_with(const Policy& policy, const Keys& keys, const std::optional<integer_output>& order,
                Offsets&& offsets, const Options&... options) {
  accepted_options<bounds_kind, carry_kind>::check<Options...>();
  detail::refuse_fill<Options...>();
  const auto carried = detail::option_or<carry_kind>(
      carry_option<cuda::std::tuple<>, cuda::std::tuple<>>{}, options...);
  detail::checked_group(
      detail::policy_of(policy), keys, detail::mode_of(detail::bounds_option(options...)), order,
      detail::integer_output_of("group", "offsets", offsets, keys.size()), carried.in, carried.out,
      std::make_index_sequence<cuda::std::tuple_size_v<decltype(carried.in)>>{});
}

}  // namespace WARPFIT_ABI
}  // namespace detail

namespace qualified {

/// For group: out[k] = in[order[k]]. Both are elements, rows or zips, of any trivially copyable
/// types.
template <class In, class Out>
auto carry([[maybe_unused]] In&& in, [[maybe_unused]] Out&& out) {
  using namespace detail::takes;
  if constexpr (detail::are_accepted<detail::argument::in<In, views | zips | rows>,
                                     detail::argument::out<Out, zips | rows>>()) {
    const auto from = detail::inputs_of(in);
    const auto to = detail::output_rows_of_each(out);
    static_assert(detail::have_one_type(decltype(&from){}, decltype(&to){}),
                  "warpfit: wf::carry needs one element type on both sides");
    return detail::carry_option<std::decay_t<decltype(from)>, std::decay_t<decltype(to)>>{from, to};
  } else {
    return detail::carry_option<cuda::std::tuple<>, cuda::std::tuple<>>{};
  }
}

}  // namespace qualified

inline namespace WARPFIT_ABI {

/// Sorts the positions of `keys` stably by key into `order`, so that the positions with key g are
/// order[offsets[g]] to order[offsets[g + 1] - 1], as gather_reduce takes them. There is one group
/// fewer than `offsets` has entries, and a key outside them is out of range. With wf::skip such
/// positions come last in `order`, after every group. The other options are wf::clamp and
/// wf::carry.
template <class Policy, class Keys, class Order, class Offsets, class... Options>
void group(const Policy& policy, Keys&& keys, Order&& order, Offsets&& offsets,
           const Options&... options) {
  if constexpr (detail::are_accepted<detail::argument::keys<Keys, detail::takes::views>,
                                     detail::argument::order<Order>,
                                     detail::argument::offsets<Offsets>>()) {
    const auto values = detail::input_of(keys);
    detail::group_with(policy, values,
                       detail::integer_output_of("group", "order", order, values.size()), offsets,
                       options...);
  }
}

/// The same with no `order`, which is faster if only what is carried is wanted.
template <class Policy, class Keys, class Offsets, class Ins, class Outs, class... Options>
void group(const Policy& policy, Keys&& keys, Offsets&& offsets,
           option_types::carry_option<Ins, Outs> carried, const Options&... options) {
  if constexpr (detail::are_accepted<detail::argument::keys<Keys, detail::takes::views>,
                                     detail::argument::offsets<Offsets>>()) {
    detail::group_with(policy, detail::input_of(keys), std::nullopt, offsets, carried, options...);
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit
