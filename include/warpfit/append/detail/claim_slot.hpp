// Drawing slots from a counter with few atomics.
#pragma once

#include <cstdint>

#include <warpfit/sizing/index_range.hpp>
#include <warpfit/sizing/warp.hpp>

namespace warpfit::detail {

#ifdef __CUDACC__
__device__ inline unsigned lanes_below() { return (1U << thread_in_block() % warp_lanes) - 1; }

/// Gives a slot to each thread that wants one, with a single atomic for the block. Every thread of
/// the block must call it.
__device__ inline std::int64_t claim_slot_in_block(unsigned long long* counter, bool wanted) {
  __shared__ unsigned counts[largest_block / warp_lanes];
  __shared__ unsigned long long firsts[largest_block / warp_lanes];
  const unsigned threads = blockDim.x * blockDim.y * blockDim.z;
  const unsigned warp = thread_in_block() / warp_lanes;
  const unsigned lanes = min(threads - warp * warp_lanes, unsigned{warp_lanes});
  const unsigned takers = __ballot_sync(all_lanes >> (warp_lanes - lanes), wanted);
  if (lanes_below() == 0) counts[warp] = __popc(takers);
  __syncthreads();
  if (thread_in_block() == 0) {
    const unsigned warps = (threads + warp_lanes - 1) / warp_lanes;
    unsigned total = 0;
    for (unsigned w = 0; w < warps; ++w) total += counts[w];
    unsigned long long first = total == 0 ? 0 : atomicAdd(counter, total);
    for (unsigned w = 0; w < warps; first += counts[w++]) firsts[w] = first;
  }
  __syncthreads();
  return static_cast<std::int64_t>(firsts[warp]) + __popc(takers & lanes_below());
}
#endif

/// Takes one slot. Lanes that arrive together with the same counter share one atomic.
WARPFIT_HOST_DEVICE inline std::int64_t claim_slot(unsigned long long* counter) {
#ifdef __CUDA_ARCH__
  const unsigned takers =
      __match_any_sync(__activemask(), reinterpret_cast<std::uintptr_t>(counter));
  const int rank = __popc(takers & lanes_below());
  const unsigned long long first = rank == 0 ? atomicAdd(counter, __popc(takers)) : 0;
  return static_cast<std::int64_t>(
             __shfl_sync(takers, first, __ffs(static_cast<int>(takers)) - 1)) +
         rank;
#else
  return static_cast<std::int64_t>(__atomic_fetch_add(counter, 1, __ATOMIC_RELAXED));
#endif
}

}  // namespace warpfit::detail
