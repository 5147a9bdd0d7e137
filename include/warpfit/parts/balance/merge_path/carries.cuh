// Finishing the segments that span tiles.
#pragma once

#include <warpfit/parts/balance/merge_path/path.hpp>
#include <warpfit/parts/balance/segments_call.hpp>
#include <warpfit/parts/block/block_scan.cuh>

namespace warpfit::detail {

/// Where the tiles start, and what each leaves for others.
template <class State>
struct tile_carries {
  std::int64_t tiles;
  segment_cut* cuts;  // tiles + 1 of them
  bool has_cuts;  // if not, each block finds its own, which for few tiles is cheaper than a launch
  State* heads;   // the part of the tile's first ending segment that lies in the tile
  State* tails;   // what follows the tile's last end

  /// Every thread of the block calls it. Neighbouring blocks write the same cut between them.
  __device__ void ensure_cuts(const merge_path& path, std::int64_t tile) const {
    if (has_cuts) return;
    path.find_both_cuts(tile, cuts + tile);
    __syncthreads();
  }
};

inline namespace WARPFIT_ABI {

template <class State>
inline constexpr int carry_threads = sizeof(State) <= 32 ? 512 : 128;

// A thread takes one tile, and finishes the first segment that ends in it. That segment's result is
// the tile's head, after the tails of the tiles before it. A scan merges the tails within the
// block. At most one segment began before the block, and all threads merge its tails together, so
// even a giant one takes microseconds.
template <class Reducer, class Sink>
__global__ void __launch_bounds__(carry_threads<state_t<Reducer>>)
    finish_carries_kernel(merge_path path, tile_carries<state_t<Reducer>> carries, Reducer reducer,
                          Sink sink) {
  using state = state_t<Reducer>;
  constexpr int threads = carry_threads<state>;
  await_earlier_kernel();
  path.offsets = path.offsets.cut();
  const std::int64_t first_tile = std::int64_t{blockIdx.x} * threads;
  const bool exists = first_tile + threadIdx.x < carries.tiles;
  const std::int64_t tile =
      cuda::std::min<std::int64_t>(first_tile + threadIdx.x, carries.tiles - 1);
  const bool is_last = tile == carries.tiles - 1;
  const std::int64_t segment = carries.cuts[tile].segment;
  const bool has_end = exists && carries.cuts[tile + 1].segment > segment;
  const bool has_tail = !is_last && segment != path.offsets.count;
  state open = has_tail ? carries.tails[tile] : reducer.identity();
  const state head = has_end && tile != 0 ? carries.heads[tile] : reducer.identity();
  if (__syncthreads_or(has_end ? 1 : 0) == 0) return;

  const std::int64_t open_segment = carries.cuts[first_tile].segment;
  const std::int64_t earlier_tiles =
      open_segment == path.offsets.count
          ? 0
          : cuda::std::max<std::int64_t>(first_tile - path.first_tile_of(open_segment), 0);
  const std::int64_t share = cuda::ceil_div(earlier_tiles, threads);
  const state* earlier_tails = carries.tails + first_tile - earlier_tiles;
  state earlier = reducer.identity();
#pragma unroll 8
  for (std::int64_t i = threadIdx.x * share;
       i < cuda::std::min<std::int64_t>((threadIdx.x + 1) * share, earlier_tiles); ++i) {
    earlier = reducer.merge(earlier, earlier_tails[i]);
  }
  earlier = detail::block_merge<threads>(reducer, earlier);

  const bool closes = has_end || is_last;
  if (threadIdx.x == 0 && !closes) open = reducer.merge(earlier, open);
  const state prefix = detail::open_prefix<threads>(reducer, open, closes, has_end);
  if (has_end && tile != 0 && sink.takes(path.offsets[segment] == path.offsets[segment + 1])) {
    sink.store(reducer, segment, 0, reducer.merge(threadIdx.x == 0 ? earlier : prefix, head));
  }
}

/// Takes the scratch, and launches the search for the cuts unless there are `few_tiles` at most.
template <class Reducer>
tile_carries<state_t<Reducer>> carries_for(gpu_call& gpu, const merge_path& path,
                                           std::int64_t few_tiles) {
  using state = state_t<Reducer>;
  const std::int64_t tiles = path.tiles();
  const std::int64_t slots = tiles == 1 ? 0 : tiles;
  const auto [cuts, heads, tails] =
      gpu.scratch(room_for<segment_cut>{tiles + 1}, room_for<state>{slots}, room_for<state>{slots});
  if (tiles > few_tiles) find_cuts(gpu, path, cuts);
  return {tiles, cuts, tiles > few_tiles, heads, tails};
}

template <class Reducer, class Sink>
void finish_carries(gpu_call& gpu, const merge_path& path,
                    const tile_carries<state_t<Reducer>>& carries, const Reducer& reducer,
                    const Sink& sink) {
  if (carries.tiles == 1) return;
  gpu.overlapping().launch(finish_carries_kernel<Reducer, Sink>,
                           gpu.one_thread_each(carries.tiles, carry_threads<state_t<Reducer>>),
                           path, carries, reducer, sink);
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
