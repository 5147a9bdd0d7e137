#pragma once

#include <warpfit/core/carry.hpp>
#include <warpfit/core/views.hpp>
#include <warpfit/indexed/detail/move/request.hpp>
#include <warpfit/indexed/detail/places.hpp>
#include <warpfit/parts/write/view_store.hpp>
#include <warpfit/runtime/dispatch/arguments.hpp>

namespace warpfit {
namespace detail {

struct group_request {
  const char* name;
  checked_indices keys;
  late_count count;
  integer_output order;
  integer_output offsets;
  late_count groups = {};  // those that get offsets; all keys must lie below it, or be skipped
  span<const column_request> carried = {};
  bool keeps_order = true;  // or else it is scratch, which a route need not write
  std::optional<padded_places> inverse = {};
};

void group_erased(gpu_policy policy, const group_request& request);
void group_erased(host_policy policy, const group_request& request);

/// The outputs of group, but for what it carries.
struct group_outputs {
  std::optional<integer_output> order;
  integer_output offsets;
  std::optional<integer_output> places;
  std::int64_t multiple;
};

inline namespace WARPFIT_ABI {

/// `slots` is what slots_of gives for the groups.
template <class Policy, class Keys, class Slots, class... Ins, class... Ts, std::size_t... K>
void checked_group(Policy policy, const Keys& keys, bounds_mode mode, const group_outputs& outputs,
                   const Slots& slots, const cuda::std::tuple<Ins...>& in,
                   const cuda::std::tuple<strided<Ts>...>& out, std::index_sequence<K...> columns) {
  using cuda::std::get;
  constexpr const char* name = "group";
  integer_output order = outputs.order.value_or(integer_output{});
  integer_output offsets = outputs.offsets;
  const integer_output places = outputs.places.value_or(integer_output{});
  if (outputs.order) check_size(name, "order", order.size, "keys", keys.size());
  if (offsets.size == 0)
    refuse(name, "offsets is empty; it needs one entry more than there are groups");
  if (outputs.places) {
    check_size(name, "places", places.size, "keys", keys.size());
    check_padded_room(keys.size(), outputs.multiple, offsets, places);
  }
  detail::check_carried(name, in, out, keys.size(), columns);
  detail::check_arguments(
      policy, name, detail::regions_of("keys", keys), detail::regions_of("the carried input", in),
      detail::writes("order", order.values()), detail::writes("offsets", offsets.values()),
      detail::regions_of("offsets", slots), detail::writes("places", places.values()),
      detail::writes("the carried output", get<K>(out))...);

  const late_count count = detail::count_of(keys, in);
  view_store store{policy, name};
  const auto in_scratch = [&](std::int64_t size) {
    const int width = width_for(keys.size());
    return integer_output{store.template room<std::int32_t>(size * (width / 4)).data(), size,
                          width};
  };
  if (!outputs.order) order = in_scratch(keys.size());
  if (outputs.multiple > 1) offsets = in_scratch(offsets.size);
  const std::array<column_request, sizeof...(K)> carried{
      column_request{detail::reads("the carried input", store.stored(get<K>(in), count)),
                     detail::writes("the carried output", get<K>(out)), nullptr}...};
  const late_count groups = detail::count_of(slots);
  checked_indices checked{{}, offsets.size - 1, mode, fault_kind::key};
  if constexpr (has_count<Slots>) {
    // A key that has been reported becomes 0, since the sorts are faster if they need not skip any.
    checked.values = detail::integers_of(
        store.limited(keys, count, checked, groups, mode == bounds_mode::skip ? absent : 0));
  } else {
    checked.values = detail::integers_of(store.stored(keys, count));
  }
  group_request request{name,
                        checked,
                        count,
                        order,
                        offsets,
                        groups,
                        {carried.data(), carried.size()},
                        outputs.order.has_value()};
  if (outputs.places) request.inverse = padded_places{places, outputs.multiple, outputs.offsets};
  group_erased(policy, request);
}

template <bool HasOrder, class Policy, class Keys, class Offsets, class... Options>
void group_with(const Policy& policy, const Keys& keys, const std::optional<integer_output>& order,
                Offsets&& offsets, const Options&... options) {
  using accepted = accepted_options<bounds_kind, carry_kind, places_kind, padding_kind>;
  accepted::check<Options...>();
  detail::refuse_fill<Options...>();
  constexpr bool carries = accepted::count<carry_kind, Options...> != 0;
  constexpr bool has_places = accepted::count<places_kind, Options...> != 0;
  constexpr bool pads = accepted::count<padding_kind, Options...> != 0;
  static_assert(
      !pads || (has_places && !HasOrder && !carries),
      "warpfit: wf::pad_to goes with wf::places only, and with no order and no wf::carry");
  static_assert(HasOrder || carries || has_places || pads,
                "warpfit: group needs an order, wf::carry or wf::places");

  group_outputs outputs{
      order,
      detail::integer_output_of("group", "offsets", detail::array_output_of(offsets), keys.size()),
      std::nullopt, detail::option_or<padding_kind>(padding_option{1}, options...).multiple};
  if (has_places)
    outputs.places = detail::option_or<places_kind>(places_option{}, options...).places;
  const auto carried = detail::carry_among(options...);
  detail::checked_group(
      detail::policy_of(policy), keys, detail::mode_of(detail::bounds_option(options...)), outputs,
      detail::slots_of(offsets, outputs.offsets.size - 1), carried.in, carried.out,
      std::make_index_sequence<cuda::std::tuple_size_v<decltype(carried.in)>>{});
}

}  // namespace WARPFIT_ABI
}  // namespace detail

inline namespace WARPFIT_ABI {

/// Sorts the positions of `keys` stably by key into `order`, so that the positions with key g are
/// order[offsets[g]] to order[offsets[g + 1] - 1], as gather_reduce takes them. There is one group
/// fewer than `offsets` has entries, and a key outside them is out of range. With wf::skip such
/// positions come last in `order`, after every group. The other options are wf::clamp, wf::carry
/// and wf::places. With wf::first(offsets, count), there are `count` groups.
template <class Policy, class Keys, class Order, class Offsets, class... Options,
          std::enable_if_t<!detail::is_option<Offsets>, int> = 0>
void group(const Policy& policy, Keys&& keys, Order&& order, Offsets&& offsets,
           const Options&... options) {
  if constexpr (detail::are_accepted<detail::argument::keys<Keys, detail::takes::views>,
                                     detail::argument::order<Order>,
                                     detail::argument::offsets<Offsets, detail::takes::counts>>()) {
    const auto values = detail::input_of(keys);
    detail::group_with<true>(policy, values,
                             detail::integer_output_of("group", "order", order, values.size()),
                             offsets, options...);
  }
}

/// The same with no `order`, which is faster if only what is carried is wanted. With wf::places it
/// also takes wf::pad_to.
template <class Policy, class Keys, class Offsets, class Option, class... Options,
          std::enable_if_t<detail::is_option<Option>, int> = 0>
void group(const Policy& policy, Keys&& keys, Offsets&& offsets, const Option& option,
           const Options&... options) {
  if constexpr (detail::are_accepted<detail::argument::keys<Keys, detail::takes::views>,
                                     detail::argument::offsets<Offsets, detail::takes::counts>>()) {
    detail::group_with<false>(policy, detail::input_of(keys), std::nullopt, offsets, option,
                              options...);
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit
