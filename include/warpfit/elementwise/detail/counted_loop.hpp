// for_each_index with a count on the device.
#pragma once

#include <warpfit/core/detail/late_count.hpp>
#include <warpfit/elementwise/detail/for_each_call.hpp>
#ifdef __CUDACC__
#include <warpfit/runtime/dispatch/each_item.cuh>
#endif
#ifdef WARPFIT_WITH_LIBRARY_PATH
#include <warpfit/runtime/dispatch/library_call.cuh>
#endif

namespace warpfit::detail {

template <class F>
struct counted_loop_call {
  const char* name;
  std::int64_t bound;
  late_count count;
  F f;

  std::int64_t work() const { return bound; }
  ranking rank(const thresholds& /*card*/) const {
    return ranking{}.then(routes::tiles).then(routes::cub_for);
  }
  std::string signature() const { return type_name<F>() + ",counted"; }
};

#ifdef __CUDACC__
/// A kernel's argument is constant, and f need not be.
template <class F>
struct on_a_copy {
  F f;

  __device__ void operator()(std::int64_t i) const {
    F own = f;
    own(i);
  }
};
#endif

inline namespace WARPFIT_ABI {

template <class F>
struct runner<counted_loop_call<F>> {
  static void on_host(host_call& /*host*/, const counted_loop_call<F>& call) {
    const std::int64_t size = call.count.cut(call.bound);
    detail::for_each_on_host(for_each_call<1, F>{call.name, {size}, size, call.f});
  }

#ifdef __CUDACC__
  static void on_gpu(gpu_call& gpu, const counted_loop_call<F>& call) {
#ifdef WARPFIT_WITH_LIBRARY_PATH
    if (gpu.takes(routes::cub_for))
      return detail::for_each(gpu, call.bound, call.count, on_a_copy<F>{call.f});
#endif
    gpu.choose_tiling({{item_threads, 2}, exactly(item_threads), exactly(2)});
    detail::for_each_item(gpu, call.bound, on_a_copy<F>{call.f}, call.count);
  }
#endif
};

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
