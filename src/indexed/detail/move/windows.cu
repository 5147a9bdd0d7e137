// The windowed gather and scatter, after the indices are binned.
#include <warpfit/parts/windows/l2_walk.cuh>
#include <warpfit/parts/windows/shared_walk.cuh>

#include "indexed/detail/move/call.hpp"
#include "parts/windows/staging.cuh"

namespace warpfit::detail {
namespace {

/// The binned column is used once, so it is marked to leave L2 first.
template <direction Way, class Word>
struct move_in_l2 {
  Word* binned;
  Word* table;

  __device__ int start() const { return 0; }
  __device__ void finish(int /*state*/) const {}

  __device__ void operator()(int /*state*/, const l2_batch& batch) const {
    Word* window = table + batch.window_start;
    Word* own = binned + batch.first;
    Word values[l2_walk_batch] = {};
#pragma unroll
    for (int k = 0; k < l2_walk_batch; ++k) {
      if (k >= batch.count) continue;
      values[k] =
          Way == direction::gather ? __ldg(window + batch.places[k]) : __ldcs(own + k * warp_lanes);
    }
#pragma unroll
    for (int k = 0; k < l2_walk_batch; ++k) {
      if (k < batch.count && Way == direction::gather) __stcs(own + k * warp_lanes, values[k]);
      if (k < batch.count && Way == direction::scatter) window[batch.places[k]] = values[k];
    }
  }
};

/// Values go out by rank, side by side. Written run by run, they would cover only parts of sectors,
/// and L2 would fetch the rest.
template <class Word>
struct gather_in_shared {
  Word* ranked;
  const Word* table;

  __device__ void open(const open_window& window) const {
    start_staging(static_cast<Word*>(window.memory), table + window.first_row, window.rows);
  }

  __device__ void operator()(const open_window& window, const shared_batch& batch) const {
    Word* to = ranked + batch.base + batch.first;
#pragma unroll
    for (int k = 0; k < shared_batch::size; ++k) {
      if (k < batch.count)
        __stcs(to + k * warp_lanes, static_cast<const Word*>(window.memory)[batch.places[k]]);
    }
  }

  __device__ void close(const open_window& /*window*/) const {}
};

/// A bit for each row marks those that were written. The others are left alone, since another part
/// of the window, or another stream, may write them.
template <class Word>
struct scatter_in_shared {
  const Word* binned;
  Word* table;

  __device__ static unsigned* marks(const open_window& window) {
    return static_cast<unsigned*>(window.memory);
  }
  __device__ static Word* rows(const open_window& window) {
    return reinterpret_cast<Word*>(marks(window) + window_shape::mark_words(window.rows));
  }

  __device__ void open(const open_window& window) const {
    for (int i = static_cast<int>(threadIdx.x); i < window_shape::mark_words(window.rows);
         i += largest_block)
      marks(window)[i] = 0;
  }

  __device__ void operator()(const open_window& window, const shared_batch& batch) const {
    Word values[shared_batch::size] = {};
    batch.load(values, binned);
#pragma unroll
    for (int k = 0; k < shared_batch::size; ++k) {
      const unsigned place = batch.places[k];
      const unsigned bit = 1U << place % 32;
      if (k < batch.count && (atomicOr(marks(window) + place / 32, bit) & bit) == 0)
        rows(window)[place] = values[k];
    }
  }

  __device__ void close(const open_window& window) const {
#pragma unroll 4
    for (unsigned row = threadIdx.x; row < window.rows; row += largest_block) {
      if ((marks(window)[row / 32] >> row % 32 & 1) != 0)
        __stcs(table + window.first_row + row, rows(window)[row]);
    }
  }
};

/// Moves one column between the table and its `binned` form.
template <direction Way>
void walk_column(gpu_call& gpu, const binned_indices& bins, unsigned* next,
                 const move_column& column, std::byte* binned_bytes) {
  with_windowed_word<Way>(column.word, [&](auto type) {
    using word = decltype(type);
    using in_shared = std::conditional_t<Way == direction::gather, gather_in_shared<word>,
                                         scatter_in_shared<word>>;
    auto* binned = reinterpret_cast<word*>(binned_bytes);
    auto* table =
        reinterpret_cast<word*>((Way == direction::gather ? column.from : column.to).data);
    if (bins.shape.in_shared) return walk_shared_windows(gpu, bins, next, in_shared{binned, table});
    walk_l2_windows(gpu, bins, next, static_cast<int>(column.words),
                    move_in_l2<Way, word>{binned, table});
  });
}

}  // namespace

std::int64_t binned_bytes(const move_call& call, const window_shape& shape) {
  if (call.way == direction::scatter) return shape.padded_entries() * call.columns.row_bytes();
  return shape.in_shared ? shape.padded_entries() * call.columns.widest_row() : 0;
}

void gather_by_window(gpu_call& gpu, const move_call& call, const binned_indices& bins,
                      std::byte* ranked) {
  if (call.planned_bins == nullptr) bin_by_window(gpu, call.indices, bins);
  for (int c = 0; c < call.columns.count; ++c) {
    const move_column& column = call.columns.at[c];
    walk_column<direction::gather>(gpu, bins, bins.counters->walk + c, column,
                                   bins.shape.in_shared ? ranked : column.to.data);
    restore_order(gpu, bins, bins.counters->restore + c, column, ranked);
  }
}

void scatter_by_window(gpu_call& gpu, const move_call& call, const binned_indices& bins,
                       std::byte* values) {
  binned_columns ordered{{}, call.columns.count};
  for (int c = 0; c < ordered.count; ++c) {
    const move_column& column = call.columns.at[c];
    ordered.at[c] = {column.from.data, values, column.word, divider<int>{column.words}};
    values += column.row_bytes() * bins.shape.padded_entries();
  }
  bin_by_window(gpu, call.indices, bins, ordered);
  for (int c = 0; c < ordered.count; ++c)
    walk_column<direction::scatter>(gpu, bins, bins.counters->walk + c, call.columns.at[c],
                                    ordered.at[c].to);
}

}  // namespace warpfit::detail
