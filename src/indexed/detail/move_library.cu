#include <warpfit/runtime/detail/library_call.cuh>

#include "indexed/detail/move_call.hpp"
#include "indexed/detail/move_words.cuh"

namespace warpfit::detail {

// thrust::gather and thrust::scatter check no index, so this is their loop with the check in it.
void run_library(gpu_call& gpu, const move_call& given) {
  if (given.entries() == 0) return;
  const move_call call = with_patterns_uploaded(gpu, given);
  if (call.columns.count == 1) {
    with_row_words(call, gpu.faults(), [&](const auto& op, std::int64_t words) {
      for_each(gpu, words, one_word<std::decay_t<decltype(op)>>{op});
    });
  } else {
    with_direction(call.way, [&](auto way) {
      for_each(gpu, call.entries(), move_entry<decltype(way)::value>{call.indices, call.columns, gpu.faults()});
    });
  }
}

}  // namespace warpfit::detail
