// Reductions and scans over the threads of a block, which merge states in thread order. CUB's block
// primitives do not serve here: they fix the block size at compile time, and its reductions may
// reorder.
#pragma once

#include <warpfit/core/pack.hpp>
#include <warpfit/core/shuffle.cuh>
#include <warpfit/parts/reducers/reducer_traits.hpp>

namespace warpfit::detail {

/// A block size at which `states_per_thread` states for each thread fit static shared memory. It
/// halves `most` until they do, but not below one warp.
template <class State>
constexpr int threads_that_hold(int states_per_thread, int most) {
  constexpr int budget = 36 * 1024;
  int threads = most;
  while (threads > warp_lanes && threads * states_per_thread * sizeof(State) > budget) threads /= 2;
  return threads;
}

/// Merges the states of a warp's lanes. The result is valid in lane 0.
template <class R>
__device__ state_t<R> warp_merge(const R& reducer, state_t<R> state) {
#pragma unroll
  for (int distance = 1; distance < warp_lanes; distance *= 2) {
    state = reducer.merge(state, detail::shuffle_down(state, distance));
  }
  return state;
}

/// Merges the states of a block's threads. The result is valid in thread 0. The block must be whole
/// warps, and must synchronize before it calls this again.
template <int MostThreads, class R>
__device__ state_t<R> block_merge(const R& reducer, state_t<R> state) {
  __shared__ unconstructed<state_t<R>, MostThreads / warp_lanes> of_warp;
  state = detail::warp_merge(reducer, state);
  if (threadIdx.x % warp_lanes == 0) of_warp[threadIdx.x / warp_lanes] = state;
  __syncthreads();
  if (threadIdx.x >= warp_lanes) return state;
  const bool has_warp = threadIdx.x < blockDim.x / warp_lanes;
  return detail::warp_merge(reducer, has_warp ? of_warp[threadIdx.x] : reducer.identity());
}

/// The merge of this lane's state and those of `reach` lanes before it.
template <class R>
__device__ state_t<R> warp_scan(const R& reducer, state_t<R> state, int reach) {
#pragma unroll
  for (int distance = 1; distance < warp_lanes; distance *= 2) {
    const state_t<R> earlier = detail::shuffle_up(state, distance);
    if (distance <= reach) state = reducer.merge(earlier, state);
  }
  return state;
}

/// The distance back to the nearest lane whose bit is set in `marked`. That is 0 if this lane's own
/// is set, and the distance to lane 0 if none is.
__device__ inline int reach_to(unsigned marked) {
  const int lane = lane_in_warp();
  return lane - (warp_lanes - 1 - __clz(static_cast<int>((marked & ((2U << lane) - 1)) | 1)));
}

/// An exclusive scan over warps: returns the merged state of everything before this warp, given the
/// warp's own total in lane 0. The first warp calls before_block(total of the block), which must
/// return, in lane 0, the state of everything before the block. The block must be whole warps, and
/// must synchronize before it calls this again.
template <class R, class BeforeBlock>
__device__ __forceinline__ state_t<R> before_warp(const R& reducer, const state_t<R>& total,
                                                  BeforeBlock before_block) {
  __shared__ unconstructed<state_t<R>, largest_block / warp_lanes> of_warp;
  const int lane = lane_in_warp();
  if (lane == 0) of_warp[warp_in_block()] = total;
  __syncthreads();
  if (warp_in_block() == 0) {
    const bool has_warp = lane < static_cast<int>(blockDim.x) / warp_lanes;
    const state_t<R> up_to =
        detail::warp_scan(reducer, has_warp ? of_warp[lane] : reducer.identity(), lane);
    const state_t<R> before =
        detail::shuffle(before_block(detail::shuffle(up_to, warp_lanes - 1)), 0);
    const state_t<R> below = detail::shuffle_up(up_to, 1);
    of_warp[lane] = lane == 0 ? before : reducer.merge(before, below);
  }
  __syncthreads();
  return of_warp[warp_in_block()];
}

/// Like before_warp, but an exclusive scan over threads, given each thread's own state.
template <class R, class BeforeBlock>
__device__ __forceinline__ state_t<R> before_thread(const R& reducer, const state_t<R>& own,
                                                    BeforeBlock before_block) {
  const state_t<R> up_to = detail::warp_scan(reducer, own, lane_in_warp());
  const state_t<R> below = detail::shuffle_up(up_to, 1);
  const state_t<R> before =
      detail::before_warp(reducer, detail::shuffle(up_to, warp_lanes - 1), before_block);
  return lane_in_warp() == 0 ? before : reducer.merge(before, below);
}

/// A segmented exclusive scan over threads. It returns the state that earlier threads have gathered
/// for the segment in which this thread starts. `open` is the state of the thread's values after
/// its last segment end, and `closes` says whether any segment ends in the thread. The result is
/// valid only in threads that set `needed`.
template <int Threads, class R>
__device__ state_t<R> open_prefix(const R& reducer, state_t<R> open, bool closes, bool needed) {
  __shared__ unconstructed<state_t<R>, Threads / warp_lanes> warp_open;
  __shared__ bool warp_closes[Threads / warp_lanes];
  const int lane = lane_in_warp();
  const int warp = warp_in_block();
  const unsigned closers = __ballot_sync(all_lanes, closes);
  open = detail::warp_scan(reducer, open, reach_to(closers));
  if (lane == warp_lanes - 1) {
    warp_open[warp] = open;
    warp_closes[warp] = closers != 0;
  }
  state_t<R> prefix = detail::shuffle_up(open, 1);
  if (lane == 0) prefix = reducer.identity();
  __syncthreads();
  bool closed = !needed || (closers & ((1U << lane) - 1)) != 0;
#pragma unroll 1
  for (int earlier = warp - 1; earlier >= 0 && !closed; --earlier) {
    prefix = reducer.merge(warp_open[earlier], prefix);
    closed = warp_closes[earlier];
  }
  return prefix;
}

}  // namespace warpfit::detail
