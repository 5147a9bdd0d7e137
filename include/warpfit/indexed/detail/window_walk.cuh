#pragma once

#include <warpfit/indexed/detail/windows.hpp>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

inline constexpr int walk_threads = 256;
inline constexpr int walk_batch = 4;

// A warp takes one tile's run of one window. Blocks draw their runs from a counter, window by
// window, so the whole device stays on the same window or two, however its speed varies. It calls
// visit(state, first, rows, count) for entries first, first + 32, ..., between visit.start() and
// visit.finish(state) for each run. A write to part of a sector makes L2 fetch the rest, so a table
// that is written is prefetched, a window ahead and in order.
template <class Visit>
__global__ void __launch_bounds__(walk_threads, resident_at_most(6, walk_threads))
    walk_windows_kernel(binned_indices bins, unsigned* next, Visit visit) {
  constexpr int warps = walk_threads / warp_lanes;
  __shared__ unsigned drawn[2];
  if (!bins.gate.windowed()) return;
  const window_shape& shape = bins.shape;
  const auto groups = static_cast<unsigned>(divide_up(shape.tiles, warps));
  if (threadIdx.x == 0) drawn[0] = atomicAdd(next, 1);
  for (int turn = 0;; turn ^= 1) {
    __syncthreads();
    const unsigned window = drawn[turn] / groups;
    const unsigned tile = drawn[turn] % groups * warps + threadIdx.x / warp_lanes;
    if (window >= static_cast<unsigned>(shape.windows)) return;
    const unsigned following = threadIdx.x == 0 ? atomicAdd(next, 1) : 0;
    if (Visit::writes_table && threadIdx.x == warp_lanes) {
      const std::int64_t share = divide_up(std::int64_t{1} << shape.shift, groups);
      const std::int64_t row = (std::int64_t{drawn[turn]} + groups) * share;
      if (row + share <= shape.table_rows)
        prefetch_to_l2(visit.table() + row, static_cast<int>(share * sizeof(*visit.table())));
    }
    if (tile < shape.tiles) {
      const std::uint16_t* start = bins.starts + window * shape.tiles + tile;
      const int end = start[shape.tiles];
      const std::int64_t base = std::int64_t{tile} * shape.tile_size;
      auto state = visit.start();
      for (int i = *start + static_cast<int>(threadIdx.x) % warp_lanes; i < end;
           i += walk_batch * warp_lanes) {
        const int count = (end - i + warp_lanes - 1) / warp_lanes;
        std::uint32_t rows[walk_batch] = {};
#pragma unroll
        for (int k = 0; k < walk_batch; ++k) {
          if (k < count) rows[k] = __ldcs(bins.rows + base + i + k * warp_lanes);
        }
        visit(state, base + i, rows, count);
      }
      visit.finish(state);
    }
    if (threadIdx.x == 0) drawn[turn ^ 1] = following;
  }
}

/// `next` is one word of scratch.
template <class Visit>
void walk_windows(gpu_call& gpu, const binned_indices& bins, unsigned* next, const Visit& visit) {
  const auto kernel = walk_windows_kernel<Visit>;
  gpu.zero(next, bytes_of<unsigned>(1));
  const grid_dims wave{gpu.resident_blocks(kernel, walk_threads)};
  gpu.launch(kernel, launch_config{wave, block_dims{walk_threads}}, bins, next, visit);
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
