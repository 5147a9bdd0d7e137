#pragma once

#include <warpfit/parts/block/work_queue.cuh>
#include <warpfit/parts/windows/windows.hpp>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

inline constexpr int l2_walk_threads = 256;
inline constexpr int l2_walk_batch = 4;

/// A lane's batch: the binned words at first, first + 32, ..., and their places in the window. Word
/// k exists if k < count.
struct l2_batch {
  std::int64_t first;
  int count;
  std::int64_t window_start;
  int places[l2_walk_batch];
};

// Visits all binned entries, one window of the table after another, so that the table's accesses
// hit L2. A warp takes one run, which is the entries of one tile in one window, and its lanes take
// neighbouring words across the ends of rows. Blocks draw their runs from a counter in window
// order, so the whole device stays on the same window or two even if blocks differ in speed.
//
// For each run, the kernel calls visit.start(), then visit(state, batch) for each batch, and then
// visit.finish(state). From Hopper on it prefetches the next window, because DRAM delivers the
// table faster in order than on scattered misses.
template <class Visit>
__global__ void __launch_bounds__(l2_walk_threads, resident_at_most(6, l2_walk_threads))
    walk_l2_windows_kernel(binned_indices bins, divider<int> by_words, unsigned* next,
                           Visit visit) {
  constexpr int warps = l2_walk_threads / warp_lanes;
  if (!bins.announce_choice()) return;
  const window_shape& shape = bins.shape;
  const int words = by_words.divisor();
  const int window_words = shape.window_rows() * words;
  const auto groups = static_cast<unsigned>(bins.tiles() + warps - 1) / warps;
  if (groups == 0) return;
  work_queue queue{next};
  for (unsigned drawn = queue.draw();;) {
    const auto window = static_cast<int>(drawn / groups);
    const unsigned tile = drawn % groups * warps + warp_in_block();
    if (window >= shape.windows) return;
    const unsigned following = queue.ask();
    if (threadIdx.x == warp_lanes) {
      const unsigned share = (window_words + groups - 1) / groups;
      const std::int64_t word = std::int64_t{window + 1} * window_words + drawn % groups * share;
      if (word + share <= shape.table_rows * words)
        detail::prefetch_to_l2(visit.table + word, static_cast<int>(share * sizeof(*visit.table)));
    }
    if (tile < bins.tiles()) {
      const std::uint16_t* start = bins.start_in(tile / warp_lanes, window, tile % warp_lanes);
      const int end = start[warp_lanes] * words;
      const std::int64_t base = std::int64_t{tile} * shape.tile_size;
      const int* places = static_cast<const int*>(bins.places) + base;
      auto state = visit.start();
      for (int i = *start * words + lane_in_warp(); i < end; i += l2_walk_batch * warp_lanes) {
        l2_batch batch{base * words + i,
                       (end - i + warp_lanes - 1) / warp_lanes,
                       std::int64_t{window} * window_words,
                       {}};
#pragma unroll
        for (int k = 0; k < l2_walk_batch; ++k) {
          const auto [slot, word] = by_words.divide(i + k * warp_lanes);
          if (k < batch.count) batch.places[k] = __ldcs(places + slot) * words + word;
        }
        visit(state, batch);
      }
      visit.finish(state);
    }
    drawn = queue.receive(following);
  }
}

/// `next` is the counter that blocks draw from, and must be 0. A row has `words` words.
template <class Visit>
void walk_l2_windows(gpu_call& gpu, const binned_indices& bins, unsigned* next, int words,
                     const Visit& visit) {
  const auto kernel = walk_l2_windows_kernel<Visit>;
  gpu.launch(kernel, gpu.as_main(detail::one_wave(gpu, kernel, l2_walk_threads)), bins,
             divider<int>{words}, next, visit);
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
