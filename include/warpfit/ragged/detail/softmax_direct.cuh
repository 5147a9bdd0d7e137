// The route `direct` of the softmax, for segments that the host knows to be short. A thread takes
// one column of one segment. Its accesses coalesce badly, but it has nothing to set up.
#pragma once

#include <warpfit/parts/write/each_cell.hpp>
#include <warpfit/ragged/detail/softmax_call.hpp>
#include <warpfit/ragged/detail/softmax_tile.cuh>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

template <class Call>
struct normalise_column {
  Call call;

  __device__ void operator()(std::int64_t segment, std::int64_t column,
                             const fault_reporter& faults) const {
    const auto [begin, end] = call.offsets.cut().checked_ends(segment, faults);
    detail::softmax_down_columns<typename Call::number, 1>(
        &call.in.values(begin, column), call.in.values.row_stride, &call.out(begin, column),
        call.out.row_stride, static_cast<int>(end - begin));
  }
};

template <class Call>
void softmax_directly(gpu_call& gpu, const Call& call) {
  gpu.choose_tiling({{cell_threads, 1}, exactly(cell_threads), exactly(1)});
  detail::for_each_cell(gpu, {call.offsets.count, call.out.columns, call.offsets.late_segments},
                        normalise_column<Call>{call});
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
