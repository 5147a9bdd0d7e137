// Warps, and the largest block.
#pragma once

#include <warpfit/core/count.hpp>

namespace warpfit::detail {

inline constexpr int warp_lanes = 32;
inline constexpr unsigned all_lanes = 0xffffffffU;
inline constexpr int largest_block = 1024;

/// The second argument of __launch_bounds__, cut to what a multiprocessor can hold.
WARPFIT_HOST_DEVICE constexpr int resident_at_most(int blocks, [[maybe_unused]] int block_threads) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
  return static_cast<int>(lesser(blocks, largest_block / block_threads));
#else
  return blocks;
#endif
}

#ifdef __CUDACC__
// In a block that has only an x axis.
__device__ inline int lane_in_warp() { return static_cast<int>(threadIdx.x % warp_lanes); }
__device__ inline int warp_in_block() { return static_cast<int>(threadIdx.x / warp_lanes); }

/// threadIdx.x, read afresh. In a loop over tiles, which mostly runs once, the compiler would work
/// out beforehand all that depends on it alone, and then spill that.
__device__ inline int own_thread() {
  int thread = 0;
  asm volatile("mov.u32 %0, %%tid.x;" : "=r"(thread));
  __builtin_assume(thread >= 0 && thread < largest_block);
  return thread;
}
#endif

}  // namespace warpfit::detail
