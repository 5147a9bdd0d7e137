// The sort of segments that are longer than a tile.
//
// Pass 0 sorts each of their tiles, and each later pass merges the sorted runs in pairs. The host
// cannot know how many passes there are, so one launch makes them all. Its blocks draw a pass and a
// tile from a counter. When one waits for the pass before, the tiles of that pass are therefore all
// in the hands of running blocks.
#pragma once

#include <warpfit/parts/balance/chunks/kernel.cuh>

#include "order/sort/keyed_tile.cuh"

namespace warpfit::detail {

template <class Word>
using chunk_tile = keyed_tile<Word, chunk_threads>;

struct long_tile {
  std::int64_t begin;  // of its segment
  std::int64_t length;
  std::int64_t number;  // in the segment
};

/// It is all 0 between calls.
struct long_tile_counters {
  unsigned long long listed;
  unsigned most_merges;
  unsigned drawn;
  unsigned done;
  unsigned ended;  // blocks
};

/// The passes after pass 0, for a segment of so many tiles.
__device__ inline int merges_for(std::int64_t tiles) { return 64 - __clzll(tiles - 1); }

struct long_tile_list {
  long_tile_counters* counters;
  long_tile* tiles;
  std::int64_t room;  // enough, unless bad offsets make segments overlap

  /// The whole warp calls it.
  __device__ void add(std::int64_t begin, std::int64_t length, int capacity) const {
    if (length <= capacity || room == 0) return;
    const std::int64_t count = cuda::ceil_div(length, capacity);
    std::int64_t first = 0;
    if (lane_in_warp() == 0) {
      first = static_cast<std::int64_t>(atomicAdd(&counters->listed, count));
      atomicMax(&counters->most_merges, merges_for(count));
    }
    first = __shfl_sync(all_lanes, first, 0);
    for (std::int64_t k = lane_in_warp(); k < count && first + k < room; k += warp_lanes)
      tiles[first + k] = {begin, length, k};
  }

  /// One thread of each block calls it until it returns -1, with a barrier after the block's work.
  /// It returns the next tile's pass, once the passes before that are done.
  __device__ int draw(bool is_first, long_tile& tile) const {
    const auto size = static_cast<unsigned>(
        cuda::std::min<std::int64_t>(static_cast<std::int64_t>(counters->listed), room));
    if (size == 0) return -1;
    if (!is_first) add_release(counters->done, 1);
    const unsigned drawn = atomicAdd(&counters->drawn, 1);
    const unsigned pass = drawn / size;
    if (pass > counters->most_merges) return -1;
    tile = tiles[drawn % size];
    await_count(counters->done, pass * size);
    return static_cast<int>(pass);
  }

  /// The same thread calls it last.
  __device__ void leave() const {
    if (counters->listed == 0) return;
    if (add_acq_rel(counters->ended, 1) == gridDim.x - 1) *counters = {};
  }
};

/// How many of the first `taken` outputs of a merge come from its left run, which wins ties. The
/// runs lie side by side from `begin` on. The whole warp calls it, and tries 32 answers at a time.
template <class Word>
__device__ std::int64_t taken_from_left(const coded_keys<Word>& keys, std::int64_t begin,
                                        std::int64_t left, std::int64_t right, std::int64_t taken) {
  std::int64_t low = cuda::std::max<std::int64_t>(taken - right, 0);
  for (std::int64_t high = cuda::std::min(taken, left); low < high;) {
    const std::int64_t step = cuda::ceil_div(high - low, warp_lanes);
    const std::int64_t probe = low + (lane_in_warp() + 1) * step - 1;
    const bool is_taken =
        probe < high && keys[begin + probe] <= keys[begin + left + taken - probe - 1];
    low = cuda::std::min(low + step * __popc(__ballot_sync(all_lanes, is_taken)), high);
    high = cuda::std::min(low + step - 1, high);
  }
  return low;
}

/// The stretches of two runs that merge into a tile of `size`. Two warps search for their ends, so
/// all tiles cost the same, however the keys and the lengths are spread. The whole block calls it.
template <class Word>
__device__ __forceinline__ tile_source merged_into(const long_tile& tile, int size, int pass,
                                                   const sorted_arrays<Word>& arrays,
                                                   copy_of from) {
  constexpr int capacity = chunk_tile<Word>::capacity;
  __shared__ std::int64_t splits[2];
  const std::int64_t before = (tile.number >> pass << pass) * capacity;
  const std::int64_t width = std::int64_t{capacity} << (pass - 1);
  const std::int64_t left = within(tile.length - before, 0, width);
  const std::int64_t right = within(tile.length - before - left, 0, width);
  const std::int64_t done = tile.number * capacity - before;
  const std::int64_t begin = tile.begin + before;
  if (const int end = warp_in_block(); end < 2) {
    const std::int64_t split =
        taken_from_left(arrays.keys.in(arrays.at[0][from]), begin, left, right, done + end * size);
    if (lane_in_warp() == 0) splits[end] = split;
  }
  __syncthreads();
  // The runs are sorted, and the splits in order, unless bad offsets have made segments overlap.
  const std::int64_t of_right = done - splits[0];
  const auto of_left = static_cast<int>(
      within(splits[1] - splits[0], within(size - (right - of_right), 0, size), size));
  return {from, begin + splits[0], of_left, begin + left + of_right};
}

// A segment's passes take turns between the spare and the output, and end in the output.
template <class Word>
__global__ void __launch_bounds__(chunk_threads,
                                  resident_at_most(chunk_work::resident, chunk_threads))
    sort_long_tiles_kernel(const __grid_constant__ sorted_arrays<Word> arrays,
                           const __grid_constant__ long_tile_list list) {
  constexpr int capacity = chunk_tile<Word>::capacity;
  __shared__ entry_for<Word> entries[capacity];
  __shared__ long_tile own;
  __shared__ int pass;
  await_earlier_kernel();
#pragma unroll 1
  for (bool is_first = true;; is_first = false) {
    __syncthreads();
    if (threadIdx.x == 0) pass = list.draw(is_first, own);
    __syncthreads();
    if (pass < 0) break;
    const int passes_left = merges_for(cuda::ceil_div(own.length, capacity)) - pass;
    if (passes_left < 0) continue;
    const copy_of from = passes_left % 2 == 0 ? copy_of::spare : copy_of::output;
    const copy_of to = passes_left % 2 == 0 ? copy_of::output : copy_of::spare;
    const auto target = [&] { return own.begin + own.number * capacity; };
    const auto size = static_cast<int>(within(own.length - own.number * capacity, 0, capacity));
    const tile_source source = pass == 0 ? tile_source{copy_of::input, target(), size}
                                         : merged_into(own, size, pass, arrays, from);
    const chunk_tile<Word> tile{{entries, size}, arrays, source};
    tile.load([] {});
    tile.write(tile.order_all(pass != 0), to, target());
  }
  if (threadIdx.x == 0) list.leave();
}

}  // namespace warpfit::detail
