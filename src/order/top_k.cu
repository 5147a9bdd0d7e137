// The routes of top_k. Beside `teams` and `direct`, there is a sort of each segment, of which the
// first k are taken. That serves a large k, very short segments, and the library path.
#include <algorithm>
#include <vector>

#include <warpfit/parts/balance/host_offsets.hpp>
#include <warpfit/parts/write/each_cell.hpp>

#include "order/rows.hpp"
#include "order/top_k/call.hpp"

namespace warpfit::detail {

ranking top_k_call::rank(const thresholds& card) const {
  const bool can_select = teams_can_select(*this, card);
  const bool are_short =
      mean_length() < fitted::order::sorted_below && offsets.count > card.multiprocessors * 64;
  const bool fits_a_warp = can_select_directly(*this);
  const bool takes_few_rounds =
      out.k() <= fitted::order::most_rounds && (!are_short || 2 * out.k() <= mean_length());
  return ranking{}
      .prefer(routes::direct, fits_a_warp && takes_few_rounds)
      .prefer(routes::sorted, are_short)
      .then(routes::teams, can_select)
      .then(routes::direct, fits_a_warp)
      .then(routes::sorted)
      .then(routes::cub_sort);
}

namespace {

struct take_first_k {
  segment_offsets offsets;
  coded_keys<std::uint64_t> sorted;
  integer_array order;
  best_rows out;

  __device__ void operator()(std::int64_t segment, std::int64_t rank,
                             const fault_reporter& faults) const {
    const auto [begin, end] = offsets.cut().checked_ends(segment, faults);
    const std::int64_t position = rank < end - begin ? order[begin + rank] - begin : -1;
    out.store(segment, rank, position, sorted, begin + rank - position);
  }
};

/// The keys of a matrix, in dense rows.
const void* dense_keys(gpu_call& gpu, const top_k_call& call, const region& layout) {
  return copy_to_scratch(gpu, layout,
                         segment_offsets::whole(layout.rows, call.offsets.late_segments))
      .data;
}

void select_by_sorting(gpu_call& gpu, const top_k_call& call) {
  const std::int64_t size = call.work();
  const int width = width_for(size);
  const auto [sorted, order] =
      gpu.scratch(room_for<std::byte>{size * call.keys.bytes}, room_for<std::byte>{size * width});
  gpu.keep_scratch();
  key_column keys = call.keys;
  keys.out = sorted;
  const carried_array positions{{}, writes("positions", integer_array{order, size, width})};
  run_aside(gpu.policy(), [&](gpu_policy side) {
    sort_erased(gpu.takes(routes::cub_sort) ? side.library() : side,
                {call.name, {&keys, 1}, {&positions, 1}, call.offsets, call.is_descending});
  });
  keys.keys = sorted;
  for_each_cell(gpu, {call.offsets.count, call.out.k(), call.offsets.late_segments},
                take_first_k{call.offsets, {keys, false}, {order, size, width}, call.out});
}

struct laid_out_top_k : top_k_call {
  region layout;

  bool has_dense_keys() const {
    return has_contiguous_rows(layout) && (layout.rows <= 1 || layout.row_stride == layout.columns);
  }
};

laid_out_top_k call_for(const top_k_request& request) {
  return {{request.name,
           request.keys,
           request.is_descending,
           request.offsets,
           0,
           {request.best, request.positions}},
          request.layout};
}

}  // namespace

template <>
struct runner<laid_out_top_k> {
  static void on_host(host_call& host, const laid_out_top_k& call) {
    const segment_offsets offsets = call.offsets.cut();
    check_offsets_on_host(host, offsets);
    const coded_keys<std::uint64_t> keys{call.keys, call.is_descending};
    const bool is_dense = call.has_dense_keys();
    const std::int64_t step = is_dense ? 1 : call.layout.column_stride;
    const std::int64_t grain = host_grain / (call.mean_length() + call.out.k() + 1) + 1;
    for_each_range(offsets.count, grain, [&](std::int64_t first, std::int64_t last) {
      if (first == last) return;
      std::vector<std::pair<std::uint64_t, std::int64_t>> pairs;
      for_each_segment(
          offsets, first, last, [&](std::int64_t row, std::int64_t begin, std::int64_t end) {
            const std::int64_t start = is_dense ? begin : row * call.layout.row_stride;
            pairs.clear();
            for (std::int64_t i = 0; i < end - begin; ++i)
              pairs.emplace_back(keys[start + i * step], i);
            const std::int64_t found = std::min(call.out.k(), end - begin);
            std::partial_sort(pairs.begin(), pairs.begin() + found, pairs.end());
            for (std::int64_t rank = 0; rank < call.out.k(); ++rank) {
              const std::int64_t position = rank < found ? pairs.data()[rank].second : -1;
              call.out.store(row, rank, position, keys, start + position * (step - 1));
            }
          });
    });
  }

  static void on_gpu(gpu_call& gpu, laid_out_top_k call) {
    if (call.offsets.count == 0 || call.out.k() == 0) return check_offsets(gpu, call.offsets);
    const bool selects = gpu.takes(routes::teams) || gpu.takes(routes::direct);
    if (!call.has_dense_keys() && selects && has_contiguous_rows(call.layout)) {
      call.gap = call.layout.row_stride - call.layout.columns;
    } else if (!call.has_dense_keys()) {
      call.keys.keys = dense_keys(gpu, call, call.layout);
    }
    if (gpu.takes(routes::direct)) return select_directly(gpu, call);
    (selects ? select_in_teams : select_by_sorting)(gpu, call);
  }
};

void top_k_erased(gpu_policy policy, const top_k_request& request) {
  dispatch(policy, call_for(request));
}

void top_k_erased(host_policy policy, const top_k_request& request) {
  dispatch(policy, call_for(request));
}

}  // namespace warpfit::detail
