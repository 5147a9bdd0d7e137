// The route `one_block` of reduce_by_index and histogram: one launch, with no clearing before it.
#pragma once

#include <warpfit/indexed/detail/scatter_reduce/call.hpp>
#include <warpfit/parts/write/atomic_merge.cuh>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

// A block owns a rectangle of the output, and nobody else writes there. It clears that, looks at
// every index, and merges the values that fall inside. A warp first merges its values of one cell,
// so a total gets too few atomics to drift.
template <class Call>
__global__ void __launch_bounds__(largest_block)
    scatter_owned_kernel(owned_cells owned, const __grid_constant__ Call call, bound_check check,
                         const __grid_constant__ fault_reporter faults) {
  using reducer = typename Call::reducer;
  using Out = typename Call::result;
  constexpr int batch = 4;
  await_earlier_kernel();
  if (blockIdx.y == 0) check(faults);
  const auto threads = static_cast<int>(blockDim.x);
  const int width = owned.by_width.divisor();
  const std::int64_t first_row = std::int64_t{owned.rows} * blockIdx.x;
  const std::int64_t first_column = std::int64_t{width} * blockIdx.y;
  const auto rows = static_cast<int>(within(call.sink.out.rows - first_row, 0, owned.rows));
  const auto columns = static_cast<int>(within(call.sink.out.columns - first_column, 0, width));
  const auto cell_at = [&](int cell) {
    const auto [row, column] = owned.by_width.divide(cell);
    return &call.sink.out(first_row + row, first_column + column);
  };
  for (int cell = own_thread(); cell < rows * width; cell += threads) {
    if (owned.by_width.divide(cell).remainder < columns) *cell_at(cell) = call.empty;
  }
  const int size = static_cast<int>(call.count.cut(call.in.size())) * width;
  __syncthreads();

#pragma unroll 1
  for (int done = warp_in_block() * warp_lanes; done < size; done += batch * threads) {
    const auto item = [&](int k) {
      return owned.by_width.divide(min(done + k * threads + lane_in_warp(), size - 1));
    };
    const auto found =
        detail::load<batch>(call.indices, [&](int k) { return item(k).quotient; }, faults);
    int cells[batch];  // -1 if it is not the block's
    typename Call::value loaded[batch] = {};
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      const auto [entry, column] = item(k);
      const auto row = static_cast<std::uint64_t>(found.at[k] - first_row);
      const bool is_own = done + k * threads + lane_in_warp() < size &&
                          row < static_cast<unsigned>(rows) && column < columns;
      cells[k] = is_own ? static_cast<int>(row) * width + column : -1;
      if (is_own) loaded[k] = call.in.values(entry, first_column + column);
    }
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      const int cell = cells[k];
      const unsigned sending = __ballot_sync(all_lanes, cell >= 0);
      if (cell < 0) continue;
      const Out value = call.as_output(loaded[k]);
      const unsigned peers = __match_any_sync(sending, cell);
      Out total = value;
#pragma unroll 1
      for (unsigned rest = peers & (peers - 1); __any_sync(sending, rest != 0) != 0;
           rest &= rest - 1) {
        const Out other = __shfl_sync(
            sending, value, rest != 0 ? __ffs(static_cast<int>(rest)) - 1 : lane_in_warp());
        if (rest != 0) total = reducer{}.merge(total, other);
      }
      if (lane_in_warp() == __ffs(static_cast<int>(peers)) - 1)
        detail::global_merge(reducer{}, cell_at(cell), total);
    }
  }
}

template <class Call>
void scatter_into_owned_cells(gpu_call& gpu, const Call& call) {
  const owned_cells owned = call.cells_to_own(gpu.card()).value();
  const std::int64_t width = owned.by_width.divisor();
  const std::int64_t threads = within(
      cuda::round_up(std::max<std::int64_t>(call.in.size(), owned.rows / 4) * width, warp_lanes),
      warp_lanes, largest_block);
  const grid_dims grid{cuda::ceil_div(call.sink.out.rows, owned.rows),
                       cuda::ceil_div(call.in.columns(), width)};
  gpu.overlapping_if_short(call.work())
      .launch(scatter_owned_kernel<Call>, gpu.as_main({grid, block_dims{threads}}), owned, call,
              gpu.carry_check(), gpu.faults());
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
