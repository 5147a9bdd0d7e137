#pragma once

#include <cuda_pipeline.h>

#include <warpfit/parts/block/work_queue.cuh>
#include <warpfit/parts/windows/run_walk.cuh>
#include <warpfit/parts/windows/windows.hpp>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

static_assert(sizeof(run_walk) + 256 <= window_shape::reserve_in_shared);

/// The rows of the table that a block has in its shared memory.
struct open_window {
  std::int64_t first_row;
  int rows;
  void* memory;
};

/// Entries of the band that starts at `base`, with their places in the window.
struct shared_batch : run_batch {
  std::int64_t base;
  std::uint16_t places[size];

  /// The entries' values in a column that was binned with the indices.
  template <class T>
  __device__ void load(T (&values)[size], const T* column) const {
#pragma unroll
    for (int k = 0; k < size; ++k) {
      if (k < count) values[k] = (column + base)[positions[k]];
    }
  }
};

// A block holds one window of the table in shared memory, and visits that window's run in every
// tile. The random accesses then go to shared memory, and L2 sees about one request for each run
// instead of one for each entry. A window with many entries is split into several jobs. Blocks draw
// their jobs in order, so neighbouring windows, whose runs share sectors, are read at about the
// same time.
//
// For each job, the kernel calls visit.open(window), then visit(window, batch) for each batch, and
// then visit.close(window).
template <class Visit>
__global__ void __launch_bounds__(largest_block)
    walk_shared_windows_kernel(const __grid_constant__ binned_indices bins, unsigned* next,
                               const __grid_constant__ Visit visit) {
  extern __shared__ uint4 window_memory[];
  __shared__ run_walk runs;
  if (!bins.announce_choice()) return;
  const window_shape& shape = bins.shape;
  for (work_queue queue{next};;) {
    const window_job job = queue.draw(bins.jobs);
    if (job.parts == 0) return;
    const std::int64_t first_row = std::int64_t{job.window} * shape.window_rows();
    const open_window window{first_row,
                             static_cast<int>(cuda::std::min<std::int64_t>(
                                 shape.window_rows(), shape.table_rows - first_row)),
                             window_memory};
    visit.open(window);

    for (std::int64_t first_band = 0; first_band < bins.bands(); first_band += largest_block) {
      const std::int64_t band =
          cuda::std::min<std::int64_t>(first_band + threadIdx.x, bins.bands() - 1);
      const std::uint32_t* rank = bins.window_ranks + band * shape.edges() + job.window;
      runs.list(rank[0], rank[band == first_band + threadIdx.x ? 1 : 0]);
      __pipeline_wait_prior(0);
      __syncthreads();
      const auto run_of = [&](int group) {
        const std::uint16_t* start = bins.start_in(first_band + group, job.window, lane_in_warp());
        const int tile_start = lane_in_warp() * shape.tile_size;
        return stored_run{tile_start + start[0], tile_start + start[warp_lanes]};
      };
      runs.walk(job.part, job.parts, run_of, [&](const run_batch& located) {
        shared_batch batch{
            located, (first_band + located.group) * warp_lanes * shape.tile_size, {}};
        batch.load(batch.places, static_cast<const std::uint16_t*>(bins.places));
        visit(window, batch);
      });
      __syncthreads();
    }
    visit.close(window);
  }
}

/// `next` is the counter that blocks draw from, and must be 0.
template <class Visit>
void walk_shared_windows(gpu_call& gpu, const binned_indices& bins, unsigned* next,
                         const Visit& visit) {
  const auto kernel = walk_shared_windows_kernel<Visit>;
  gpu.launch(kernel,
             gpu.as_main(detail::one_wave(gpu, kernel, largest_block,
                                          bins.shape.bytes_to_walk(sizeof *visit.table),
                                          bins.shape.jobs_for(bins.shape.entries))),
             bins, next, visit);
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
