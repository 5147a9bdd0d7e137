#pragma once

#include <warpfit/indexed/detail/scatter_reduce/call.hpp>
#include <warpfit/parts/write/atomic_merge.cuh>
#include <warpfit/parts/write/held_row.cuh>
#include <warpfit/runtime/dispatch/library_call.cuh>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

/// A thread for each column of each chunk of sorted entries, with one atomic for each index in it.
/// A band of chunks that all have one index leaves its totals in `of_chunks` instead, and fold_band
/// makes one atomic of them. So no sum is fed by enough atomics to drift.
template <class T, class Tag, class Out>
struct fold_sorted_chunk {
  using reducer = typename scatter_reduce_call<T, Tag, Out>::reducer;

  static constexpr int batch = sorted_chunks::batch;

  scatter_reduce_call<T, Tag, Out> call;
  sorted_positions sorted;
  bool has_values;  // in place of the positions
  std::int64_t chunk;
  Out* of_chunks;

  static constexpr int band = sorted_chunks::band;

  /// The index of all entries of a band, or `absent`.
  __device__ std::int64_t only_row(std::int64_t number) const {
    const std::int64_t last = (number + 1) * band * chunk - 1;
    if (last >= call.in.rows) return absent;
    const std::int64_t row = sorted.keys[last];
    return row < call.out.rows && row == sorted.keys[number * band * chunk] ? row : absent;
  }

  __device__ T value_at(std::int64_t key, std::int64_t position, std::int64_t column) const {
    if (call.count.is_set() && key >= call.out.rows) return T{};  // it may lie past the count
    if constexpr (sizeof(T) == sizeof(std::uint32_t)) {
      if (has_values) return detail::from_bits<T>(static_cast<std::uint32_t>(position));
    }
    return call.in(position, column);
  }

  __device__ void operator()(std::int64_t thread) const {
    const std::int64_t column = thread % call.in.columns;
    const std::int64_t begin = thread / call.in.columns * chunk;
    const std::int64_t end = lesser(begin + chunk, call.in.rows);
    held_row<reducer, Out, 1> held;
    bool has_one_row = true;
    const auto release = [&](std::int64_t row, const pack<Out, 1>& total) {
      has_one_row = false;
      if (row < call.out.rows) detail::atomic_merge_pack(reducer{}, &call.out(row, column), total);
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
    if (!has_one_row || only_row(thread / call.in.columns / band) == absent)
      return held.flush(release);
    of_chunks[thread] = held.values.at[0];
  }
};

template <class T, class Tag, class Out>
struct fold_band {
  using chunks_type = fold_sorted_chunk<T, Tag, Out>;
  chunks_type chunks;

  __device__ void operator()(std::int64_t thread) const {
    const std::int64_t columns = chunks.call.in.columns;
    const std::int64_t row = chunks.only_row(thread / columns);
    if (row == absent) return;
    const typename chunks_type::reducer reducer;
    const Out* totals =
        chunks.of_chunks + thread / columns * chunks_type::band * columns + thread % columns;
    pack<Out, 1> total{{totals[0]}};
#pragma unroll 16
    for (int k = 1; k < chunks_type::band; ++k)
      total.at[0] = reducer.merge(total.at[0], totals[k * columns]);
    detail::atomic_merge_pack(reducer, &chunks.call.out(row, thread % columns), total);
  }
};

template <class T, class Tag, class Out>
void merge_sorted(gpu_call& gpu, const scatter_reduce_call<T, Tag, Out>& call,
                  const sorted_chunks& chunks) {
  const fold_sorted_chunk<T, Tag, Out> folded{call, chunks.sorted, chunks.has_values, chunks.length,
                                              static_cast<Out*>(chunks.totals)};
  detail::for_each(gpu, divide_up(call.in.rows, chunks.length) * call.in.columns, folded);
  detail::for_each(gpu, call.in.rows / (sorted_chunks::band * chunks.length) * call.in.columns,
                   fold_band<T, Tag, Out>{folded});
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
