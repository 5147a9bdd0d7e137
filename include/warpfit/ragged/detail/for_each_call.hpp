#pragma once

#include <warpfit/parts/balance/concatenation.hpp>
#include <warpfit/runtime/dispatch/dispatch.hpp>
#ifdef __CUDACC__
#include <warpfit/parts/balance/chunks/kernel.cuh>
#endif
#ifdef WARPFIT_WITH_LIBRARY_PATH
#include <warpfit/ragged/detail/for_each_library.cuh>
#endif

namespace warpfit::detail {

template <class F, bool Ordered>
struct ragged_loop_call {
  const char* name;
  segment_list list;
  F f;

  std::int64_t work() const { return list.size(); }
  ranking rank(const thresholds& /*card*/) const {
    return ranking{}.then(routes::chunks).then(routes::cub_for);
  }
  std::string signature() const { return concat(type_name<F>(), Ordered ? ",ordered" : ""); }
};

inline namespace WARPFIT_ABI {

#ifdef __CUDACC__
template <class F, bool Ordered>
struct loop_work : chunk_work {
  static constexpr bool is_ordered = Ordered;

  // A thread makes its calls of f one after another, so only other threads can hide their latency.
  // This Work therefore has smaller chunks and more resident blocks than the default.
  static constexpr int each = 1;
  static constexpr int resident = 6;

  struct alignas(widest_access) note {
    std::int64_t segment;
    std::int64_t shift;
  };

  F f;

  __device__ note note_for(const listed_segment& segment, std::int64_t shift, char /*none*/) const {
    return {segment.number, shift};
  }

  __device__ __forceinline__ void visit(const segment_chunk<note, each>& chunk,
                                        const chunk_job& job, int /*pass*/,
                                        const fault_reporter& /*faults*/) const {
    F own = f;
    const int segments = job.segments;
    // A warp takes consecutive places, so that it mostly stays in its segment and need not search.
    const int each_warp = (job.size + chunk_threads - 1) / chunk_threads * warp_lanes;
    const int first = own_thread() / warp_lanes * each_warp;
    const int end = min(first + each_warp, job.size);
    int segment = 0;
#pragma unroll 1
    for (int place = first + lane_in_warp(); place < end; place += warp_lanes) {
      if (place >= chunk.starts[segment + 1]) segment = chunk.find(place, segments);
      const note found = chunk.notes[segment];
      own(found.segment, found.shift + place);
    }
  }
};
#endif

template <class F, bool Ordered>
struct runner<ragged_loop_call<F, Ordered>> {
  static void on_host(host_call& host, const ragged_loop_call<F, Ordered>& call) {
    host_concatenation{host, call.list}.for_each_part(
        largest_count, host_grain, [&](const listed_segment& part, std::int64_t /*place*/) {
          F f = call.f;
          for (std::int64_t k = 0; k < part.length; ++k) f(part.number, part.begin + k);
        });
  }

#ifdef __CUDACC__
  static void on_gpu(gpu_call& gpu, const ragged_loop_call<F, Ordered>& call) {
    const segment_list& list = call.list;
#ifdef WARPFIT_WITH_LIBRARY_PATH
    if (gpu.takes(routes::cub_for)) return detail::loop_with_cub(gpu, list, call.f);
#endif
    const tiling chosen =
        choose_chunk_tiling(gpu, list.size() < resident_threads(gpu.device()) / 8 ? 1 : 4);
    chunk_request request{chunk_threads * chosen.items_per_thread};
    request.least_own = 4 * request.piece;
    request.usual = chunk_threads * 32;
    detail::walk_chunks(gpu, chosen, list, request, loop_work<F, Ordered>{{}, call.f});
  }
#endif
};

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
