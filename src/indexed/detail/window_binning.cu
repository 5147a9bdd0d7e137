#include <cub/warp/warp_scan.cuh>

#include "indexed/detail/tile_runs.cuh"
#include "indexed/detail/window_sampling.cuh"

namespace warpfit::detail {
namespace {

constexpr std::uint32_t no_row = 0xffffffffU;

using row_runs = pack<std::uint32_t, run_items>[runs_per_thread];
using slot_runs = pack<std::uint16_t, run_items>[runs_per_thread];

/// This thread's rows, with no_row for absent ones and past the tile's end.
__device__ void read_rows(const checked_indices& indices, std::int64_t base, int size,
                          row_runs& rows, const fault_reporter& faults) {
  if (indices.values.is_int32() && size == static_cast<int>(blockDim.x) * window_shape::items) {
    const auto limit =
        static_cast<std::uint32_t>(lesser(indices.limit, std::int64_t{INT32_MAX} + 1));
    bool all_in_range = true;
#pragma unroll
    for (int r = 0; r < runs_per_thread; ++r) {
      rows[r] = load_pack<run_items>(indices.values.as<std::uint32_t>() + base + run_start(r));
    }
#pragma unroll
    for (const auto& run : rows) {
#pragma unroll
      for (const std::uint32_t row : run.at) all_in_range &= row < limit;
    }
    if (all_in_range) return;
  }
#pragma unroll
  for (int r = 0; r < runs_per_thread; ++r) {
    std::int64_t wide[run_items];
    indices.read(wide, [&](int k) { return base + min(run_start(r) + k, size - 1); }, faults);
#pragma unroll
    for (int k = 0; k < run_items; ++k) {
      rows[r].at[k] = run_start(r) + k < size ? static_cast<std::uint32_t>(wide[k]) : no_row;
    }
  }
}

/// Turns the windows' counts into their starts, with the total after the last. One warp does it.
__device__ void scan_counts(int* counts, const binned_indices& bins, std::int64_t tile) {
  using scan = cub::WarpScan<int>;
  __shared__ scan::TempStorage storage;
  int before = 0;
  for (int first = 0; first <= bins.shape.windows; first += warp_lanes) {
    const int window = first + static_cast<int>(threadIdx.x);
    int start = 0;
    int total = 0;
    scan{storage}.ExclusiveSum(window < bins.shape.windows ? counts[window] : 0, start, total);
    if (window <= bins.shape.windows) {
      counts[window] = before + start;
      bins.starts[window * bins.shape.tiles + tile] = static_cast<std::uint16_t>(before + start);
    }
    before += total;
  }
}

template <class Word>
__device__ void bin_column(const binned_column& column, std::int64_t base, int size, int kept,
                           const slot_runs& slots, void* shared) {
  Word* staged = static_cast<Word*>(shared);
  pack<Word, run_items> values[runs_per_thread];
#pragma unroll
  for (int r = 0; r < runs_per_thread; ++r) {
    values[r] = load_run(reinterpret_cast<const Word*>(column.from) + base, run_start(r), size);
  }
  __syncthreads();
#pragma unroll
  for (int r = 0; r < runs_per_thread; ++r) {
#pragma unroll
    for (int k = 0; k < run_items; ++k) {
      if (slots[r].at[k] != binned_indices::no_slot) staged[slots[r].at[k]] = values[r].at[k];
    }
  }
  __syncthreads();
  copy_tile(staged, reinterpret_cast<Word*>(column.to) + base, kept);
}

// A counting sort of one tile in shared memory: count each window, scan, and draw a slot for each
// index. Global memory is only read and written in order, 16 bytes at a time.
template <bool HasColumns>
__global__ void __launch_bounds__(largest_block)
    bin_kernel(checked_indices indices, binned_indices bins,
               const __grid_constant__ binned_columns columns, fault_reporter faults) {
  extern __shared__ uint4 tile_memory[];
  __shared__ int counts[window_shape::most_windows + 1];
  if (!bins.gate.windowed()) return;
  const window_shape& shape = bins.shape;
  auto* staged = reinterpret_cast<std::uint32_t*>(tile_memory);

  for (std::int64_t tile = blockIdx.x; tile < shape.tiles; tile += gridDim.x) {
    const std::int64_t base = tile * shape.tile_size;
    const int size = static_cast<int>(lesser(shape.tile_size, shape.entries - base));
    row_runs rows;
    read_rows(indices, base, size, rows, faults);
    if (threadIdx.x == 0) {
      if (HasColumns)
        prefetch_to_l2(columns.at[0].from + base * columns.at[0].bytes, size * columns.at[0].bytes);
      if (const std::int64_t next = next_whole_tile(shape, tile); next != 0)
        indices.values.prefetch(next, shape.tile_size);
    }
    if (threadIdx.x < shape.windows) counts[threadIdx.x] = 0;
    __syncthreads();

#pragma unroll
    for (int r = 0; r < runs_per_thread; ++r) {
#pragma unroll
      for (int k = 0; k < run_items; ++k) {
        if (rows[r].at[k] != no_row) atomicAdd(&counts[rows[r].at[k] >> shape.shift], 1);
      }
    }
    __syncthreads();
    if (threadIdx.x < warp_lanes) scan_counts(counts, bins, tile);
    __syncthreads();

    const int kept = counts[shape.windows];
    slot_runs slots;
#pragma unroll
    for (int r = 0; r < runs_per_thread; ++r) {
#pragma unroll
      for (int k = 0; k < run_items; ++k) {
        const std::uint32_t row = rows[r].at[k];
        const int slot =
            row == no_row ? binned_indices::no_slot : atomicAdd(&counts[row >> shape.shift], 1);
        if (row != no_row) staged[slot] = row;
        slots[r].at[k] = static_cast<std::uint16_t>(slot);
      }
      if (!HasColumns) store_aligned(bins.slots + base + run_start(r), slots[r]);
    }
    __syncthreads();
    copy_tile(staged, bins.rows + base, kept);
    if constexpr (HasColumns) {
      for (int c = 0; c < columns.count; ++c) {
        with_narrow_word(columns.at[c].bytes, [&](auto word) {
          bin_column<decltype(word)>(columns.at[c], base, size, kept, slots, tile_memory);
        });
      }
    }
  }
}

}  // namespace

void bin_by_window(gpu_call& gpu, const checked_indices& indices, locality_votes* votes,
                   const binned_indices& bins, const binned_columns& columns) {
  gpu.zero(votes, bytes_of<locality_votes>(1));
  gpu.launch(sample_locality_kernel,
             launch_config{grid_dims{locality_votes::samplers}, block_dims{sampler_threads}},
             indices, bins.shape.granule_shift, votes);
  int widest = sizeof(std::uint32_t);
  for (int c = 0; c < columns.count; ++c) widest = std::max(widest, columns.at[c].bytes);
  const auto kernel = columns.count == 0 ? bin_kernel<false> : bin_kernel<true>;
  gpu.launch(kernel, tile_launch(gpu, kernel, bins.shape, widest), indices, bins, columns,
             gpu.faults());
}

}  // namespace warpfit::detail
