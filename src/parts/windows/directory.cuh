// Binning leaves the starts of runs tile by tile. This kernel builds the directory in which a
// window finds its runs in all tiles.
#pragma once

#include <cuda/atomic>

#include <warpfit/parts/block/block_scan.cuh>
#include <warpfit/parts/reducers/builtin_reducers.hpp>
#include <warpfit/parts/windows/windows.hpp>

namespace warpfit::detail {

inline constexpr int directory_threads = 256;

/// Each window gets a share of the jobs in proportion to its entries, and at least one unless it is
/// empty. The whole block calls it.
__device__ inline void list_jobs(const binned_indices& bins) {
  const window_shape& shape = bins.shape;
  const std::int64_t entries = std::int64_t{max(bins.tiles(), 1)} * shape.tile_size;
  // A little less, so that rounding cannot give more jobs than there is room for.
  const float per_entry = 0.9999F * shape.jobs_for(entries - shape.tile_size) / entries;
  const int each = (shape.windows + directory_threads - 1) / directory_threads;
  const int first = static_cast<int>(threadIdx.x) * each;
  const int end = min(first + each, shape.windows);
  const auto parts_of = [&](int window) {
    const auto size = static_cast<float>(__ldcg(bins.window_sizes + window));
    return size == 0 ? 0 : max(static_cast<int>(size * per_entry), 1);
  };

  int own = 0;
#pragma unroll 8
  for (int window = first; window < end; ++window) own += parts_of(window);
  __shared__ int listed;
  window_job* next = bins.jobs + before_thread(sum_reducer<int>{}, own, [&](int total) {
                       if (threadIdx.x == 0) listed = total;
                       return 0;
                     });
#pragma unroll 1
  for (int done = first; done < end; done += 8) {
    int parts[8];
#pragma unroll
    for (int k = 0; k < 8; ++k) parts[k] = done + k < end ? parts_of(done + k) : 0;
#pragma unroll
    for (int k = 0; k < 8; ++k) {
#pragma unroll 1
      for (int part = 0; part < parts[k]; ++part) *next++ = {done + k, part, parts[k]};
    }
  }
  for (int i = static_cast<int>(threadIdx.x); i < shape.jobs_for(shape.entries);
       i += directory_threads)
    bins.jobs[listed + i] = {};
}

// Transposes the starts of runs from [tile][window] to [band][window][tile]. A thread takes one
// window in the 32 tiles of a band, so neighbouring threads read and write neighbouring memory. The
// sum of a thread's 32 starts is the number of the band's entries in earlier windows, which is this
// window's first rank. For windows in shared memory, the kernel also adds up each window's size,
// and its last block lists the jobs.
__global__ void __launch_bounds__(directory_threads, resident_at_most(3, directory_threads))
    transpose_starts_kernel(const __grid_constant__ binned_indices bins) {
  if (!bins.are_chosen()) return;
  const window_shape& shape = bins.shape;
  for (const std::int64_t cell : grid_stride(std::int64_t{bins.bands()} * shape.edges())) {
    const std::int64_t band = cell / shape.edges();
    const auto window = static_cast<int>(cell - band * shape.edges());
    const auto tiles = static_cast<int>(
        cuda::std::min<std::int64_t>(bins.tiles() - band * warp_lanes, warp_lanes));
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
  if (!shape.in_shared) return;
  __syncthreads();
  const cuda::atomic_ref<unsigned, cuda::thread_scope_device> finished{bins.counters->directory};
  const bool is_last =
      threadIdx.x == 0 && finished.fetch_add(1, cuda::memory_order_acq_rel) == gridDim.x - 1;
  if (__syncthreads_or(is_last ? 1 : 0) != 0) list_jobs(bins);
}

inline void make_directory(gpu_call& gpu, const binned_indices& bins) {
  const window_shape& shape = bins.shape;
  const std::int64_t blocks = cuda::ceil_div(shape.bands() * shape.edges(), directory_threads);
  gpu.launch(transpose_starts_kernel,
             one_wave(gpu, transpose_starts_kernel, directory_threads, 0, blocks), bins);
}

}  // namespace warpfit::detail
