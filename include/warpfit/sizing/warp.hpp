// Warps, and the largest block.
#pragma once

#include <warpfit/core/count.hpp>

namespace warpfit::detail {

inline constexpr int warp_lanes = 32;
inline constexpr unsigned all_lanes = 0xffffffffU;
inline constexpr int largest_block = 1024;

/// The threads that a multiprocessor holds, by its __CUDA_ARCH__. Only the large chips have 2,048.
WARPFIT_HOST_DEVICE constexpr int resident_threads_of(int architecture) {
  const bool is_large =
      architecture == 800 || architecture == 900 || architecture == 1000 || architecture == 1030;
  return is_large ? 2048 : architecture < 800 ? 1024 : 1536;
}

/// The second argument of __launch_bounds__, cut to what a multiprocessor can hold.
WARPFIT_HOST_DEVICE constexpr int resident_at_most(int blocks, [[maybe_unused]] int block_threads) {
#ifdef __CUDA_ARCH__
  return static_cast<int>(
      cuda::std::min<std::int64_t>(blocks, resident_threads_of(__CUDA_ARCH__) / block_threads));
#else
  return blocks;
#endif
}

#ifdef __CUDACC__
// In a block that has only an x axis.
__device__ inline int lane_in_warp() { return static_cast<int>(threadIdx.x % warp_lanes); }
__device__ inline int warp_in_block() { return static_cast<int>(threadIdx.x / warp_lanes); }

/// threadIdx.x, read in a way that the compiler cannot hoist. It would otherwise compute everything
/// that depends only on the thread's index before a loop over tiles, and then spill those values,
/// although the loop mostly runs once.
__device__ inline int own_thread() {
  int thread = 0;
  asm volatile("mov.u32 %0, %%tid.x;" : "=r"(thread));
  __builtin_assume(thread >= 0 && thread < largest_block);
  return thread;
}
#endif

}  // namespace warpfit::detail
