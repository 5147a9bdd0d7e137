// Moving a flat sequence of words, each chosen by an index.
//
// An Op has word_type, position, has_windows, locate(i), rows_at<N>(where), load(place, row) and
// store(place, row, word).
#pragma once

#include <warpfit/parts/windows/windows.hpp>

namespace warpfit::detail {

/// One word at a time, for the host and the library path.
template <class Op>
struct one_word {
  Op op;

  WARPFIT_HOST_DEVICE void operator()(typename Op::position i) const {
    const std::int64_t row = op.template rows_at<1>([i](int /*only*/) { return i; }).at[0];
    const auto place = op.locate(i);
    op.store(place, row, op.load(place, row));
  }
};

template <class Op>
inline constexpr int words_in_flight =
    sizeof(typename Op::word_type) <= 4 && sizeof(typename Op::position) == 4 ? 6 : 4;

// Neighbouring threads take neighbouring words, across the ends of rows, so every warp is full and
// coalesced at any width. A thread reads all of its indices, then all of its words, then stores.
template <class Op>
__global__ void __launch_bounds__(largest_block, 1)
    move_words_kernel(tile_schedule schedule, typename Op::position size, int items,
                      const __grid_constant__ Op op, late_count late, window_gate gate) {
  constexpr int batch = words_in_flight<Op>;
  if constexpr (Op::has_windows) {
    if (gate.is_closed(op.indices.values)) return;
  }
  const int threads = static_cast<int>(blockDim.x);
  for (const std::int64_t tile : own_tiles(schedule)) {
    const auto first = static_cast<typename Op::position>(tile) * threads * items;
    const int count = static_cast<int>(within(late.cut(size) - first, 0, threads * items));
    if (count == 0) return;
#pragma unroll 1
    for (int own = static_cast<int>(threadIdx.x); own < count; own += batch * threads) {
      const spaced_at<typename Op::position> item{first, own, threads, count};
      const auto rows = op.template rows_at<batch>(item);
      typename Op::word_type words[batch];
#pragma unroll
      for (int k = 0; k < batch; ++k) words[k] = op.load(op.locate(item(k)), rows.at[k]);
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        if (item.has(k)) op.store(op.locate(item(k)), rows.at[k], words[k]);
      }
    }
  }
}

template <class Op>
void move_words(gpu_call& gpu, const Op& op, typename Op::position size, const late_count& count,
                const window_gate& gate = {}) {
  // Narrow words take two batches, in smaller blocks, to spread the cost of starting a thread.
  constexpr bool is_narrow = sizeof(typename Op::word_type) <= 4;
  const int items = items_to_fill(gpu.device(), size, (is_narrow ? 2 : 1) * words_in_flight<Op>);
  const tiling chosen = gpu.choose_tiling({{is_narrow ? 128 : 256, items}});
  gpu.launch(move_words_kernel<Op>,
             gpu.size_launch(chosen, tiles_for(size, chosen),
                             most_gated_blocks(gpu, gate, count, chosen.block_threads)),
             size, chosen.items_per_thread, op, count, gate);
}

}  // namespace warpfit::detail
