#include <warpfit/runtime/dispatch/library_call.cuh>

#include "indexed/detail/move/call.hpp"
#include "indexed/detail/move/words.cuh"

namespace warpfit::detail {

// thrust::gather and thrust::scatter check no index, so this is their loop with the check in it.
void move_with_cub(gpu_call& gpu, const move_call& call) {
  for (int c = 0; c < call.columns.count; ++c) {
    with_row_words(call, call.columns.at[c], gpu.faults(), [&](const auto& op, auto words) {
      for_each(gpu, words, call.words_of(call.columns.at[c]),
               one_word<std::decay_t<decltype(op)>>{op});
    });
  }
}

}  // namespace warpfit::detail
