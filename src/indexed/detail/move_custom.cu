#include "indexed/detail/move_call.hpp"
#include "indexed/detail/move_words.cuh"

namespace warpfit::detail {
namespace {

std::optional<window_shape> windows_for(const gpu_call& gpu, const move_call& call) {
  std::int64_t widest = 0;
  for (int c = 0; c < call.columns.count; ++c) {
    if (!call.columns.at[c].is_flat()) return std::nullopt;
    widest = greater(widest, call.columns.at[c].word);
  }
  // The columns go through their windows one after another.
  const auto shape = shape_windows(gpu.device(), call.indices, widest, widest);
  const bool uses_plan = shape && call.planned_bins != nullptr &&
                         call.planned_bins->shape.tile_size <= shape->tile_size;
  return uses_plan ? call.planned_bins->shape : shape;
}

/// Tables that fit L2 one at a time but not together go one at a time: a second read of the indices
/// costs less than the misses.
void move_directly(gpu_call& gpu, const move_call& call) {
  std::int64_t total = 0;
  std::int64_t largest = 0;
  for (int c = 0; c < call.columns.count; ++c) {
    if (!call.columns.at[c].is_flat()) return move_elements(gpu, call, {});
    total += call.columns.at[c].word * call.indices.limit;
    largest = greater(largest, call.columns.at[c].word * call.indices.limit);
  }
  const std::int64_t l2 = gpu.device().l2_cache.value();
  if (total <= l2 / 2 || largest > l2 + l2 / 4 || call.entries() < call.indices.limit / 4)
    return move_elements(gpu, call, {});
  for (int c = 0; c < call.columns.count; ++c) {
    move_elements(gpu, {call.name, call.way, call.indices, {{call.columns.at[c]}, 1}, nullptr}, {});
  }
}

}  // namespace

void run_custom(gpu_call& gpu, const move_call& given) {
  const move_call call = with_patterns_uploaded(gpu, given);
  if (call.is_by_word()) {
    return with_row_words(call, call.columns.at[0], gpu.faults(),
                          [&](const auto& op, auto words) { move_words(gpu, op, words); });
  }
  windowed_or_direct(
      gpu, windows_for(gpu, call),
      [&](const window_shape& shape) {
        (call.way == direction::gather ? gather_by_window : scatter_by_window)(gpu, call, shape);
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
