// How the threads of the direct scatter_reduce get their entries.
#pragma once

#include <warpfit/core/cache_hints.cuh>
#include <warpfit/indexed/detail/scatter_reduce/cache_layout.hpp>
#include <warpfit/indexed/detail/scatter_reduce/call.hpp>
#include <warpfit/indexed/detail/scatter_reduce/drain_list.hpp>
#include <warpfit/parts/write/drain.cuh>
#include <warpfit/parts/write/held_row.cuh>

namespace warpfit::detail {

/// Multiprocessors differ by a tenth in their way to L2, and a block with a crowded cache by more.
/// So steps are not shared out beforehand. The warps with one place in their blocks draw them from
/// one counter, which needs no barrier, and keeps all blocks near each other in the input.
class step_counters {
 public:
  step_counters(gpu_call& gpu, int warps, std::int64_t strips)
      : pitch_{cuda::std::max<std::int64_t>(strips, 64)},
        counters_{
            reinterpret_cast<unsigned*>(gpu.zeroed_words(cuda::ceil_div(warps * pitch_, 2)))} {}

  /// A warp's first step has its block's number, and it calls this once in each of its steps. So
  /// the last call of all leaves the counter at 0. The result is valid in the first lane.
  __device__ unsigned draw(std::int64_t strip, unsigned steps) const {
    if (steps <= gridDim.x || lane_in_warp() != 0) return steps;
    return gridDim.x + atomicInc(counters_ + warp_in_block() * pitch_ + strip, steps - 1);
  }

 private:
  std::int64_t pitch_;  // puts the counters in different slices of L2
  unsigned* counters_;
};

/// A thread has N columns, and a step is a few entries for each team of a block.
struct scatter_layout {
  int lanes;
  int teams;
  divider<int> by_lanes;
  int items;           // of each team, in one step
  int team_step;       // from one team's first entry to the next team's
  int item_step;       // between a team's entries
  std::int64_t begin;  // the first entry of this launch's round
  unsigned steps;      // of the round, if no count cuts it
  divider<std::int64_t> by_step;
  int stretch;       // the steps of a block between two flushes of the cache, which bound its sums
  int sample_shift;  // a stretch has 2^sample_shift samples
  bool always_caches;
  bool keeps_step;  // a block's warps wait for each other while they send elements
  cache_layout cache;
  drain_list list;
  int period_shift;
  int padded_items;            // `items`, rounded up to a power of two
  std::int64_t short_entries;  // a count of up to so many is the short kernel's

  WARPFIT_HOST_DEVICE int step() const { return teams * items; }

  /// The round's steps, if the call has so many entries.
  __device__ unsigned steps_within(std::int64_t entries) const {
    if (entries <= short_entries) return 0;
    return static_cast<unsigned>(cuda::std::min<std::int64_t>(
        by_step.divide(cuda::std::max<std::int64_t>(entries - begin, 0) + step() - 1).quotient,
        steps));
  }

  /// For drain_draw. A team's entries of one step have `padded_items` positions in a row.
  WARPFIT_HOST_DEVICE std::int64_t position_of(unsigned step, int team) const {
    return std::int64_t{step} * (teams * padded_items) + team * padded_items;
  }

  /// A team's part of the step that has `count` entries from `begin` on. Warps run at different
  /// times, so each takes its elements in one piece, lest two fetch the same sector of the output.
  template <bool Elements>
  __device__ spaced_at<std::int64_t> entries_of(int team, std::int64_t begin, int count) const {
    if (!Elements) return {begin, team * team_step, item_step, count};
    const int first = (team & -warp_lanes) * items;
    return {begin, first + lane_in_warp(), warp_lanes, min(count, first + warp_lanes * items)};
  }
};

/// One thread's entries of one step. `Elements` says that both sides are plain arrays, of which the
/// output has fewer than 2^31.
template <int N, bool Elements, class Call>
struct scatter_batch {
  using T = typename Call::value;
  using Out = typename Call::result;
  using reducer = typename Call::reducer;
  static constexpr int size = N == 1 && sizeof(Out) <= 4 ? 8 : 4;

  std::conditional_t<Elements, int, std::int64_t> rows[size];
  pack<Out, N> values[size];

  /// The step has `count` entries from `begin` on. Those that the thread lacks become absent.
  __device__ __forceinline__ void load(const Call& call, const scatter_layout& layout,
                                       std::int64_t begin, int count, int team, std::int64_t column,
                                       const fault_reporter& faults) {
    const auto where = layout.template entries_of<Elements>(team, begin, count);
    if constexpr (!Call::has_views) {
      // One form for both would cost the usual call a sixth.
      const bool skips = call.indices.mode == bounds_mode::skip && call.indices.limit <= INT32_MAX;
      if (call.indices.values.width == sizeof(int) &&
          (skips ? load_usual<true>(call, where, layout.items, column)
                 : load_usual<false>(call, where, layout.items, column)))
        return;
    }
    const auto raw = call.indices.template start<size>(where, faults);
    pack<T, N> loaded[size];
    if constexpr (Call::has_views) {
      detail::read_packs(loaded, call.in, where, [&](int /*k*/) { return column; }, faults);
    } else {
#pragma unroll
      for (int k = 0; k < size; ++k)
        loaded[k] = detail::load_once<N>(&call.in.values(where(k), column));
    }
    const auto checked = call.indices.template finish<size>(raw, where, faults);
#pragma unroll
    for (int k = 0; k < size; ++k) {
      rows[k] = static_cast<std::decay_t<decltype(rows[0])>>(
          where.has(k) && k < layout.items ? checked.at[k] : absent);
#pragma unroll
      for (int i = 0; i < N; ++i) values[k].at[i] = call.as_output(loaded[k].at[i]);
    }
  }

  /// The same for indices of 32 bits. False if one is out of range, unless it is to be skipped.
  template <bool Skips>
  __device__ __forceinline__ bool load_usual(const Call& call, const spaced_at<std::int64_t>& where,
                                             int items, std::int64_t column) {
    const std::int64_t first = where.base + where.own;
    const int* indices = detail::pinned(call.indices.values.template as<int>() + first);
    const T* in = detail::pinned(&call.in.values(first, column));
    const int element_step =
        where.step * static_cast<int>(call.in.values.row_stride);  // 0 if repeated
    const auto exists = [&](int k) { return where.has(k) && (Elements || k < items); };
    pack<T, N> loaded[size] = {};
#pragma unroll
    for (int k = 0; k < size; ++k) {
      rows[k] = !exists(k) ? absent
                : Elements ? __ldcs(indices + k * where.step)
                           : __ldg(indices + k * where.step);
      if (exists(k))
        loaded[k] = detail::load_once<N>(
            Elements ? in + k * element_step : in + k * where.step * call.in.values.row_stride);
    }
    const auto limit =
        static_cast<unsigned>(cuda::std::min<std::int64_t>(call.indices.limit, INT32_MAX));
    bool are_in_range = true;
#pragma unroll
    for (int k = 0; k < size; ++k) {
      const bool is_valid = static_cast<unsigned>(rows[k]) < limit;
      are_in_range &= !exists(k) | is_valid;
      if (Skips && !is_valid) rows[k] = absent;
#pragma unroll
      for (int i = 0; i < N; ++i) values[k].at[i] = call.as_output(loaded[k].at[i]);
    }
    return are_in_range || Skips;
  }

  /// Merges the entries that follow each other on one row: within the thread, then across the warp.
  __device__ __forceinline__ void merge_neighbours(int items) {
#pragma unroll
    for (int k = size - 1; k > 0; --k) {
      if (rows[k] != rows[k - 1]) continue;
#pragma unroll
      for (int i = 0; i < N; ++i)
        values[k - 1].at[i] = reducer{}.merge(values[k - 1].at[i], values[k].at[i]);
      rows[k] = absent;
    }
    if constexpr (Elements) detail::merge_across_warp<reducer>(rows, values, items);
  }

  __device__ __forceinline__ void send(const Call& call, std::int64_t column) const {
    call.sink.put_each(
        values, [&](int k) { return rows[k] != absent; },
        [&](int k) {
          return Elements ? call.sink.out.data + rows[k] : &call.sink.out(rows[k], column);
        },
        call.in.size() < 2 * call.sink.out.rows);
  }
};

/// Drains a thread's totals. Unless the reducer drifts, it does nothing.
template <int N, class Call>
class batch_drainer {
 public:
  /// If it `defers`, a total is listed a batch late, so that nothing waits for the output's reply.
  /// That takes registers.
  __device__ batch_drainer(const Call& call, const scatter_layout& layout, std::int64_t column,
                           bool defers)
      : call_{call}, layout_{layout}, column_{column}, defers_{defers} {}

  /// For each batch. total_of(row) is where the row's values are added.
  template <class Row, int Size, class TotalOf>
  __device__ __forceinline__ void offer([[maybe_unused]] std::int64_t position,
                                        [[maybe_unused]] const Row (&rows)[Size],
                                        [[maybe_unused]] TotalOf total_of) {
    if constexpr (drifts<reducer>) {
      flush();
      const drain_draw draw{position, layout_.period_shift};
      if (draw.k >= static_cast<unsigned>(layout_.padded_items)) return;
      const Row row = draw.among(rows);
      pack<float, N> taken{};
      if (row != absent) taken = detail::drain<N>(total_of(row));
      if (!layout_.list.is_set()) {
        if (row != absent) call_.sink.put(row, column_, taken);
        return;
      }
      if (column_ == 0) layout_.list.rows.store(draw.period, row);
      if (!defers_) return list(draw.period, taken);
      slot_ = draw.period;
      deferred_ = taken;
    }
  }

  /// For after the last batch.
  __device__ __forceinline__ void flush() {
    if (!drifts<reducer> || !defers_ || slot_ == no_slot) return;
    list(slot_, deferred_);
    slot_ = no_slot;
  }

 private:
  using reducer = typename Call::reducer;
  static constexpr unsigned no_slot = UINT32_MAX;

  __device__ void list(unsigned slot, const pack<float, N>& totals) const {
    detail::store_aligned(layout_.list.totals + slot * call_.sink.out.columns + column_, totals);
  }

  const Call& call_;
  const scatter_layout& layout_;
  std::int64_t column_;
  bool defers_;
  unsigned slot_ = no_slot;
  pack<float, N> deferred_{};
};

/// Asks for a later step early: the cache leaves room for only one block on a multiprocessor, whose
/// loads alone could not cover the latency of DRAM. Loads of packs can, and what was asked for
/// ahead of them would leave L2 again before its turn.
template <class Call>
__device__ void prefetch_entries(const Call& call, std::int64_t first, int count) {
  if (first + count > call.in.size()) return;
  call.indices.prefetch(first, count);
  call.in.prefetch(first, count);
}

}  // namespace warpfit::detail
