#include "indexed/detail/move/call.hpp"

namespace warpfit::detail {
namespace {

/// Stands for the word type of a zip, whose columns each have their own.
struct any_word {};

template <class Word>
constexpr int entries_in_flight = sizeof(Word) > 4 ? 4 : 8;

/// Moves one word of entries first, first + step, ..., of which `count` exist.
template <direction Way, class Word, int N>
__device__ void move_batch(const move_column& column, std::int64_t word, std::int64_t first,
                           int step, int count, const std::int64_t (&rows)[N]) {
  constexpr int part = entries_in_flight<Word>;
#pragma unroll
  for (int done = 0; done < N; done += part) {
    Word values[part] = {};  // left undefined, they would hold registers all through a zip
#pragma unroll
    for (int k = done; k < done + part; ++k) {
      if (k < count)
        values[k - done] = word_move<Way, Word>::load(column, first + k * step, rows[k], word);
    }
#pragma unroll
    for (int k = done; k < done + part; ++k) {
      if (k < count)
        word_move<Way, Word>::store(column, first + k * step, rows[k], word, values[k - done]);
    }
  }
}

template <direction Way, int N>
__device__ void move_zip(const move_columns& columns, std::int64_t first, int step, int count,
                         const std::int64_t (&rows)[N]) {
  for (int c = 0; c < columns.count; ++c) {
    for (std::int64_t word = 0; word < columns.at[c].words; ++word) {
      asm volatile("" : "+r"(step));  // multiplying again costs less than spilling the positions
      with_word(columns.at[c].word, [&](auto type) {
        move_batch<Way, decltype(type)>(columns.at[c], word, first, step, count, rows);
      });
    }
  }
}

// A thread's entries lie a block's width apart, so the indices and the dense side are coalesced at
// any alignment, and so are sorted indices on the other side. The indices are read once for all
// columns, and a thread starts several loads before its first store.
template <direction Way, class Word>
__global__ void __launch_bounds__(largest_block, 1)
    move_elements_kernel(tile_schedule schedule, int items, checked_indices indices,
                         const __grid_constant__ move_columns columns, late_count late,
                         window_gate gate, fault_reporter faults) {
  constexpr int batch = entries_in_flight<Word>;
  if (gate.is_closed(indices.values)) return;
  const int threads = static_cast<int>(blockDim.x);
  for (const std::int64_t tile : own_tiles(schedule)) {
    const std::int64_t base = tile * threads * items;
    const int size = static_cast<int>(within(late.cut(indices.size()) - base, 0, threads * items));
    if (size == 0) return;
#pragma unroll 1
    for (int own = static_cast<int>(threadIdx.x); own < size; own += batch * threads) {
      const bool is_whole = own + (batch - 1) * threads < size;
      const int count = is_whole ? batch : (size - own + threads - 1) / threads;
      const auto rows =
          load<batch>(indices, spaced_at<std::int64_t>{base, own, threads, size}, faults);
      if constexpr (std::is_same_v<Word, any_word>) {
        move_zip<Way>(columns, base + own, threads, count, rows.at);
      } else {
        move_batch<Way, Word>(as_flat<Word>(columns.at[0]), 0, base + own, threads, count, rows.at);
      }
    }
  }
}

template <direction Way, class Word>
void launch_elements(gpu_call& gpu, const move_call& call, const window_gate& gate) {
  // A gather's threads hold their block until the slowest load is back, so its blocks are smaller.
  constexpr bool gathers = Way == direction::gather;
  constexpr int items = gathers && sizeof(Word) <= 8 ? 8 : entries_in_flight<Word>;
  const tiling chosen = gpu.choose_tiling({{gathers && !std::is_same_v<Word, any_word> ? 128 : 256,
                                            items_to_fill(gpu.device(), call.entries(), items)}});
  gpu.launch(move_elements_kernel<Way, Word>,
             gpu.size_launch(chosen, tiles_for(call.entries(), chosen),
                             most_gated_blocks(gpu, gate, call.count, chosen.block_threads)),
             chosen.items_per_thread, call.indices, call.columns, call.count, gate, gpu.faults());
}

}  // namespace

void move_elements(gpu_call& gpu, const move_call& call, const window_gate& gate) {
  with_direction(call.way, [&](auto way) {
    constexpr direction chosen = decltype(way)::value;
    if (call.columns.count > 1) return launch_elements<chosen, any_word>(gpu, call, gate);
    with_word(call.columns.at[0].word,
              [&](auto word) { launch_elements<chosen, decltype(word)>(gpu, call, gate); });
  });
}

}  // namespace warpfit::detail
