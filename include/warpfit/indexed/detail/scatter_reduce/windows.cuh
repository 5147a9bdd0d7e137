// scatter_reduce of elements, after they are binned by window.
#pragma once

#include <warpfit/indexed/detail/scatter_reduce/call.hpp>
#include <warpfit/parts/reducers/atomic_merge.cuh>
#include <warpfit/parts/reducers/held_row.cuh>
#include <warpfit/parts/windows/l2_walk.cuh>
#include <warpfit/parts/windows/shared_walk.cuh>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

template <class T, class Tag, class Out>
struct merge_in_l2 {
  using call = scatter_reduce_call<T, Tag, Out>;
  using held = held_row<typename call::reducer, Out, 1>;

  const T* values;
  Out* table;

  __device__ auto release() const {
    return [to = table](std::int64_t row, const pack<Out, 1>& total) {
      detail::atomic_merge_pack(typename call::reducer{}, to + row, total);
    };
  }

  __device__ held start() const { return {}; }
  __device__ void operator()(held& state, const l2_batch& batch) const {
    T loaded[l2_walk_batch] = {};
#pragma unroll
    for (int k = 0; k < l2_walk_batch; ++k) {
      if (k < batch.count) loaded[k] = values[batch.first + k * warp_lanes];
    }
#pragma unroll
    for (int k = 0; k < l2_walk_batch; ++k) {
      if (k < batch.count)
        state.add(batch.window_start + batch.places[k], {{call::as_output(loaded[k])}}, release());
    }
  }
  __device__ void finish(const held& state) const { state.flush(release()); }
};

/// The window starts at the identity, and what has changed goes to the table in coalesced atomics.
template <class T, class Tag, class Out>
struct merge_in_shared {
  using call = scatter_reduce_call<T, Tag, Out>;
  using reducer = typename call::reducer;

  const T* values;
  Out* table;

  __device__ void open(const open_window& window) const {
    for (int row = static_cast<int>(threadIdx.x); row < window.rows; row += largest_block)
      static_cast<Out*>(window.memory)[row] = reducer{}.identity();
  }

  __device__ void operator()(const open_window& window, const shared_batch& batch) const {
    const auto release = [&](std::int64_t place, const pack<Out, 1>& total) {
      detail::shared_merge(reducer{}, static_cast<Out*>(window.memory) + place, total.at[0]);
    };
    T loaded[shared_batch::size] = {};
    batch.load(loaded, values);
    held_row<reducer, Out, 1> held;
#pragma unroll
    for (int k = 0; k < shared_batch::size; ++k) {
      if (k < batch.count) held.add(batch.places[k], {{call::as_output(loaded[k])}}, release);
    }
    held.flush(release);
  }

  __device__ void close(const open_window& window) const {
#pragma unroll 4
    for (int row = static_cast<int>(threadIdx.x); row < window.rows; row += largest_block) {
      const pack<Out, 1> total{{static_cast<const Out*>(window.memory)[row]}};
      if (!(total.at[0] == reducer{}.identity()))
        detail::atomic_merge_pack(reducer{}, table + window.first_row + row, total);
    }
  }
};

template <class T, class Tag, class Out>
binned_indices scatter_reduce_by_window(gpu_call& gpu, const scatter_reduce_call<T, Tag, Out>& call,
                                        const window_shape& shape) {
  const auto [memory, values] =
      gpu.scratch(room_for_bins(shape), room_for<T>{shape.padded_entries()});
  const binned_indices bins = for_route(gpu, bins_in(memory, shape));
  const binned_column column{reinterpret_cast<const std::byte*>(call.in.data),
                             reinterpret_cast<std::byte*>(values),
                             sizeof(T),
                             {}};
  bin_by_window(gpu, call.indices, bins, {{column}, 1});
  unsigned* next = bins.counters->walk;
  if (shape.in_shared) {
    detail::walk_shared_windows(gpu, bins, next,
                                merge_in_shared<T, Tag, Out>{values, call.out.data});
  } else {
    detail::walk_l2_windows(gpu, bins, next, 1, merge_in_l2<T, Tag, Out>{values, call.out.data});
  }
  return bins;
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
