#include <warpfit/runtime/dispatch/library_call.cuh>

#include "indexed/detail/move/call.hpp"
#include "indexed/detail/move/words.cuh"

namespace warpfit::detail {

// thrust::gather and thrust::scatter check no index, so this is their loop with the check in it.
void move_with_cub(gpu_call& gpu, const move_call& call) {
  for (const move_column& column : call.columns) {
    with_direction(call.way, [&](auto way) {
      with_word(column.word, [&](auto word) {
        with_position_for(call.entries() * column.words, [&](auto size) {
          auto move =
              word_move_of<decltype(way)::value, decltype(word), decltype(size), word_layout::any>(
                  call.indices, column);
          for_each(gpu, size, call.words_of(column), move_one<decltype(move)>{move, gpu.faults()});
        });
      });
    });
  }
}

}  // namespace warpfit::detail
