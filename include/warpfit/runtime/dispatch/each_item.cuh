// A plain loop, for the small passes of hand-written routes. They do not use cub::DeviceFor, since
// any call into CUB erases the caller's cudaGetLastError().
#pragma once

#include <warpfit/runtime/dispatch/gpu_call.hpp>
#include <warpfit/runtime/dispatch/host_call.hpp>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

inline constexpr int item_threads = 256;

// A grid-stride loop. In each step a thread takes two items, a block's width apart, so a warp's
// items are consecutive.
template <class F>
__global__ void __launch_bounds__(item_threads)
    each_item_kernel(std::int64_t bound, const __grid_constant__ late_count count,
                     const __grid_constant__ F f) {
  constexpr std::int64_t tile = 2 * item_threads;
  await_earlier_kernel();
  const std::int64_t size = count.cut(bound);
  for (std::int64_t i = blockIdx.x * tile + threadIdx.x; i < size; i += gridDim.x * tile) {
    f(i);
    if (i + item_threads < size) f(i + item_threads);
  }
}

/// Calls f(i) for every i below the bound, or below the count if there is one.
template <class F>
void for_each_item(gpu_call& gpu, std::int64_t bound, const F& f, const late_count& count = {}) {
  const std::int64_t blocks = cuda::std::min<std::int64_t>(
      cuda::ceil_div(bound, 2 * item_threads),
      cuda::std::min<std::int64_t>(most_blocks(gpu.device(), count, item_threads),
                                   gpu.device().limits.max_grid.x));
  gpu.overlapping_if_short(bound).launch(each_item_kernel<F>,
                                         launch_config{grid_dims{blocks}, block_dims{item_threads}},
                                         bound, count, f);
}

template <class F>
void for_each_item(host_call& host, std::int64_t size, const F& f) {
  detail::for_each(host, size, f);
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
