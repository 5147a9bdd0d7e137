// Binning leaves the starts of runs tile by tile. These kernels build the directory in which a
// window finds its runs in all tiles.
#pragma once

#include <warpfit/parts/windows/run_walk.cuh>
#include <warpfit/parts/windows/windows.hpp>

namespace warpfit::detail {

inline constexpr int directory_threads = 256;

// Transposes the starts of runs from [tile][window] to [band][window][tile]. A thread takes one
// window in the 32 tiles of a band, so neighbouring threads read and write neighbouring memory. The
// sum of a thread's 32 starts is the number of the band's entries in earlier windows, which is this
// window's first rank. For windows in shared memory, the kernel also adds up each window's size.
__global__ void __launch_bounds__(directory_threads, resident_at_most(3, directory_threads))
    transpose_starts_kernel(const __grid_constant__ binned_indices bins) {
  if (!bins.are_chosen()) return;
  const window_shape& shape = bins.shape;
  for (const std::int64_t cell : grid_stride(shape.bands() * shape.edges())) {
    const std::int64_t band = cell / shape.edges();
    const auto window = static_cast<int>(cell - band * shape.edges());
    const auto tiles =
        static_cast<int>(cuda::std::min<std::int64_t>(shape.tiles - band * warp_lanes, warp_lanes));
    const std::int64_t top = band * warp_lanes * shape.edges() + window;
    const std::uint16_t* start = bins.starts_by_tile + top;

    const auto start_in = [&](int tile, int further) -> std::uint16_t {
      return tile < tiles ? __ldg(start + tile * shape.edges() + further) : 0;
    };

    pack<std::uint16_t, warp_lanes> starts;
    std::uint32_t first_rank = 0;
#pragma unroll
    for (int t = 0; t < warp_lanes; ++t) first_rank += starts.at[t] = start_in(t, 0);
    store_aligned(bins.start_in(band, window, 0), starts);
    if (!shape.in_shared) continue;
    bins.window_ranks[cell] = first_rank;

    // A run ends where the next lane's starts.
    const bool is_last_lane = lane_in_warp() == warp_lanes - 1;
    const int last_window = window | (warp_lanes - 1);
    const int last_ends = start_in(lane_in_warp(), min(last_window + 1, shape.windows) - window);
    std::uint32_t rank = first_rank;
#pragma unroll
    for (int t = 0; t < warp_lanes; ++t) {
      if (bins.run_ranks != nullptr && t < tiles) bins.run_ranks[top + t * shape.edges()] = rank;
      const int next = __shfl_down_sync(all_lanes, int{starts.at[t]}, 1);
      const int last = __shfl_sync(all_lanes, last_ends, t);
      rank += (is_last_lane ? last : next) - starts.at[t];
    }
    if (rank != first_rank) atomicAdd(bins.window_sizes + window, rank - first_rank);
  }
}

// One block lists the jobs. Each window gets a share of `even_jobs` in proportion to its entries,
// and at least one job unless it is empty.
__global__ void __launch_bounds__(largest_block)
    list_jobs_kernel(const __grid_constant__ binned_indices bins) {
  __shared__ largest_block_scan::TempStorage storage;
  if (!bins.are_chosen()) return;
  const window_shape& shape = bins.shape;
  const auto parts_of = [&](int window) {
    const auto size = static_cast<std::int64_t>(bins.window_sizes[window]);
    return size == 0 ? 0
                     : static_cast<int>(
                           cuda::std::max<std::int64_t>(size * shape.even_jobs / shape.entries, 1));
  };
  int listed = 0;
  for (int first = 0; first < shape.windows; first += largest_block) {
    const int window = first + static_cast<int>(threadIdx.x);
    const int parts = window < shape.windows ? parts_of(window) : 0;
    int before = 0;
    int total = 0;
    largest_block_scan{storage}.ExclusiveSum(parts, before, total);
    for (int part = 0; part < parts; ++part)
      bins.jobs[listed + before + part] = {window, part, parts};
    listed += total;
    __syncthreads();
  }
  for (const std::int64_t i : grid_stride(shape.even_jobs)) bins.jobs[listed + i] = {};
}

inline void make_directory(gpu_call& gpu, const binned_indices& bins) {
  const window_shape& shape = bins.shape;
  const std::int64_t blocks = cuda::ceil_div(shape.bands() * shape.edges(), directory_threads);
  gpu.launch(transpose_starts_kernel,
             one_wave(gpu, transpose_starts_kernel, directory_threads, 0, blocks), bins);
  if (shape.in_shared)
    gpu.launch(list_jobs_kernel, launch_config{grid_dims{1}, block_dims{largest_block}}, bins);
}

}  // namespace warpfit::detail
