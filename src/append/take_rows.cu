#include "append/take_rows.hpp"

#include <warpfit/sizing/divider.hpp>

#include "parts/write/across_layouts.hpp"

namespace warpfit::detail {
namespace {

constexpr int take_threads = 256;
constexpr int take_batch = 4;

// Neighbouring threads take neighbouring words of the output, across the ends of rows. So the work
// is divided by bytes, however few the rows are.
template <class Word>
__global__ void __launch_bounds__(take_threads)
    take_rows_kernel(const __grid_constant__ move_column column, divider<std::int64_t> by_words,
                     span<const std::int64_t> positions, const std::int64_t* count,
                     integer_output matched) {
  constexpr std::int64_t tile = take_threads * take_batch;
  await_earlier_kernel();
  if (blockIdx.x + threadIdx.x == 0) matched.store(0, *count);
  const std::int64_t size = cuda::std::min(*count, positions.size()) * column.words;
  for (std::int64_t own = blockIdx.x * tile + threadIdx.x; own < size; own += gridDim.x * tile) {
    Word words[take_batch] = {};
    Word* targets[take_batch];
#pragma unroll
    for (int k = 0; k < take_batch; ++k) {
      const auto [row, word] = by_words.divide(cuda::std::min(own + k * take_threads, size - 1));
      words[k] = column.from.at<Word>(__ldg(&positions[row]), word);
      targets[k] = &column.to.at<Word>(row, word);
    }
#pragma unroll
    for (int k = 0; k < take_batch; ++k) {
      if (own + k * take_threads < size) *targets[k] = words[k];
    }
  }
}

}  // namespace

void take_rows(gpu_call& gpu, const move_columns& columns, span<const std::int64_t> positions,
               const std::int64_t* count, const integer_output& matched) {
  for (move_column column : columns) {
    if (column.is_column_major()) {
      move_across_layouts(gpu, {column,
                                positions.size(),
                                late_count{count},
                                layout_move::indexed::source,
                                {integers_of(positions), largest_count},
                                false,
                                true});
      column.words = 0;  // only the count is left to store
    }
    const std::int64_t blocks =
        within(cuda::ceil_div(positions.size() * column.words, take_threads * take_batch), 1,
               few_waves(gpu.device(), take_threads));
    with_word(column.word, [&](auto word) {
      gpu.overlapping().launch(take_rows_kernel<decltype(word)>,
                               launch_config{grid_dims{blocks}, block_dims{take_threads}}, column,
                               divider<std::int64_t>{column.words}, positions, count, matched);
    });
  }
}

}  // namespace warpfit::detail
