#include "indexed/detail/move/call.hpp"
#include "indexed/detail/move/words.cuh"

namespace warpfit::detail {
namespace {

std::optional<window_shape> windows_for(const gpu_call& gpu, const move_call& call) {
  if (!call.columns.are_dense()) return std::nullopt;
  const std::int64_t widest = call.columns.widest_row();
  const auto shape = shape_windows(gpu.device(), call.indices,
                                   {use_of(call.way), widest, widest, !call.columns.are_flat()});
  return shape && call.planned_bins != nullptr ? call.planned_bins->shape : shape;
}

void move_behind(gpu_call& gpu, const move_call& call, const window_gate& gate) {
  if (!call.is_by_word()) return move_elements(gpu, call, gate);
  with_row_words(call, call.columns.at[0], gpu.faults(),
                 [&](const auto& op, auto words) { move_words(gpu, op, words, gate); });
}

/// Tables that fit L2 one at a time but not together go one at a time: a second read of the indices
/// costs less than the misses.
void move_directly(gpu_call& gpu, const move_call& call) {
  if (!call.columns.are_flat()) return move_behind(gpu, call, {});
  const std::int64_t rows = call.indices.limit;
  if (call.columns.row_bytes() * rows <= gpu.device().l2_cache.value() / 2 ||
      is_beyond_l2(gpu.device(), call.columns.widest_row() * rows) || call.entries() < rows / 4)
    return move_elements(gpu, call, {});
  for (const move_column& column : call.columns)
    move_elements(gpu, {call.name, call.way, call.indices, {{column}, 1}, nullptr}, {});
}

}  // namespace

void run_custom(gpu_call& gpu, const move_call& given) {
  const move_call call = with_patterns_uploaded(gpu, given);
  windowed_or_direct(
      gpu, windows_for(gpu, call),
      [&](const window_shape& shape) {
        const auto by_window = call.way == direction::gather ? gather_by_window : scatter_by_window;
        move_behind(gpu, call, by_window(gpu, call, shape));
      },
      [&] { move_directly(gpu, call); });
}

void gather_elements(gpu_call& gpu, const void* table, const checked_indices& indices, void* out,
                     int element_bytes) {
  const region from{"table", access::read, table, indices.limit, 1, 1, 1, element_bytes};
  const region to{"out", access::write, out, indices.values.size, 1, 1, 1, element_bytes};
  const move_column column = move_column_of(gpu.operation(), from, to, nullptr);
  run_custom(gpu, move_call{gpu.operation(), direction::gather, indices, {{column}, 1}, nullptr});
}

}  // namespace warpfit::detail
