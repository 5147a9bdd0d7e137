#include <warpfit/indexed/detail/scatter_reduce/drain_list.hpp>

#include <warpfit/indexed/detail/scatter_reduce/short_call.cuh>
#include <warpfit/indexed/detail/scatter_reduce/steps.cuh>

namespace warpfit::detail {
namespace {

constexpr int put_back_threads = 512;
constexpr int put_back_items = 2;
constexpr int put_back_tile = put_back_threads * put_back_items;

// A block takes a tile of the list's totals, and merges those of one cell into one atomic.
__global__ void __launch_bounds__(put_back_threads)
    put_back_kernel(const __grid_constant__ scatter_layout layout, std::int64_t entries,
                    const __grid_constant__ late_count count, strided<float> out,
                    divider<std::int64_t> by_columns, const unsigned* has_windows) {
  using reducer = sum_reducer<float>;
  await_earlier_kernel();
  if (has_windows != nullptr && *has_windows != 0) return;
  const drain_list& list = layout.list;
  const std::int64_t positions = layout.position_of(layout.steps_within(count.cut(entries)), 0);

  // The last period may end before the value that would drain.
  const std::int64_t whole = positions >> list.period_shift;
  const bool has_last = draining_place(static_cast<unsigned>(whole), list.period_shift) <
                        positions - (whole << list.period_shift);
  const std::int64_t size = (whole + (has_last ? 1 : 0)) * out.columns;

  for (std::int64_t first = std::int64_t{blockIdx.x} * put_back_tile; first < size;
       first += std::int64_t{gridDim.x} * put_back_tile) {
    std::int64_t cells[put_back_items];
    pack<float, 1> totals[put_back_items] = {};
#pragma unroll
    for (int k = 0; k < put_back_items; ++k) {
      const std::int64_t at = first + k * put_back_threads + threadIdx.x;
      const auto [slot, column] = by_columns.divide(at);
      const std::int64_t row = at < size ? list.rows.values()[slot] : absent;
      cells[k] = row == absent ? absent : row * out.columns + column;
      if (at < size) totals[k] = {{list.totals[at]}};
    }
    merge_across_warp<reducer>(cells, totals);
    send_merged<reducer>(cells, totals, true, [&] {
#pragma unroll
      for (int k = 0; k < put_back_items; ++k) {
        if (cells[k] == absent) continue;
        const auto [row, column] = by_columns.divide(cells[k]);
        atomic_merge_pack(reducer{}, &out(row, column), totals[k]);
      }
    });
    __syncthreads();
  }
}

}  // namespace

drain_list take_drain_list(gpu_call& gpu, std::int64_t entries, std::int64_t width,
                           std::int64_t table_rows) {
  constexpr int most_parts = 8;
  const int row_bytes = width_for(table_rows);
  // For the last step of each block, which has positions beyond its entries.
  const std::int64_t spare = 2 + 48 * gpu.device().multiprocessors / width;
  for (int parts = 1;; parts = std::min(parts + 2, most_parts)) {
    const std::int64_t slots = cuda::ceil_div(entries, parts << drain_shift) + spare;
    try {
      const auto [rows, totals] =
          gpu.scratch(room_for<std::byte>{slots * row_bytes}, room_for<float>{slots * width});
      // Twice the rounds with half the period have the same mean error, and fewer outliers.
      return {{rows, slots, row_bytes}, totals, parts == 1 ? drain_shift : drain_shift - 1};
    } catch (const scratch_exhausted&) {
      if (parts == most_parts) throw;
    }
  }
}

void put_back(gpu_call& gpu, const scatter_layout& layout, std::int64_t entries,
              const late_count& count, const strided<float>& out, const window_gate& gate) {
  const std::int64_t slots =
      cuda::ceil_div(layout.position_of(layout.steps, 0), 1 << layout.period_shift);
  const std::int64_t blocks =
      cuda::std::min<std::int64_t>(cuda::ceil_div(slots * out.columns, put_back_tile),
                                   few_waves(gpu.device(), put_back_threads));
  const launch_config config{grid_dims{blocks}, block_dims{put_back_threads},
                             bytes_to_merge<std::int64_t, float>(put_back_tile, 1)};
  gpu.overlapping().launch(put_back_kernel, config, layout, entries, count, out,
                           divider<std::int64_t>{out.columns}, gate.verdict);
}

}  // namespace warpfit::detail
