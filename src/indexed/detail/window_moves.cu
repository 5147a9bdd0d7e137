// The windowed gather and scatter, after the indices are binned.
#include <warpfit/indexed/detail/window_walk.cuh>

#include "indexed/detail/move_call.hpp"
#include "indexed/detail/tile_runs.cuh"

namespace warpfit::detail {
namespace {

/// Moves between one window of the table and a column that is in binned order. That column is used
/// once, so it is marked to leave L2 first.
template <direction Way, class Word>
struct move_in_window {
  static constexpr bool writes_table = Way == direction::scatter;

  const Word* from;
  Word* to;

  __device__ const Word* table() const { return to; }
  __device__ int start() const { return 0; }
  __device__ void finish(int /*state*/) const {}

  __device__ void operator()(int /*state*/, std::int64_t first,
                             const std::uint32_t (&rows)[walk_batch], int count) const {
    Word values[walk_batch] = {};
#pragma unroll
    for (int k = 0; k < walk_batch; ++k) {
      if (k < count)
        values[k] = Way == direction::gather ? __ldg(from + rows[k])
                                             : __ldcs(from + first + k * warp_lanes);
    }
#pragma unroll
    for (int k = 0; k < walk_batch; ++k) {
      if (k < count && Way == direction::gather) __stcs(to + first + k * warp_lanes, values[k]);
      if (k < count && Way == direction::scatter) to[rows[k]] = values[k];
    }
  }
};

template <direction Way>
void walk_column(gpu_call& gpu, const binned_indices& bins, unsigned* next, int word_bytes,
                 const std::byte* from, std::byte* to) {
  with_word(word_bytes, [&](auto type) {
    using word = decltype(type);
    if constexpr (sizeof(word) <= 8) {
      walk_windows(gpu, bins, next,
                   move_in_window<Way, word>{reinterpret_cast<const word*>(from),
                                             reinterpret_cast<word*>(to)});
    }
  });
}

// Puts each tile of a gathered column back in the order of the indices, in place, through shared
// memory.
template <class Word>
__global__ void __launch_bounds__(largest_block)
    restore_kernel(binned_indices bins, Word* column, Word fill) {
  extern __shared__ uint4 tile_memory[];
  if (!bins.gate.windowed()) return;
  const window_shape& shape = bins.shape;
  Word* staged = reinterpret_cast<Word*>(tile_memory);
  for (std::int64_t tile = blockIdx.x; tile < shape.tiles; tile += gridDim.x) {
    const std::int64_t base = tile * shape.tile_size;
    const int size = static_cast<int>(lesser(shape.tile_size, shape.entries - base));
    pack<std::uint16_t, run_items> slots[runs_per_thread];
#pragma unroll
    for (int r = 0; r < runs_per_thread; ++r)
      slots[r] = load_aligned<run_items>(bins.slots + base + run_start(r));
    copy_tile(column + base, staged, bins.starts[shape.windows * shape.tiles + tile]);
    if (const std::int64_t next = next_whole_tile(shape, tile); next != 0 && threadIdx.x == 0) {
      prefetch_to_l2(column + next, shape.tile_size * int{sizeof(Word)});
      prefetch_to_l2(bins.slots + next, shape.tile_size * int{sizeof(std::uint16_t)});
    }
    __syncthreads();
#pragma unroll
    for (int r = 0; r < runs_per_thread; ++r) {
      pack<Word, run_items> values;
#pragma unroll
      for (int k = 0; k < run_items; ++k) {
        values.at[k] = slots[r].at[k] == binned_indices::no_slot ? fill : staged[slots[r].at[k]];
      }
      store_run(column + base, run_start(r), size, values);
    }
    __syncthreads();
  }
}

void restore_column(gpu_call& gpu, const binned_indices& bins, const move_column& column) {
  with_word(column.word, [&](auto type) {
    using word = decltype(type);
    if constexpr (sizeof(word) <= 8) {
      gpu.launch(restore_kernel<word>,
                 tile_launch(gpu, restore_kernel<word>, bins.shape, sizeof(word)), bins,
                 reinterpret_cast<word*>(column.to.data), column.fill.at<word>(0));
    }
  });
}

}  // namespace

std::int64_t gather_scratch_bytes(const window_shape& shape) {
  constexpr std::int64_t requests = 5;
  return 6 * shape.padded_entries() + 2 * shape.start_count() + requests * allocation_alignment;
}

void gather_by_window(gpu_call& gpu, const move_call& call, const window_shape& shape) {
  const bool is_planned =
      call.planned_bins != nullptr && call.planned_bins->shape.tile_size == shape.tile_size;
  // The last column's values can take the place of the binned rows, one for one.
  const move_column& last = call.columns.at[call.columns.count - 1];
  const bool in_place = last.word == sizeof(std::uint32_t);
  const std::int64_t entries = is_planned ? 0 : shape.padded_entries();
  const auto [votes, next, rows, starts, slots] =
      gpu.scratch(room_for<locality_votes>{1}, room_for<unsigned>{1},
                  room_for<std::uint32_t>{in_place ? 0 : entries},
                  room_for<std::uint16_t>{is_planned ? 0 : shape.start_count()},
                  room_for<std::uint16_t>{entries});
  binned_indices bins{shape,
                      {votes},
                      in_place ? reinterpret_cast<std::uint32_t*>(last.to.data) : rows,
                      starts,
                      slots};
  if (is_planned) {
    bins = *call.planned_bins;
  } else {
    bin_by_window(gpu, call.indices, votes, bins);
  }
  for (int c = 0; c < call.columns.count; ++c) {
    const move_column& column = call.columns.at[c];
    walk_column<direction::gather>(gpu, bins, next, column.word, column.from.data, column.to.data);
    restore_column(gpu, bins, column);
  }
  move_elements(gpu, call, bins.gate);
}

void scatter_by_window(gpu_call& gpu, const move_call& call, const window_shape& shape) {
  std::int64_t row_bytes = 0;
  for (int c = 0; c < call.columns.count; ++c) row_bytes += call.columns.at[c].word;
  auto [votes, next, rows, starts, values] = gpu.scratch(
      room_for<locality_votes>{1}, room_for<unsigned>{1},
      room_for<std::uint32_t>{shape.padded_entries()}, room_for<std::uint16_t>{shape.start_count()},
      room_for<std::byte>{row_bytes * shape.padded_entries()});
  const binned_indices bins{shape, {votes}, rows, starts};
  binned_columns ordered{{}, call.columns.count};
  for (int c = 0; c < ordered.count; ++c) {
    const move_column& column = call.columns.at[c];
    ordered.at[c] = {column.from.data, values, column.word};
    values += column.word * shape.padded_entries();
  }
  bin_by_window(gpu, call.indices, votes, bins, ordered);
  for (int c = 0; c < ordered.count; ++c) {
    walk_column<direction::scatter>(gpu, bins, next, ordered.at[c].bytes, ordered.at[c].to,
                                    call.columns.at[c].to.data);
  }
  move_elements(gpu, call, bins.gate);
}

}  // namespace warpfit::detail
