// Every route of a segments_call that this compiler can build.
#pragma once

#include <warpfit/parts/segments/host.hpp>
#ifdef __CUDACC__
#include <warpfit/parts/segments/elements.cuh>
#include <warpfit/parts/segments/library.cuh>
#include <warpfit/parts/segments/merge_path.cuh>
#include <warpfit/parts/segments/rows.cuh>
#endif

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

template <class Source, class Reducer, class Out>
struct runner<segments_call<Source, Reducer, Out>> {
  static void on_host(host_call& host, const segments_call<Source, Reducer, Out>& call) {
    detail::reduce_segments_on_host(host, call);
  }

#ifdef __CUDACC__
  static void on_gpu(gpu_call& gpu, const segments_call<Source, Reducer, Out>& call) {
    if (gpu.takes(routes::cub_for) || gpu.takes(routes::cub_segmented)) {
      detail::reduce_segments_with_cub(gpu, call);
    } else if (call.is_empty()) {
      check_offsets_with_cub(gpu, call.offsets);
    } else if constexpr (has_columns<Source>) {
      detail::reduce_row_segments(gpu, call);
    } else if (gpu.takes(routes::merge_path)) {
      detail::reduce_along_merge_path(gpu, call);
    } else if constexpr (suits_element_teams<Reducer>) {
      detail::reduce_element_segments(gpu, call);
    }
  }
#endif
};

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
