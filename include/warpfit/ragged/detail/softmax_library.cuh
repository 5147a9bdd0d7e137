// A softmax through CUB: a reduction of each segment, and then a search for each cell's segment.
#pragma once

#include <warpfit/ragged/detail/softmax_call.hpp>
#include <warpfit/reduce/detail/segments/library.cuh>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

/// The logarithm would lose the digits of the sum beside a large maximum.
template <class Number>
struct unfinished_log_sum_exp : log_sum_exp_reducer<Number> {
  using state = typename log_sum_exp_reducer<Number>::state;

  __device__ state finish(const state& all) const { return all; }
};

template <class Call>
struct normalise_cell {
  Call call;
  divider<std::int64_t> by_columns;
  const state_t<typename Call::reducer>* states;

  __device__ void operator()(std::int64_t cell) const {
    const segment_offsets offsets = call.offsets.cut();
    const auto [row, column] = by_columns.divide(cell);
    const std::int64_t segment = offsets.segment_at(row);
    if (row < offsets[0] || row >= offsets.limit || segment == offsets.count) return;
    const softmax_of<typename Call::number> share{states[segment * call.out.columns + column]};
    call.out(row, column) = detail::convert<typename decltype(call.out)::value_type>(
        share(call.in.values(row, column)));
  }
};

template <class Reader, class Out>
void softmax_with_cub(gpu_call& gpu, const softmax_call<Reader, Out>& call) {
  using reducer = unfinished_log_sum_exp<typename softmax_call<Reader, Out>::number>;
  using state = typename reducer::state;
  const std::int64_t segments = call.offsets.count;
  const std::int64_t columns = call.out.columns;
  const auto [states] = gpu.scratch(room_for<state>{checked_product(call.name, segments, columns)});
  detail::fold_columns(gpu,
                       segments_call{call.name, call.in, call.offsets, reducer{},
                                     memory_sink<state>{{states, segments, columns, columns, 1}}});
  detail::for_each(
      gpu, call.work(),
      normalise_cell<softmax_call<Reader, Out>>{call, divider<std::int64_t>{columns}, states});
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
