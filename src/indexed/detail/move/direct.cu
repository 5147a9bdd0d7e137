// The direct gather and scatter of stored arguments: which form of the kernel a call takes.
#include "indexed/detail/move/words.cuh"

namespace warpfit::detail {
namespace {

using move_fit = fitted::moves;

/// The Move of a zip. It reads the indices once for all arrays, which each have their own word.
template <direction Way>
struct move_zip {
  using position = std::int64_t;
  static constexpr bool repeats_for_tails = false;

  checked_indices indices;
  move_columns columns;

  template <int Batch, class Entries>
  __device__ __forceinline__ void take(Entries entries, const fault_reporter& faults) const {
    const auto rows = load<Batch>(indices, entries, faults);
    for (int c = 0; c < columns.count; ++c) {
      for (std::int64_t word = 0; word < columns.at[c].words; ++word) {
        // Working out the positions again costs less than keeping them in registers.
        asm volatile("" : "+r"(entries.step));
        with_word(columns.at[c].word, [&](auto type) {
          take_words<decltype(type)>(columns.at[c], word, entries, rows.at);
        });
      }
    }
  }

 private:
  template <class Word, class Entries, int Batch>
  __device__ __forceinline__ static void take_words(const move_column& column, std::int64_t word,
                                                    Entries entries,
                                                    const std::int64_t (&rows)[Batch]) {
    constexpr int part = sizeof(Word) > 4 ? Batch / 2 : Batch;
    const auto entry = [&](int k) { return entries(0) + k * entries.step; };
#pragma unroll
    for (int done = 0; done < Batch; done += part) {
      Word values[part] = {};  // left undefined, they would hold registers all through the zip
#pragma unroll
      for (int k = done; k < done + part; ++k) {
        if (entries.has(k))
          values[k - done] = word_move<Way, Word>::load(column, entry(k), rows[k], word);
      }
#pragma unroll
      for (int k = done; k < done + part; ++k) {
        if (entries.has(k))
          word_move<Way, Word>::store(column, entry(k), rows[k], word, values[k - done]);
      }
    }
  }
};

template <direction Way>
void launch_zip(gpu_call& gpu, const move_call& call, const window_gate& gate) {
  launch_move<move_fit::zips.batch>(gpu, move_zip<Way>{call.indices, call.columns}, call.entries(),
                                    move_fit::zips, call.count, gate, call.indices.values);
}

template <direction Way, class Word>
void launch_words(gpu_call& gpu, const move_call& call, const window_gate& gate) {
  const move_column& column = call.columns.at[0];
  const std::int64_t size = call.entries() * column.words;
  const late_count count = call.words_of(column);
  const bool fits_int = size <= INT32_MAX / 2;

  const bool has_dense_entries =
      column.is_dense(Way == direction::gather ? column.to : column.from);
  if (has_dense_entries && fits_int && !count.is_set() && gate.is_always_open() &&
      gpu.policy().tiling() == tiling{}) {
    const auto move = word_move_of<Way, Word, int, word_layout::dense_rows>(call.indices, column);
    if (size <= move_fit::small_waves * resident_threads(gpu.device()))
      return launch_one_batch<move_fit::small.batch>(gpu, move, size, move_fit::small.threads);
    if constexpr (sizeof(Word) <= 4) {
      constexpr fitted::move_loop loop = move_fit::narrow_rows;
      if (!column.is_flat()) return launch_one_batch<loop.batch>(gpu, move, size, loop.threads);
    }
  }

  if (column.is_flat()) {
    constexpr fitted::move_loop loop =
        (Way == direction::gather ? move_fit::gathered_elements
                                  : move_fit::scattered_elements)(sizeof(Word));
    return launch_move<loop.batch>(
        gpu, word_move_of<Way, Word, std::int64_t, word_layout::elements>(call.indices, column),
        size, loop, count, gate, call.indices.values);
  }
  if (fits_int) {
    return launch_rows<Word>(gpu,
                             word_move_of<Way, Word, int, word_layout::any>(call.indices, column),
                             size, count, gate, call.indices.values);
  }
  launch_rows<Word>(gpu,
                    word_move_of<Way, Word, std::int64_t, word_layout::any>(call.indices, column),
                    size, count, gate, call.indices.values);
}

}  // namespace

void move_directly(gpu_call& gpu, const move_call& call, const window_gate& gate) {
  if (call.columns.count == 1 && call.columns.at[0].is_column_major() &&
      gpu.policy().tiling() == tiling{})
    return move_column_major(gpu, call);
  void (*launch)(gpu_call&, const move_call&, const window_gate&) = nullptr;
  with_direction(call.way, [&](auto way) {
    constexpr direction chosen = decltype(way)::value;
    with_word(call.columns.at[0].word,
              [&](auto word) { launch = launch_words<chosen, decltype(word)>; });
    if (call.columns.count > 1) launch = launch_zip<chosen>;
  });
  launch(gpu, call, gate);
}

}  // namespace warpfit::detail
