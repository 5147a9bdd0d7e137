#pragma once

#include <warpfit/parts/sources/checked_indices.hpp>
#include <warpfit/runtime/buffer.hpp>

namespace warpfit {
namespace detail {

void group_erased(gpu_policy policy, const checked_indices& keys, integer_output order,
                  integer_output offsets);
void group_erased(host_policy policy, const checked_indices& keys, integer_output order,
                  integer_output offsets);

}  // namespace detail

/// Sorts the positions of `keys` stably by key into `order`, so that the positions with key g are
/// order[offsets[g]] to order[offsets[g + 1] - 1], as gather_reduce takes them. There is one group
/// fewer than `offsets` has entries, and a key outside them is out of range. With wf::skip such
/// positions come last in `order`, after every group; wf::clamp is the other option.
template <class Policy, class Keys, class Order, class Offsets, class... Options>
void group(const Policy& policy, Keys&& keys, Order&& order, Offsets&& offsets,
           const Options&... options) {
  detail::accepted_options<detail::bounds_kind>::check<Options...>();
  detail::refuse_fill<Options...>();
  const detail::integer_array values = detail::integers_of(keys);
  const auto starts = detail::integer_output_of("group", "offsets", offsets, values.size);
  detail::group_erased(detail::policy_of(policy),
                       {values, starts.size - 1, detail::mode_of(detail::bounds_option(options...)),
                        detail::fault_kind::key},
                       detail::integer_output_of("group", "order", order, values.size), starts);
}

}  // namespace warpfit
