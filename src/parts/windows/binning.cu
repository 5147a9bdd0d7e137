#include <cub/block/block_scan.cuh>

#include <warpfit/core/cub_names.cuh>
#include <warpfit/parts/windows/run_walk.cuh>

#include "parts/windows/directory.cuh"
#include "parts/windows/staging.cuh"

namespace warpfit::detail {
namespace {

constexpr int group_items = 4;
constexpr int most_groups = window_shape::most_items / group_items;

constexpr int group_size = largest_block * group_items;

/// A thread's table rows, in groups of four consecutive entries. Its groups lie 4,096 entries
/// apart. An entry without a row is negative.
using row_group = pack<int, group_items>;
using own_rows = row_group[most_groups];

__device__ int own_start() { return static_cast<int>(threadIdx.x) * group_items; }

/// The general way to load a thread's rows, for a tile that is short or that
/// checked_indices::read_usual cannot load. The rows pass through shared memory, because a rolled
/// loop cannot index registers.
__device__ void read_any_rows(const checked_indices& indices, std::int64_t base, int size,
                              int groups, own_rows& rows, int* parked,
                              const fault_reporter& faults) {
#pragma unroll 1
  for (int first = own_start(); first < groups * group_size; first += group_size) {
    const auto wide =
        load<group_items>(indices, spaced_at<std::int64_t>{base, first, 1, size}, faults);
    row_group group;
#pragma unroll
    for (int k = 0; k < group_items; ++k)
      group.at[k] = static_cast<int>(first + k < size ? wide.at[k] : absent);
    store_aligned(parked + first, group);
  }
#pragma unroll
  for (int g = 0; g < most_groups; ++g)
    rows[g] =
        g < groups ? load_aligned<group_items>(parked + own_start() + g * group_size) : row_group{};
}

/// Turns the windows' counts into their starts. Each thread takes an odd number of them, so that
/// neighbours use different banks.
__device__ void scan_counts(int* counts, int windows) {
  using block_scan = cub::BlockScan<int, largest_block, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ block_scan::TempStorage storage;
  const int each = (windows + largest_block - 1) / largest_block | 1;
  const int first = static_cast<int>(threadIdx.x) * each;
  const int end = min(first + each, windows);
  int start = 0;
#pragma unroll 1
  for (int w = first; w < end; ++w) start += counts[w];
  block_scan{storage}.ExclusiveSum(start, start);
#pragma unroll 1
  for (int w = first; w < end; ++w) {
    const int count = counts[w];
    counts[w] = start;
    start += count;
  }
}

/// Reorders a tile of one column as its indices were reordered. The block reads the rows in order,
/// puts each in its slot in shared memory, and writes the result in order.
template <class Word>
__device__ void bin_column(const binned_column& column, std::int64_t base, int size, int kept,
                           const std::uint16_t* slots, Word* staged) {
  constexpr int in_flight = 4;
  constexpr int step = largest_block * own_words<Word>;
  const int words = column.by_words.divisor();
  const Word* from = reinterpret_cast<const Word*>(column.from) + base * words;
  __syncthreads();
#pragma unroll 1
  for (int first = static_cast<int>(threadIdx.x) * own_words<Word>; first < size * words;
       first += in_flight * step) {
    word_pack<Word> values[in_flight];
#pragma unroll
    for (int b = 0; b < in_flight; ++b)
      values[b] = load_words(from, first + b * step, size * words);
#pragma unroll
    for (int b = 0; b < in_flight; ++b) {
      if (first + b * step >= size * words) continue;
      const auto slotted = slotted_words<Word>(slots, column.by_words, first + b * step);
#pragma unroll
      for (int k = 0; k < own_words<Word>; ++k) {
        if (slotted.at[k] < kept * words) staged[slotted.at[k]] = values[b].at[k];
      }
    }
  }
  __syncthreads();
  unstage(reinterpret_cast<Word*>(column.to) + base * words, staged,
          kept * words * int{sizeof(Word)});
}

// A block orders one tile of indices by window, with a counting sort in shared memory: it counts
// the entries of each window, scans the counts, and draws a slot for each entry. All scattered
// accesses stay in shared memory, and global memory is read and written in order, 16 bytes at a
// time. Any columns of values then pass through the same shared memory, into the same slots.
template <class Place, bool HasColumns>
__global__ void __launch_bounds__(largest_block)
    bin_kernel(checked_indices indices, const __grid_constant__ binned_indices bins,
               const __grid_constant__ binned_columns columns, fault_reporter faults) {
  extern __shared__ uint4 tile_memory[];
  if (!bins.are_chosen()) return;
  const window_shape& shape = bins.shape;
  auto* staged_slots = reinterpret_cast<std::uint16_t*>(tile_memory);
  auto* staged = reinterpret_cast<Place*>(staged_slots + (HasColumns ? shape.tile_size : 0));
  int* counts = reinterpret_cast<int*>(staged + shape.tile_size);

  for (std::int64_t tile = blockIdx.x; tile < bins.tiles(); tile += gridDim.x) {
    const std::int64_t base = tile * shape.tile_size;
    const int size = bins.size_of(tile);
    const int groups = shape.tile_size / group_size;
    own_rows rows;
    if (size < shape.tile_size || !indices.values.is_usual(base) ||
        !indices.read_usual(rows, base + own_start(), group_size, groups))
      read_any_rows(indices, base, size, groups, rows, reinterpret_cast<int*>(tile_memory), faults);
    __syncthreads();
    for (int w = static_cast<int>(threadIdx.x); w < shape.windows; w += largest_block)
      counts[w] = 0;
    __syncthreads();

#pragma unroll
    for (int g = 0; g < most_groups; ++g) {
      if (g >= groups) continue;
#pragma unroll
      for (int& row : rows[g].at) {
        if (row >= 0) atomicAdd(&counts[shape.by_window.divide(row).quotient], 1);
        asm volatile("" : "+r"(row));  // dividing again costs less than spilling the quotients
      }
    }
    __syncthreads();
    scan_counts(counts, shape.windows);
    __syncthreads();
    // Prefetch the first column only now. The tiles of all blocks together nearly fill L2, so data
    // that came earlier could be evicted before its use.
    if (HasColumns && threadIdx.x == 0) {
      const int row_bytes = columns.at[0].word * columns.at[0].by_words.divisor();
      prefetch_to_l2(columns.at[0].from + base * row_bytes, size * row_bytes);
    }

#pragma unroll
    for (int g = 0; g < most_groups; ++g) {
      if (g >= groups) continue;
      pack<std::uint16_t, group_items> slots;
#pragma unroll
      for (int k = 0; k < group_items; ++k) {
        int slot = shape.tile_size;
        if (rows[g].at[k] >= 0) {
          const auto [window, place] = shape.by_window.divide(rows[g].at[k]);
          slot = atomicAdd(&counts[window], 1);
          staged[slot] = static_cast<Place>(place);
        }
        slots.at[k] = static_cast<std::uint16_t>(slot);
      }
      if (HasColumns || bins.slots != nullptr)
        store_aligned(
            (HasColumns ? staged_slots : bins.slots + base) + own_start() + g * group_size, slots);
    }
    __syncthreads();

    // Each count has become its window's end.
    const int kept = counts[shape.windows - 1];
    for (int w = static_cast<int>(threadIdx.x); w < shape.edges(); w += largest_block)
      bins.starts_by_tile[tile * shape.edges() + w] =
          w == 0 ? 0 : counts[min(w, shape.windows) - 1];
    unstage(static_cast<Place*>(bins.places) + base, staged, kept * int{sizeof(Place)});
    if constexpr (HasColumns) {
      for (int c = 0; c < columns.count; ++c) {
        with_word(columns.at[c].word, [&](auto word) {
          bin_column(columns.at[c], base, size, kept, staged_slots,
                     reinterpret_cast<decltype(word)*>(staged));
        });
      }
    }
    if (const std::int64_t next = tile + gridDim.x; next < bins.tiles() && threadIdx.x == 0)
      indices.values.prefetch(next * shape.tile_size, bins.size_of(next));
    __syncthreads();
  }
}

template <class Place>
void launch_binning(gpu_call& gpu, const checked_indices& indices, const binned_indices& bins,
                    const binned_columns& columns) {
  const window_shape& shape = bins.shape;
  std::int64_t widest_row = 0;
  for (int c = 0; c < columns.count; ++c)
    widest_row = cuda::std::max<std::int64_t>(
        widest_row, columns.at[c].word * columns.at[c].by_words.divisor());
  const std::int64_t bytes = shape.bytes_to_bin(widest_row);
  const auto kernel = columns.count == 0 ? bin_kernel<Place, false> : bin_kernel<Place, true>;
  gpu.launch(kernel, one_wave(gpu, kernel, largest_block, bytes, shape.tiles), indices, bins,
             columns, gpu.faults());
}

}  // namespace

void bin_by_window(gpu_call& gpu, const checked_indices& indices, const binned_indices& bins,
                   const binned_columns& columns) {
  (bins.shape.in_shared ? launch_binning<std::uint16_t> : launch_binning<int>)(gpu, indices, bins,
                                                                               columns);
  make_directory(gpu, bins);
}

}  // namespace warpfit::detail
