// Combining the states of a block's threads, in order. CUB's block primitives fix the block size
// at compile time, and its reductions may reorder.
#pragma once

#include <cub/util_ptx.cuh>
#include <cub/util_type.cuh>
#include <cub/warp/warp_scan.cuh>

#include <warpfit/core/cub_names.cuh>
#include <warpfit/parts/reducers/reducer_traits.hpp>

namespace warpfit::detail {

/// The threads of a block that holds `states_per_thread` states for each in shared memory.
template <class State>
constexpr int threads_that_hold(int states_per_thread, int most) {
  constexpr int budget = 36 * 1024;
  int threads = most;
  while (threads > warp_lanes && threads * states_per_thread * sizeof(State) > budget) threads /= 2;
  return threads;
}

/// Valid in lane 0.
template <class R>
__device__ state_t<R> warp_merge(const R& reducer, state_t<R> state) {
#pragma unroll
  for (int distance = 1; distance < warp_lanes; distance *= 2) {
    state = reducer.merge(state,
                          cub::ShuffleDown<warp_lanes>(state, distance, warp_lanes - 1, all_lanes));
  }
  return state;
}

/// Valid in thread 0. The block is whole warps, and synchronizes before it calls this again.
template <int MostThreads, class R>
__device__ state_t<R> block_merge(const R& reducer, state_t<R> state) {
  __shared__ cub::Uninitialized<state_t<R>> of_warp[MostThreads / warp_lanes];
  state = detail::warp_merge(reducer, state);
  if (threadIdx.x % warp_lanes == 0) of_warp[threadIdx.x / warp_lanes].Alias() = state;
  __syncthreads();
  if (threadIdx.x >= warp_lanes) return state;
  const bool has_warp = threadIdx.x < blockDim.x / warp_lanes;
  return detail::warp_merge(reducer, has_warp ? of_warp[threadIdx.x].Alias() : reducer.identity());
}

struct block_count {
  int before;  // in the threads before this one
  int total;
};

/// The block is whole warps, and synchronizes before it calls this again.
__device__ inline block_count count_in_block(int own) {
  using scan = cub::WarpScan<int>;
  __shared__ scan::TempStorage storage[largest_block / warp_lanes];
  __shared__ int of_warp[largest_block / warp_lanes];
  const int lane = lane_in_warp();
  const int warp = warp_in_block();
  block_count count{};
  scan{storage[warp]}.ExclusiveSum(own, count.before, count.total);
  if (lane == 0) of_warp[warp] = count.total;
  __syncthreads();
  int warp_start = lane < static_cast<int>(blockDim.x) / warp_lanes ? of_warp[lane] : 0;
  scan{storage[warp]}.ExclusiveSum(warp_start, warp_start, count.total);
  count.before += __shfl_sync(all_lanes, warp_start, warp);
  return count;
}

/// What earlier threads hold of the segment that is open when this thread starts. `open` is the
/// thread's state after its last segment end, and `closes` says whether it has an end. The result
/// is valid only where it is `needed`.
template <int Threads, class R>
__device__ state_t<R> open_prefix(const R& reducer, state_t<R> open, bool closes, bool needed) {
  __shared__ cub::Uninitialized<state_t<R>> warp_open[Threads / warp_lanes];
  __shared__ bool warp_closes[Threads / warp_lanes];
  const int lane = lane_in_warp();
  const int warp = warp_in_block();
  const unsigned closers = __ballot_sync(all_lanes, closes);
  const int reach =
      lane - (warp_lanes - 1 - __clz(static_cast<int>((closers & ((2U << lane) - 1)) | 1)));
#pragma unroll
  for (int distance = 1; distance < warp_lanes; distance *= 2) {
    const state_t<R> earlier = cub::ShuffleUp<warp_lanes>(open, distance, 0, all_lanes);
    if (distance <= reach) open = reducer.merge(earlier, open);
  }
  if (lane == warp_lanes - 1) {
    warp_open[warp].Alias() = open;
    warp_closes[warp] = closers != 0;
  }
  state_t<R> prefix = cub::ShuffleUp<warp_lanes>(open, 1, 0, all_lanes);
  if (lane == 0) prefix = reducer.identity();
  __syncthreads();
  bool closed = !needed || (closers & ((1U << lane) - 1)) != 0;
#pragma unroll 1
  for (int earlier = warp - 1; earlier >= 0 && !closed; --earlier) {
    prefix = reducer.merge(warp_open[earlier].Alias(), prefix);
    closed = warp_closes[earlier];
  }
  return prefix;
}

}  // namespace warpfit::detail
