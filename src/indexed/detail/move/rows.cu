#include "indexed/detail/move/call.hpp"
#include "indexed/detail/move/words.cuh"

namespace warpfit::detail {

void move_rows(gpu_call& gpu, const move_call& call, const window_gate& gate) {
  with_row_words(call, call.columns.at[0], gpu.faults(), [&](const auto& op, auto words) {
    move_words(gpu, op, words, call.words_of(call.columns.at[0]), gate);
  });
}

}  // namespace warpfit::detail
