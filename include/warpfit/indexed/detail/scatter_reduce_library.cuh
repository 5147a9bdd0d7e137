#pragma once

#include <warpfit/indexed/detail/atomic_merge.cuh>
#include <warpfit/indexed/detail/scatter_reduce_call.hpp>
#include <warpfit/indexed/detail/sorted_positions.hpp>
#include <warpfit/runtime/detail/library_call.cuh>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

/// A thread for each column of each chunk of sorted entries, with one atomic for each index in it.
template <class T, class Tag, class Out>
struct fold_sorted_chunk {
  using reducer = typename scatter_reduce_call<T, Tag, Out>::reducer;

  scatter_reduce_call<T, Tag, Out> call;
  sorted_positions sorted;
  std::int64_t chunk;

  __device__ void operator()(std::int64_t thread) const {
    const std::int64_t column = thread % call.in.columns;
    const std::int64_t begin = thread / call.in.columns * chunk;
    const auto release = [&](std::int64_t row, const pack<Out, 1>& total) {
      if (row < call.out.rows) atomic_merge_pack(reducer{}, &call.out(row, column), total);
    };
    held_row<reducer, Out, 1> held;
    for (std::int64_t i = begin; i < lesser(begin + chunk, call.in.rows); ++i) {
      held.add(sorted.keys[i], {{call.as_output(call.in(sorted.order[i], column))}}, release);
    }
    held.flush(release);
  }
};

// Sorting first makes hot keys no slower than others. Chunks grow with the input, so that no sum is
// fed by enough atomics to stall; an atomic for each entry would.
template <class T, class Tag, class Out>
void run_library(gpu_call& gpu, const scatter_reduce_call<T, Tag, Out>& call) {
  if (call.work() == 0) return;
  const sorted_positions sorted = sort_with_cub(gpu, call.indices);
  const std::int64_t chunk = greater(8, call.in.rows >> 18);
  for_each(gpu, divide_up(call.in.rows, chunk) * call.in.columns,
           fold_sorted_chunk<T, Tag, Out>{call, sorted, chunk});
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
