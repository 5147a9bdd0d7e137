// The route `merge_path`, on elements.
#pragma once

#include <cuda/std/utility>

#include <warpfit/parts/balance/merge_path/carries.cuh>
#include <warpfit/parts/balance/merge_path/fragments.cuh>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

template <class Reader, class Reducer>
struct element_tile_shape {
  using fit = fitted::merge_path;
  using state = state_t<Reducer>;
  /// A bag's indices and factors are not held beside its values.
  static constexpr int item_bytes = [] {
    if constexpr (is_bag<Reader>) {
      return int{sizeof(reader_value_t<Reader>)};
    } else {
      return Reader::item_bytes;
    }
  }();
  /// Of each thread; a power of two.
  static constexpr int items =
      1 << (bits_of(within(cuda::std::min<std::int64_t>(
                               fit::input_bytes / cuda::std::max<std::int64_t>(item_bytes, 1),
                               fit::state_bytes / sizeof(state)),
                           1, 16)) -
            1);
  static constexpr int threads = detail::threads_that_hold<state>(items, fit::threads);
  static constexpr int size = threads * items;
  static constexpr int cost = size - items;  // one fragment is kept spare for aligning the tile
  static constexpr int end_shift = 2;        // an end is a quarter of an element's work

  static constexpr bool is_light = Reader::arrays <= 1 && item_bytes <= 4;
  static constexpr int resident = is_bag<Reader> || sizeof(state) * items > 64
                                      ? fit::resident_if_heavy
                                  : is_padded<Reader> ? fit::resident_on_memory
                                  : is_light          ? fit::resident_on_light_view
                                                      : fit::resident_on_view;
};

/// One tile's share of the segment ends. Positions count from `base`, where its first fragment
/// starts.
template <int Threads, bool TakesCounts>
struct tile_ends {
  static constexpr int batch = 4;
  static constexpr int empty = -1;

  std::int64_t first_segment;
  int segments;
  std::int64_t base;
  int begin;
  int end;

  /// The last position of the segments own, own + Threads, ...; `empty` where there is none.
  /// False if one of their offsets is bad.
  __device__ bool locate(const segment_offsets& offsets, int own, int (&last)[batch]) const {
    if (offsets.is_uniform()) {
      // A count on the device may end the input before its segments.
      const bool all_valid =
          !TakesCounts || (first_segment + segments) * offsets.length <= offsets.limit;
      // A longer segment is the only one to end in its tile.
      const auto length = static_cast<int>(cuda::std::min<std::int64_t>(offsets.length, end + 1));
      const auto first_last = static_cast<int>((first_segment + 1) * offsets.length - 1 - base);
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        const int s = own + k * Threads;
        last[k] = all_valid && s < segments && length != 0 ? first_last + s * length : empty;
      }
      return all_valid;
    }
    if (offsets.array.is_int32() && offsets.limit <= INT32_MAX) {
      return locate<std::int32_t>(offsets.array.as<std::int32_t>() + first_segment, offsets.limit,
                                  own, last);
    }
    if (offsets.array.width == 8) {
      return locate<std::int64_t>(offsets.array.as<std::int64_t>() + first_segment, offsets.limit,
                                  own, last);
    }
    return locate<std::int64_t>(offsets.array.from(first_segment), offsets.limit, own, last);
  }

  /// Checks this thread's offsets one by one.
  __device__ void report_bad_offsets(const segment_offsets& offsets,
                                     const fault_reporter& faults) const {
    // The offset before the tile's first segment is the first of all, or is checked twice.
    const int own = static_cast<int>(threadIdx.x);
#pragma unroll 1
    for (int s = own == 0 ? -1 : own; s < segments; s += s < 0 ? 1 : Threads)
      check_offset{offsets, faults}(first_segment + s + 1);
  }

 private:
  template <class Offset, class Array>
  __device__ bool locate(Array offsets, std::int64_t limit, int own, int (&last)[batch]) const {
    const auto low = static_cast<Offset>(base + begin);
    const auto high = static_cast<Offset>(cuda::std::min<std::int64_t>(base + end, limit));
    bool all_valid = true;
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      const int s = min(own + k * Threads, segments - 1);
      const Offset start = offsets[s];
      const Offset stop = offsets[s + 1];
      all_valid &= stop >= start && stop <= static_cast<Offset>(limit);
      const bool ends_here = stop > start && stop > low && stop <= high && s == own + k * Threads;
      last[k] = ends_here ? static_cast<int>(stop - low) + begin - 1 : empty;
    }
    return all_valid;
  }
};

/// Where the segment that is open at this thread's first position starts, counted from `base`.
template <int Threads, int Items>
__device__ std::int64_t open_segment_start(unsigned own_ends, std::int64_t first_start) {
  __shared__ int of_warp[Threads / warp_lanes];
  const int after_own_ends = own_ends == 0 ? 0
                                           : static_cast<int>(threadIdx.x) * Items + 32 -
                                                 __clz(static_cast<int>(own_ends));
  const int nearest = lane_in_warp() - reach_to(__ballot_sync(all_lanes, own_ends != 0));
  const int after_ends = __shfl_sync(all_lanes, after_own_ends, nearest);
  if (lane_in_warp() == warp_lanes - 1) of_warp[warp_in_block()] = after_ends;
  int start = __shfl_up_sync(all_lanes, after_ends, 1);
  if (lane_in_warp() == 0) start = 0;
  __syncthreads();
#pragma unroll
  for (int warp = 0; warp < Threads / warp_lanes - 1; ++warp)
    start = max(start, warp < warp_in_block() ? of_warp[warp] : 0);
  return start == 0 ? first_start : start;
}

/// Folds a thread's fragment. It leaves a state in closed[k] for every end, and returns the one
/// after.
template <class R, class Value, int N>
__device__ state_t<R> fold_fragment(const R& reducer, const fragment<Value, N>& values,
                                    unsigned ends, std::int64_t first_index, state_t<R>* closed) {
  state_t<R> open = reducer.identity();
  if (__all_sync(all_lanes, ends == 0 && values.present == (1U << N) - 1)) {
#pragma unroll
    for (int k = 0; k < N; ++k) open = reducer.take(open, values.at[k], first_index + k);
    return open;
  }
#pragma unroll
  for (int k = 0; k < N; ++k) {
    if (has_bit(values.present, k)) open = reducer.take(open, values.at[k], first_index + k);
    if (has_bit(ends, k)) {
      closed[k] = open;
      open = reducer.identity();
      first_index = -(k + 1);
    }
  }
  return open;
}

// A block takes an equal stretch of the merge path, so its time does not depend on the lengths.
// It marks the segment ends in shared memory. Each thread folds one fragment of consecutive
// elements and leaves a state at every end, a scan adds what earlier threads hold, and the results
// go out in order, coalesced. Nothing is reordered. Meanwhile the tile `lead` further on is on its
// way to L2.
template <class Reader, class Reducer, class Sink>
__global__ void __launch_bounds__(
    element_tile_shape<Reader, Reducer>::threads,
    detail::resident_at_most(element_tile_shape<Reader, Reducer>::resident,
                             element_tile_shape<Reader, Reducer>::threads))
    segment_elements_kernel(tile_schedule schedule, segments_call<Reader, Reducer, Sink> call,
                            tile_carries<state_t<Reducer>> carries, int lead,
                            fault_reporter faults) {
  using state = state_t<Reducer>;
  using shape = element_tile_shape<Reader, Reducer>;
  constexpr int threads = shape::threads;
  constexpr int items = shape::items;
  constexpr bool takes_counts = !suits_element_teams<Reducer>;  // or else the teams do
  using ends_type = tile_ends<threads, takes_counts>;
  constexpr int batch = ends_type::batch;
  __shared__ unsigned end_bits[threads];
  __shared__ unconstructed<state, shape::size + shape::size / warp_lanes> closed;
  // The padding avoids bank conflicts.
  const auto closed_at = [&](unsigned p) { return &closed[0] + p + p / warp_lanes; };
  const Reducer& reducer = call.reducer;
  const int thread = static_cast<int>(threadIdx.x);
  const int first = thread * items;

  end_bits[thread] = 0;
  await_earlier_kernel();
  if constexpr (takes_counts) call.offsets = call.offsets.cut();
  __syncthreads();
  for (const std::int64_t tile : own_tiles(schedule)) {
    carries.ensure_cuts({call.offsets, shape::end_shift, shape::cost}, tile);
    const segment_cut from = carries.cuts[tile];
    const segment_cut to = carries.cuts[tile + 1];
    if (carries.has_cuts && tile != 0 && from.segment == call.offsets.count) return;
    if (tile != 0 && from.segment == to.segment && from.position >= to.position) {
      if (thread == 0) carries.tails[tile] = reducer.identity();
      continue;
    }
    const int begin =
        static_cast<int>((from.position + call.reader.template phase<items>()) & (items - 1));
    const std::int64_t base = from.position - begin;
    const ends_type ends{
        from.segment,
        static_cast<int>(cuda::std::min<std::int64_t>(to.segment - from.segment, INT32_MAX / 2)),
        base, begin, static_cast<int>(within(to.position - base, begin, shape::size))};

    // Backwards, so that the first batch is still in `last` for the output.
    int last[batch];
    bool all_valid = true;
    const int own_end =
        thread +
        static_cast<int>(static_cast<unsigned>(ends.segments - thread + batch * threads - 1) &
                         ~(batch * threads - 1U));
#pragma unroll 1
    for (int own = own_end - batch * threads; own >= 0; own -= batch * threads) {
      all_valid &= ends.locate(call.offsets, own, last);
#pragma unroll
      for (const int p : last) {
        if (p != ends.empty)
          atomicOr(&end_bits[static_cast<unsigned>(p) / items],
                   1U << (static_cast<unsigned>(p) % items));
      }
    }
    if (!all_valid || tile + thread == 0) ends.report_bad_offsets(call.offsets, faults);
    const auto values = detail::load_fragment<items>(
        call.reader, call.is_aligned,
        masked_at{base + first, bits_between<items>(ends.begin - first, ends.end - first)}, faults);
    if (thread == threads - 1 && carries.has_cuts && tile + lead < carries.tiles) {
      detail::prefetch_between(call.reader, call.offsets, carries.cuts[tile + lead],
                               carries.cuts[tile + lead + 1], shape::size);
    }
    __syncthreads();

    const unsigned own_ends = cuda::std::exchange(end_bits[thread], 0);
    std::int64_t start = 0;
    if constexpr (uses_index<Reducer>) {
      start =
          detail::open_segment_start<threads, items>(own_ends, call.offsets[from.segment] - base);
    }
    const state open =
        detail::fold_fragment(reducer, values, own_ends, first - start, closed_at(first));
    const state prefix = detail::open_prefix<threads>(reducer, open, own_ends != 0,
                                                      own_ends != 0 || thread == threads - 1);
    if (own_ends != 0) {
      state& earliest = closed_at(first)[__ffs(static_cast<int>(own_ends)) - 1];
      earliest = reducer.merge(prefix, earliest);
    }
    if (thread == threads - 1 && carries.tiles > 1) {
      carries.tails[tile] = own_ends != 0 ? open : reducer.merge(prefix, open);
    }
    __syncthreads();

#pragma unroll 1
    for (int own = thread; own < ends.segments; own += batch * threads) {
      if (own != thread) ends.locate(call.offsets, own, last);
      state results[batch];
#pragma unroll
      for (int k = 0; k < batch; ++k)
        results[k] = last[k] == ends.empty ? reducer.identity() : *closed_at(last[k]);
      unsigned wanted = bits_between<batch>(
          0, static_cast<int>(static_cast<unsigned>(ends.segments - own + threads - 1) / threads));
      if (own == 0 && tile != 0) {
        carries.heads[tile] = results[0];
        wanted &= ~1U;
      }
      if (!call.sink.takes(true)) {
#pragma unroll
        for (int k = 0; k < batch; ++k) wanted &= last[k] == ends.empty ? ~(1U << k) : ~0U;
      }
      call.sink.store_each(reducer, results, wanted, ends.first_segment + own, threads);
    }
  }
}

template <class Reader, class Reducer, class Sink>
void reduce_along_merge_path(gpu_call& gpu, const segments_call<Reader, Reducer, Sink>& call) {
  using shape = element_tile_shape<Reader, Reducer>;
  const tiling chosen = gpu.choose_tiling(
      {{shape::threads, shape::items}, exactly(shape::threads), exactly(shape::items)});
  const int wave = shape::resident * gpu.device().multiprocessors;
  const merge_path path{call.offsets, shape::end_shift, shape::cost};
  const tile_carries<state_t<Reducer>> carries = detail::carries_for<Reducer>(gpu, path, wave);
  if (carries.has_cuts) gpu.overlapping();
  // The offsets may cover a small part of the input, so the blocks are few enough to leave quickly.
  const tiled_launch tiled = gpu.size_launch(chosen, carries.tiles, shape::fit::waves * wave);
  const auto lead =
      static_cast<int>(tiled.schedule.blocks() < carries.tiles ? tiled.schedule.blocks() : wave);
  gpu.launch(segment_elements_kernel<Reader, Reducer, Sink>, tiled, call, carries, lead,
             gpu.faults());
  detail::finish_carries(gpu, path, carries, call.reducer, call.sink);
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
