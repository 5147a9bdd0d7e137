// The routes of gather and scatter: their order, and what each one launches.
#include <algorithm>

#include "indexed/detail/move/call.hpp"

namespace warpfit::detail {
namespace {

/// Sends the fill values that do not fit a word to the device.
void upload_fills(gpu_call& gpu, move_call& call) {
  fill_pattern* patterns[most_columns] = {};
  for (int c = 0; c < call.columns.count; ++c) patterns[c] = &call.columns.at[c].fill;
  upload_patterns(gpu, {patterns, call.columns.count});
}

}  // namespace

window_choice move_call::windows(const thresholds& card) const {
  if (entries() != 0 && !columns.are_dense()) return {};
  const std::int64_t widest = columns.widest_row();
  window_choice choice =
      choose_windows(card, indices, {use_of(way), widest, widest, !columns.are_flat()});
  if (choice.shape && planned_bins != nullptr) choice.shape = planned_bins->shape;
  return choice;
}

// Tables that fit L2 one at a time but not together go column by column: a second read of the
// indices costs less than the misses.
ranking move_call::rank(const thresholds& card) const {
  const window_choice windowed = windows(card);
  const bool is_zip_of_elements = columns.count > 1 && columns.are_flat();
  const bool fit_singly = columns.row_bytes() * indices.limit > card.together_in_l2_bytes &&
                          columns.widest_row() * indices.limit < card.beyond_l2_bytes;
  return ranking{}
      .prefer(routes::sampled, windowed.pays)
      .prefer(routes::by_column, is_zip_of_elements && fit_singly && entries() >= indices.limit / 4)
      .then(routes::direct)
      .then(routes::cub_for)
      .then(routes::by_column, is_zip_of_elements)
      .then(routes::windows, windowed.is_possible)
      .then(routes::sampled, windowed.is_possible);
}

void move_on_gpu(gpu_call& gpu, move_call call) {
  upload_fills(gpu, call);
  if (gpu.takes(routes::cub_for)) return move_with_cub(gpu, call);
  if (gpu.takes(routes::by_column)) {
    for (const move_column& column : call.columns)
      move_directly(gpu, {call.name, call.way, call.indices, {{column}, 1}, nullptr, 0, call.count},
                    {});
    return;
  }
  windowed_call windowed{call.indices, call.count, call.identity, {}, 0, call.planned_bins};
  if (takes_windows(gpu)) windowed.shape = call.windows(gpu.card()).shape;
  if (windowed.shape) windowed.extra_bytes = binned_bytes(call, *windowed.shape);
  const auto [gate, bins, binned] = start_windows(gpu, windowed);
  if (gate) move_directly(gpu, call, *gate);
  if (bins)
    (call.way == direction::gather ? gather_by_window : scatter_by_window)(gpu, call, *bins,
                                                                           binned);
}

void gather_elements(gpu_call& gpu, const void* table, const checked_indices& indices, void* out,
                     int element_bytes, std::uint64_t identity) {
  const region from{"table", access::read, table, indices.limit, 1, 1, 1, element_bytes};
  const region to{"out", access::write, out, indices.size(), 1, 1, 1, element_bytes};
  const move_column column = move_column_of(gpu.operation(), from, to, nullptr);
  move_on_gpu(gpu, {gpu.operation(), direction::gather, indices, {{column}, 1}, nullptr, identity});
}

}  // namespace warpfit::detail
