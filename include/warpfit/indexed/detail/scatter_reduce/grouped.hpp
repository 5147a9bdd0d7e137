// The route `grouped` of scatter_reduce: the positions are sorted by index, and the rows of each
// index are then reduced as one bag. It needs no atomics, and so repeats to the bit.
#pragma once

#include <cmath>

#include <warpfit/indexed/detail/scatter_reduce/call.hpp>
#include <warpfit/reduce/detail/segments/bags.hpp>
#include <warpfit/reduce/detail/segments/runner.hpp>

namespace warpfit::detail {

struct grouped_positions {
  integer_array order;
  segment_offsets offsets;  // an index that is not to be used lies in no group
};

/// Its results lie in scratch, which is kept for the rest of the operation.
grouped_positions group_in_scratch(gpu_policy policy, const char* operation,
                                   const checked_indices& indices, const late_count& count);

inline namespace WARPFIT_ABI {

template <class T, class Tag, class Out>
void scatter_by_groups(gpu_call& gpu, const stored_scatter_call<T, Tag, Out>& call) {
  detail::run_aside(gpu.policy(), [&](gpu_policy side) {
    const auto [order, offsets] = group_in_scratch(side, call.name, call.indices, call.count);
    auto bags =
        detail::bags_call<true>(call.name, call.in.values, {order, order.size}, no_weights<T>,
                                offsets, Tag{}, memory_sink<Out>{call.sink.out, !call.overwrites});
    // The totals of a narrow output start at -0, which tells the rows that no index names.
    if (call.overwrites && std::signbit(call.empty)) bags.reducer = detail::neutral(bags.reducer);
    detail::dispatch(side, bags);
  });
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
