#pragma once

#include <warpfit/parts/segments/elements.cuh>
#include <warpfit/parts/segments/rows.cuh>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

template <class Source, class Reducer, class Out>
void run_custom(gpu_call& gpu, const segments_call<Source, Reducer, Out>& call) {
  if (call.offsets.count == 0 || call.sink.out.columns == 0) {
    check_offsets_with_cub(gpu, call.offsets);
  } else if constexpr (Source::has_columns) {
    reduce_row_segments(gpu, call);
  } else {
    reduce_element_segments(gpu, call);
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
