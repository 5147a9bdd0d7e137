#pragma once

#include <warpfit/indexed/detail/scatter_reduce/call.hpp>
#include <warpfit/parts/write/atomic_merge.cuh>
#include <warpfit/parts/write/held_row.cuh>
#include <warpfit/runtime/dispatch/library_call.cuh>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

/// A thread for each column of each stretch of sorted entries, with one atomic for each index in
/// it. A cluster of stretches that all have one index leaves its totals in `of_stretches` instead,
/// and fold_cluster makes one atomic of them. So no sum is fed by enough atomics to drift.
template <class T, class Tag, class Out>
struct fold_span {
  using reducer = typename stored_scatter_call<T, Tag, Out>::reducer;

  static constexpr int batch = sorted_stretches::batch;

  stored_scatter_call<T, Tag, Out> call;
  sorted_positions sorted;
  bool has_values;  // in place of the positions
  std::int64_t length;
  Out* of_stretches;

  static constexpr int cluster = sorted_stretches::cluster;

  /// The index of all entries of a cluster, or `absent`.
  __device__ std::int64_t only_row(std::int64_t number) const {
    const std::int64_t last = (number + 1) * cluster * length - 1;
    if (last >= call.in.size()) return absent;
    const std::int64_t row = sorted.keys[last];
    return row < call.sink.out.rows && row == sorted.keys[number * cluster * length] ? row : absent;
  }

  __device__ T value_at(std::int64_t key, std::int64_t position, std::int64_t column) const {
    if (call.count.is_set() && key >= call.sink.out.rows) return T{};  // it may lie past the count
    if constexpr (sizeof(T) == sizeof(std::uint32_t)) {
      if (has_values) return detail::from_bits<T>(static_cast<std::uint32_t>(position));
    }
    return call.in.values(position, column);
  }

  __device__ void operator()(std::int64_t thread) const {
    const std::int64_t column = thread % call.in.columns();
    const std::int64_t begin = thread / call.in.columns() * length;
    const std::int64_t end = cuda::std::min<std::int64_t>(begin + length, call.in.size());
    held_row<reducer, Out, 1> held;
    bool has_one_row = true;
    const auto release = [&](std::int64_t row, const pack<Out, 1>& total) {
      has_one_row = false;
      if (row < call.sink.out.rows) call.sink.put(row, column, total);
    };
    const auto add = [&](std::int64_t key, const T& value) {
      held.add(key, {{call.as_output(value)}}, release);
    };
    std::int64_t i = begin;
    for (; i + batch <= end; i += batch) {
      std::int64_t keys[batch];
      std::int64_t positions[batch];
      T values[batch];
      sorted.keys.read_four(keys, i);
      sorted.order.read_four(positions, i);
#pragma unroll
      for (int k = 0; k < batch; ++k) values[k] = value_at(keys[k], positions[k], column);
#pragma unroll
      for (int k = 0; k < batch; ++k) add(keys[k], values[k]);
    }
    for (; i < end; ++i) add(sorted.keys[i], value_at(sorted.keys[i], sorted.order[i], column));
    if (!has_one_row || only_row(thread / call.in.columns() / cluster) == absent)
      return held.flush(release);
    of_stretches[thread] = held.values.at[0];
  }
};

template <class T, class Tag, class Out>
struct fold_cluster {
  using spans_type = fold_span<T, Tag, Out>;
  spans_type stretches;

  __device__ void operator()(std::int64_t thread) const {
    const std::int64_t columns = stretches.call.in.columns();
    const std::int64_t row = stretches.only_row(thread / columns);
    if (row == absent) return;
    const typename spans_type::reducer reducer;
    const Out* totals = stretches.of_stretches + thread / columns * spans_type::cluster * columns +
                        thread % columns;
    pack<Out, 1> total{{totals[0]}};
#pragma unroll 16
    for (int k = 1; k < spans_type::cluster; ++k)
      total.at[0] = reducer.merge(total.at[0], totals[k * columns]);
    stretches.call.sink.put(row, thread % columns, total);
  }
};

template <class T, class Tag, class Out>
void merge_sorted(gpu_call& gpu, const stored_scatter_call<T, Tag, Out>& call,
                  const sorted_stretches& stretches) {
  const fold_span<T, Tag, Out> folded{call, stretches.sorted, stretches.has_values,
                                      stretches.length, static_cast<Out*>(stretches.totals)};
  detail::for_each(gpu, cuda::ceil_div(call.in.size(), stretches.length) * call.in.columns(),
                   folded);
  detail::for_each_bulky(
      gpu, call.in.size() / (sorted_stretches::cluster * stretches.length) * call.in.columns(),
      fold_cluster<T, Tag, Out>{folded});
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
