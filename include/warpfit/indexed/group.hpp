#pragma once

#include <warpfit/core/views.hpp>
#include <warpfit/parts/sources/view_store.hpp>
#include <warpfit/runtime/detail/arguments.hpp>

namespace warpfit {
namespace detail {

void group_erased(gpu_policy policy, const checked_indices& keys, const late_count& count,
                  integer_output order, integer_output offsets);
void group_erased(host_policy policy, const checked_indices& keys, const late_count& count,
                  integer_output order, integer_output offsets);

}  // namespace detail

inline namespace WARPFIT_ABI {

/// Sorts the positions of `keys` stably by key into `order`, so that the positions with key g are
/// order[offsets[g]] to order[offsets[g + 1] - 1], as gather_reduce takes them. There is one group
/// fewer than `offsets` has entries, and a key outside them is out of range. With wf::skip such
/// positions come last in `order`, after every group; wf::clamp is the other option.
template <class Policy, class Keys, class Order, class Offsets, class... Options>
void group(const Policy& policy, Keys&& keys, Order&& order, Offsets&& offsets,
           const Options&... options) {
  detail::accepted_options<detail::bounds_kind>::check<Options...>();
  detail::refuse_fill<Options...>();
  if constexpr (detail::are_accepted<detail::argument::keys<Keys, detail::takes::views>,
                                     detail::argument::order<Order>,
                                     detail::argument::offsets<Offsets>>()) {
    constexpr const char* name = "group";
    const auto where = detail::policy_of(policy);
    const auto values = detail::input_of(keys);
    const auto starts = detail::integer_output_of(name, "offsets", offsets, values.size());
    const auto positions = detail::integer_output_of(name, "order", order, values.size());
    detail::check_size(name, "order", positions.size, "keys", values.size());
    if (starts.size == 0)
      detail::refuse(name, "offsets is empty; it needs one entry more than there are groups");
    detail::check_arguments(where, name, detail::regions_of("keys", values),
                            detail::writes("order", positions.values()),
                            detail::writes("offsets", starts.values()));
    const detail::late_count count = detail::count_of(values);
    detail::view_store store{where, name};
    detail::group_erased(
        where,
        {detail::integers_of(store.stored(values, count)), starts.size - 1,
         detail::mode_of(detail::bounds_option(options...)), detail::fault_kind::key},
        count, positions, starts);
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit
