// The direct gather and scatter of rows, where either side is column-major.
#include <warpfit/runtime/dispatch/each_item.cuh>
#include <warpfit/runtime/tuning/fitted.hpp>

#include "indexed/detail/move/call.hpp"
#include "parts/write/across_layouts.hpp"

namespace warpfit::detail {
namespace {

/// Of several entries with one index, any may win.
struct claim_row {
  checked_indices indices;
  std::int32_t* winners;
  fault_reporter faults;

  __device__ void operator()(std::int64_t entry) const {
    const std::int64_t row = indices.at(entry, faults);
    if (row != absent) winners[row] = static_cast<std::int32_t>(entry);
  }
};

/// A scatter into a column-major output would write each value to a sector of its own. So where
/// there are enough entries, only their numbers are scattered, and each row of the output then
/// gathers its winner. False, with nothing done, where that does not pay.
bool scatter_by_winners(gpu_call& gpu, const move_call& call) {
  using fit = fitted::layouts;
  const move_column& column = call.columns.at[0];
  const std::int64_t rows = call.indices.limit;
  if (!column.to.is_column_major() || column.words < fit::least_copied_columns ||
      call.entries() * column.words < fit::least_values_read || call.entries() > INT32_MAX ||
      rows > fit::most_rows_for_a_winner * call.entries() || call.count.is_set())
    return false;
  std::int32_t* winners = nullptr;
  try {
    winners = std::get<0>(gpu.scratch(room_for<std::int32_t>{rows}));
  } catch (const scratch_exhausted&) {
    return false;
  }
  gpu.check(cudaMemsetAsync(winners, 0xff, sizeof *winners * rows, gpu.stream()),
            "cudaMemsetAsync");
  for_each_item(gpu, call.entries(), claim_row{call.indices, winners, gpu.faults()});
  move_across_layouts(gpu, {column,
                            rows,
                            {},
                            layout_move::indexed::source,
                            {erase_integers(winners, rows), call.entries(), bounds_mode::skip}});
  return true;
}

}  // namespace

void move_column_major(gpu_call& gpu, const move_call& call) {
  using indexed = layout_move::indexed;
  const bool gathers = call.way == direction::gather;
  if (!gathers && scatter_by_winners(gpu, call)) return;
  move_across_layouts(gpu, {call.columns.at[0], call.entries(), call.count,
                            gathers ? indexed::source : indexed::target, call.indices, gathers});
}

}  // namespace warpfit::detail
