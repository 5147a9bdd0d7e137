// Every route of a segments_call that this compiler can build.
#pragma once

#include <warpfit/parts/balance/view_adaptors.hpp>
#include <warpfit/parts/write/view_store.hpp>
#include <warpfit/reduce/detail/segments/host.hpp>
#ifdef __CUDACC__
#include <warpfit/parts/balance/merge_path/kernel.cuh>
#include <warpfit/parts/balance/teams/elements.cuh>
#include <warpfit/parts/balance/teams/rows.cuh>
#endif
#ifdef WARPFIT_WITH_LIBRARY_PATH
#include <warpfit/reduce/detail/segments/library.cuh>
#endif

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

template <class Reader, class Reducer, class Out>
struct runner<segments_call<Reader, Reducer, Out>> {
  static void on_host(host_call& host, const segments_call<Reader, Reducer, Out>& call) {
    detail::reduce_segments_on_host(host, detail::cut_call(call));
  }

#ifdef __CUDACC__
  static void on_gpu(gpu_call& gpu, const segments_call<Reader, Reducer, Out>& call) {
#ifdef WARPFIT_WITH_LIBRARY_PATH
    if (gpu.takes(routes::cub_for) || gpu.takes(routes::cub_segmented))
      return detail::reduce_segments_with_cub(gpu, call);
#endif
    if (call.is_empty()) {
      check_offsets(gpu, call.offsets);
    } else if constexpr (has_columns<Reader>) {
      detail::reduce_row_segments(gpu, call);
    } else if (gpu.takes(routes::merge_path)) {
      detail::reduce_along_merge_path(gpu, call);
    } else if constexpr (suits_element_teams<Reducer>) {
      detail::reduce_element_segments(gpu, call);
    }
  }
#endif
};

#ifdef __CUDACC__
/// A segments_call on a view of elements. It has only the routes that can win.
template <class Call>
struct viewed_segments : Call {
  static const route& way() { return Call::has_teams ? routes::teams : routes::merge_path; }

  ranking rank(const thresholds& card) const {
    return ranking{}
        .prefer(routes::merge_path, !this->offsets.is_late() && this->repays_merge_path(card))
        .then(way());
  }
};

template <class Call>
struct runner<viewed_segments<Call>> {
  static void on_gpu(gpu_call& gpu, const Call& call) {
    if (call.is_empty()) return check_offsets(gpu, call.offsets);
    if constexpr (!Call::has_teams || Call::may_repay_merge_path) {
      if (gpu.takes(routes::merge_path)) return detail::reduce_along_merge_path(gpu, call);
    }
    if constexpr (Call::has_teams) detail::reduce_element_segments(gpu, call);
  }
};

/// Reduces the segments of a reader, or calls run_stored() for the routes that read no views.
template <class Reader, class Reducer, class Out, class RunStored>
void reduce_viewed_segments(gpu_policy policy, const char* name, const Reader& reader,
                            const segment_offsets& offsets, const Reducer& reducer,
                            const segment_sink<Out>& sink, RunStored run_stored) {
  using call = viewed_segments<segments_call<viewed_elements<Reader>, Reducer, Out>>;
  if (detail::runs_on_views(policy, call::way(), false, run_stored))
    detail::dispatch_in_place(
        policy, call{{name, viewed_elements<Reader>{reader}, offsets, reducer, sink}});
}
#endif

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
