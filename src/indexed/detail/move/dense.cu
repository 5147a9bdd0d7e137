#include "indexed/detail/move/call.hpp"

namespace warpfit::detail {
namespace {

// `Items` words of dense rows for each thread. A small call's time is the length of one thread's
// path, and rows of narrow words are bound by instructions. So this counts in 32 bits and has no
// loop.
template <direction Way, class Word, int Items>
__global__ void move_dense_kernel(int size, divider<int> by_words, const Word* from, Word* to,
                                  checked_indices indices,
                                  const __grid_constant__ fill_pattern fill,
                                  fault_reporter faults) {
  const auto threads = static_cast<int>(blockDim.x);
  const spaced_at<int> item{0, static_cast<int>(blockIdx.x * threads * Items + threadIdx.x),
                            threads, size};
  if (!item.has(0)) return;
  Word words[Items];
#pragma unroll
  for (int k = 0; k < Items && Way == direction::scatter; ++k) words[k] = from[item(k)];
  const auto rows =
      load<Items>(indices, [&](int k) { return by_words.divide(item(k)).quotient; }, faults);
  const auto word = [&](int k) { return by_words.divide(item(k)).remainder; };
  const auto in_table = [&](int k) {
    return std::int64_t{static_cast<int>(rows.at[k])} * by_words.divisor() + word(k);
  };
#pragma unroll
  for (int k = 0; k < Items && Way == direction::gather; ++k)
    words[k] = rows.at[k] == absent ? fill.at<Word>(word(k)) : from[in_table(k)];
#pragma unroll
  for (int k = 0; k < Items; ++k) {
    if (Way == direction::gather && item.has(k)) to[item(k)] = words[k];
    if (Way == direction::scatter && item.has(k) && rows.at[k] != absent)
      to[in_table(k)] = words[k];
  }
}

template <direction Way, class Word, int Items>
void launch_dense(gpu_call& gpu, const move_call& call) {
  const move_column& column = call.columns.at[0];
  const std::int64_t size = call.entries() * column.words;
  const tiling chosen = gpu.choose_tiling({{Items == 1 ? 256 : 128, Items}});
  gpu.launch(move_dense_kernel<Way, Word, Items>,
             gpu.size_launch(chosen, tiles_for(size, chosen)).config, static_cast<int>(size),
             divider<int>{column.words}, reinterpret_cast<const Word*>(column.from.data),
             reinterpret_cast<Word*>(column.to.data), call.indices, column.fill, gpu.faults());
}

}  // namespace

bool move_dense(gpu_call& gpu, const move_call& call) {
  const move_column& column = call.columns.at[0];
  const std::int64_t size = call.entries() * column.words;
  const bool is_small = size <= 2 * resident_threads(gpu.device());
  const bool has_narrow_rows = call.is_by_word() && column.word <= 4 && size <= INT32_MAX / 2;
  if (call.columns.count != 1 || !column.is_dense() || gpu.policy().tiling() != tiling{} ||
      call.indices.limit > INT32_MAX || call.count.is_set() || !(is_small || has_narrow_rows))
    return false;
  with_direction(call.way, [&](auto way) {
    with_word(column.word, [&](auto word) {
      if constexpr (sizeof word <= 4) {
        if (!is_small) return launch_dense<decltype(way)::value, decltype(word), 8>(gpu, call);
      }
      launch_dense<decltype(way)::value, decltype(word), 1>(gpu, call);
    });
  });
  return true;
}

}  // namespace warpfit::detail
