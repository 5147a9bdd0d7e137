// scatter_reduce of elements, after they are binned by window.
#pragma once

#include <warpfit/indexed/detail/scatter_reduce/call.hpp>
#include <warpfit/parts/block/block_scan.cuh>
#include <warpfit/parts/windows/l2_walk.cuh>
#include <warpfit/parts/windows/shared_walk.cuh>
#include <warpfit/parts/write/drain.cuh>
#include <warpfit/parts/write/held_row.cuh>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

template <class T, class Tag, class Out>
struct merge_in_l2 {
  using call = stored_scatter_call<T, Tag, Out>;
  using held = held_row<typename call::reducer, Out, 1>;

  const T* values;
  bool is_repeated;  // then there is only one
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
      if (k < batch.count) loaded[k] = values[is_repeated ? 0 : batch.first + k * warp_lanes];
    }
#pragma unroll
    for (int k = 0; k < l2_walk_batch; ++k) {
      if (k < batch.count)
        state.add(batch.window_start + batch.places[k], {{call::as_output(loaded[k])}}, release());
    }
  }

  /// A run on one key becomes one atomic.
  __device__ void finish(held& state) const {
    __syncwarp();
    detail::merge_equal_neighbours<typename call::reducer>(state.row, state.values);
    state.flush(release());
  }
};

/// The window starts at the identity, and what has changed goes to the table in coalesced atomics.
template <class T, class Tag, class Out>
struct merge_in_shared {
  using call = stored_scatter_call<T, Tag, Out>;
  using reducer = typename call::reducer;

  const T* values;
  bool is_repeated;  // then there is only one
  Out* table;

  /// Places are shuffled within each 32, so that a stride of a power of two meets all banks.
  __device__ static Out* total_at(const open_window& window, int place) {
    return static_cast<Out*>(window.memory) + (place ^ ((place >> 5 ^ place >> 10) & 31));
  }

  __device__ void open(const open_window& window) const {
    constexpr int n = pack_items<Out>;
    pack<Out, n> neutral;
#pragma unroll
    for (Out& total : neutral.at) total = detail::neutral_state<reducer>();
    const auto places = static_cast<int>(cuda::round_up(window.rows, warp_lanes));
    for (int place = own_thread() * n; place < places; place += largest_block * n)
      detail::store_aligned(static_cast<Out*>(window.memory) + place, neutral);
  }

  __device__ void operator()(const open_window& window, const shared_batch& batch) const {
    const auto release = [&](int place, const pack<Out, 1>& total) {
      detail::shared_merge(reducer{}, total_at(window, place), total.at[0]);
    };
    T loaded[shared_batch::size] = {};
    if (is_repeated) {
#pragma unroll
      for (T& value : loaded) value = *values;
    } else {
      batch.load(loaded, values);
    }
    // Atomics on one place queue up. So the warp guesses at a hot one, and merges that in
    // registers.
    const int own = batch.count > 0 ? batch.places[0] : -1 - lane_in_warp();
    const unsigned crowded =
        __ballot_sync(all_lanes, __popc(__match_any_sync(all_lanes, own)) >= 4);
    const int hot =
        crowded == 0 ? -1 : __shfl_sync(all_lanes, own, __ffs(static_cast<int>(crowded)) - 1);
    if constexpr (drifts<reducer>) {
      // Drained totals go straight to the table, so a crowd's periods are longer.
      const drain_draw draw{(batch.base + batch.positions[0]) * shared_batch::size,
                            drain_shift + (crowded != 0 ? 1 : 0)};
      const auto drain_at = [&](int place) {
        detail::atomic_merge_pack(reducer{}, table + window.first_row + place,
                                  detail::drain<1>(total_at(window, place)));
      };
      if (batch.count > 0 && draw.k < static_cast<unsigned>(min(batch.count, shared_batch::size))) {
        // The hot place gets one value from the whole warp.
        if (const int place = draw.among(batch.places); place != hot) drain_at(place);
        if (crowded != 0 && lane_in_warp() == 0 && draw.k == 0) drain_at(hot);
      }
    }
    Out of_hot = detail::neutral_state<reducer>();
#pragma unroll
    for (int k = 0; k < shared_batch::size; ++k) {
      if (k >= batch.count) continue;
      if (batch.places[k] == hot) {
        of_hot = reducer{}.merge(of_hot, call::as_output(loaded[k]));
      } else {
        release(batch.places[k], {{call::as_output(loaded[k])}});
      }
    }
    if (crowded == 0) return;
    of_hot = detail::warp_merge(reducer{}, of_hot);
    if (lane_in_warp() == 0) release(hot, {{of_hot}});
  }

  __device__ void close(const open_window& window) const {
    constexpr int batch = looks_first<reducer> ? 8 : 4;  // those wait for the table's reply
#pragma unroll 1
    for (int own = own_thread(); own < window.rows; own += batch * largest_block) {
      const spaced_at<int> row{0, own, largest_block, window.rows};
      pack<Out, 1> totals[batch];
#pragma unroll
      for (int k = 0; k < batch; ++k) totals[k] = {{*total_at(window, row(k))}};
      detail::atomic_merge_each(
          reducer{}, totals,
          [&](int k) { return row.has(k) && detail::has_changed<reducer>(totals[k].at[0]); },
          [&](int k) { return table + window.first_row + own + k * largest_block; }, true);
    }
  }
};

/// `values` have been binned with the indices, unless the call repeats one.
template <class T, class Tag, class Out>
void merge_binned(gpu_call& gpu, const stored_scatter_call<T, Tag, Out>& call,
                  const binned_indices& bins, unsigned* next, const T* values) {
  if (bins.shape.in_shared) {
    detail::walk_shared_windows(
        gpu, bins, next,
        merge_in_shared<T, Tag, Out>{values, call.is_repeated(), call.sink.out.data});
  } else if constexpr (!drifts<typename stored_scatter_call<T, Tag, Out>::reducer>) {
    detail::walk_l2_windows(
        gpu, bins, next, 1,
        merge_in_l2<T, Tag, Out>{values, call.is_repeated(), call.sink.out.data});
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
