#include <warpfit/parts/block/work_queue.cuh>
#include <warpfit/parts/windows/run_walk.cuh>

#include "indexed/detail/move/call.hpp"
#include "parts/windows/staging.cuh"

namespace warpfit::detail {
namespace {

template <class Word, class Slot>
__device__ void write_slotted(const Word* staged, const pack<Slot, own_words<Word>>& slotted,
                              Word* to, int first, int end) {
  word_pack<Word> values;
#pragma unroll
  for (int k = 0; k < own_words<Word>; ++k) values.at[k] = staged[slotted.at[k]];
  store_words(to, first, end, values);
}

/// Starts to bring a tile's runs together, from their ranks in its band.
template <class Word>
__device__ void collect_runs(const binned_indices& bins, std::int64_t tile, const Word* ranked,
                             Word* staged) {
  __shared__ run_walk runs;
  const window_shape& shape = bins.shape;
  const std::uint16_t* starts = bins.starts_by_tile + tile * shape.edges();
  const std::uint32_t* ranks = bins.run_ranks + tile * shape.edges();
  const Word* band = ranked + tile / warp_lanes * warp_lanes * shape.tile_size;
  const auto start_of = [&](int window) -> int { return starts[min(window, shape.windows)]; };
  const int own = static_cast<int>(threadIdx.x) * warp_lanes;
  if (threadIdx.x == 0) prefetch_to_l2(ranks, shape.windows * int{sizeof *ranks});
  runs.list(start_of(own), start_of(own + warp_lanes));
  __syncthreads();
  const auto run_of = [&](int group) {
    const int window = group * warp_lanes + lane_in_warp();
    const auto rank = static_cast<int>(ranks[min(window, shape.windows - 1)]);
    return stored_run{rank, rank + start_of(window + 1) - start_of(window)};
  };
  runs.walk(0, 1, run_of, [&](const run_batch& batch) {
#pragma unroll
    for (int k = 0; k < run_batch::size; ++k) {
      if (k < batch.count)
        start_staging_word(staged + batch.first + k * warp_lanes, band + batch.positions[k]);
    }
  });
  __pipeline_commit();
}

/// Stages the tile's runs, and writes the entries by their slots. Those stay in registers, as the
/// runs in flight need all the L1 that they can get.
template <class Word>
__device__ void restore_from_ranks(const binned_indices& bins, std::int64_t tile,
                                   const Word* ranked, Word* staged, Word* to) {
  constexpr int step = largest_block * own_words<Word>;
  constexpr int in_flight = 8;
  const int size = bins.size_of(tile);
  const std::uint16_t* slots = bins.slots + tile * bins.shape.tile_size;
  collect_runs(bins, tile, ranked, staged);
#pragma unroll 1
  for (int done = 0; done < size; done += in_flight * step) {
    const int first = done + static_cast<int>(threadIdx.x) * own_words<Word>;
    pack<std::uint16_t, own_words<Word>> own[in_flight];
#pragma unroll
    for (int b = 0; b < in_flight; ++b) {
      if (first + b * step < size) own[b] = load_aligned<own_words<Word>>(slots + first + b * step);
    }
    __pipeline_wait_prior(0);
    __syncthreads();
#pragma unroll
    for (int b = 0; b < in_flight; ++b) {
      if (first + b * step < size) write_slotted(staged, own[b], to, first + b * step, size);
    }
  }
}

/// Stages the tile's rows from the output itself, and writes them back word by word.
template <class Word>
__device__ void restore_in_place(const binned_indices& bins, std::int64_t tile,
                                 const divider<int>& by_words, Word* staged, Word* to) {
  const window_shape& shape = bins.shape;
  const int words = by_words.divisor();
  auto* fill_slot = reinterpret_cast<uint4*>(staged + shape.tile_size * words);
  auto* slots = reinterpret_cast<std::uint16_t*>(fill_slot + 1);
  start_staging(slots, bins.slots + tile * shape.tile_size, shape.tile_size);
  start_staging(staged, to, bins.starts_by_tile[tile * shape.edges() + shape.windows] * words);
  __pipeline_wait_prior(0);
  __syncthreads();
  const int end = bins.size_of(tile) * words;
#pragma unroll 2
  for (int first = static_cast<int>(threadIdx.x) * own_words<Word>; first < end;
       first += largest_block * own_words<Word>) {
    write_slotted(staged, slotted_words<Word>(slots, by_words, first), to, first, end);
  }
}

// A block brings a tile's gathered rows into shared memory, in the order of their slots, and writes
// them out in the order of the indices. The fill value lies in the slot of absent entries. Tiles
// are drawn in order, so neighbours, whose runs share sectors, are read at about the same time.
template <class Word, bool InShared>
__global__ void __launch_bounds__(largest_block, 1)
    restore_kernel(const __grid_constant__ binned_indices bins, divider<int> by_words,
                   const __grid_constant__ fill_pattern fill, unsigned* next, const Word* ranked,
                   Word* out) {
  extern __shared__ uint4 tile_memory[];
  if (!bins.are_chosen()) return;
  const window_shape& shape = bins.shape;
  const int words = by_words.divisor();
  Word* staged = reinterpret_cast<Word*>(tile_memory);
  if (threadIdx.x < words)
    staged[shape.tile_size * words + threadIdx.x] = fill.at<Word>(threadIdx.x);

  work_queue queue{next};
  for (std::int64_t tile = blockIdx.x; tile < bins.tiles(); tile = gridDim.x + queue.draw()) {
    Word* to = out + tile * shape.tile_size * words;
    if constexpr (InShared) {
      restore_from_ranks(bins, tile, ranked, staged, to);
    } else {
      restore_in_place(bins, tile, by_words, staged, to);
    }
  }
}

}  // namespace

void restore_order(gpu_call& gpu, const binned_indices& bins, unsigned* next,
                   const move_column& column, const std::byte* ranked) {
  const window_shape& shape = bins.shape;
  const std::int64_t bytes = shape.bytes_to_restore(column.row_bytes());
  with_windowed_word<direction::gather>(column.word, [&](auto type) {
    using word = decltype(type);
    const auto kernel = shape.in_shared ? restore_kernel<word, true> : restore_kernel<word, false>;
    gpu.launch(kernel, one_wave(gpu, kernel, largest_block, bytes, shape.tiles), bins,
               divider<int>{column.words}, column.fill, next, reinterpret_cast<const word*>(ranked),
               reinterpret_cast<word*>(column.to.data));
  });
}

}  // namespace warpfit::detail
