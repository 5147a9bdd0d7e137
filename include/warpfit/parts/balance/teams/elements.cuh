// The route `teams` on elements, for reducers that commute.
#pragma once

#include <warpfit/parts/balance/segments_call.hpp>
#include <warpfit/parts/balance/teams/element_loops.cuh>
#include <warpfit/parts/balance/teams/long_segments.cuh>
#include <warpfit/parts/balance/teams/staged_bags.cuh>
#include <warpfit/parts/block/block_scan.cuh>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

template <class Reader>
inline constexpr bool is_plain = false;
template <class T>
inline constexpr bool is_plain<element_source<T>> = true;

template <class Index, class Reader, class Reducer>
struct element_shape {
  static constexpr int threads = 128;  // few, since a block stays until its slowest warp is done
  static constexpr std::size_t bytes = sizeof(state_t<Reducer>);
  static constexpr int resident = 256 / threads *
                                  (std::is_void_v<Index> ? 3
                                   : bytes > 16 ? 4
                                                : (bytes > 4 ? 5 : 6) - (is_plain<Reader> ? 0 : 1));

  /// What an owner's thread takes of a segment of the mean length, at most. A wide state is dear to
  /// pass between threads.
  static constexpr int usual_entries =
      has_indices<Reader> ? 8 : Reader::pack_size * (bytes > 8 ? 12 : 6);
};

/// One thread's work.
template <class Index, class Reader, class Reducer, class Out>
struct element_team {
  using state = state_t<Reducer>;
  using states = bundle<state, 1>;
  using position = position_for<Index>;
  static constexpr int threads = element_shape<Index, Reader, Reducer>::threads;
  static constexpr int warps = threads / warp_lanes;
  static constexpr int warp_shift = 5;

  // The entries in flight, of threads that share a segment and of one that is alone.
  static constexpr int shared_batch = has_indices<Reader> && sizeof(state) <= 8 ? 8 : 4;
  static constexpr int lone_batch = has_indices<Reader> ? 4 : 2;

  const segments_call<Reader, Reducer, Out>& call;
  const segment_division& division;
  const fault_reporter& faults;
  states* of_threads;  // in shared memory

  __device__ __forceinline__ void own(position block) const {
    const position first = block * division.block_segments;
    if constexpr (is_plain<Reader> && !std::is_void_v<Index> && sizeof(state) <= 8) {
      if (division.expects_singles && own_side_by_side(first)) return;
    }
    if (has_indices<Reader> ? division.ways_shift != 0 : division.turns == 1)
      return own<shared_batch>(first + (threadIdx.x >> division.ways_shift), division.ways_shift);
    if (division.turns > 1)
      detail::touch_segments<segment_division::most_turns>(call, first, division.block_segments);
#pragma unroll 1
    for (int turn = 0; turn < division.turns; ++turn)
      own<lone_batch>(first + turn * threads + threadIdx.x, 0);
  }

  /// A segment that is far longer than its owners expect is taken by their whole warp.
  template <int Batch>
  __device__ __forceinline__ void own(position segment, int shift) const {
    const int ways = 1 << shift;
    const bool leads = (threadIdx.x & (ways - 1)) == 0;
    owned_segment<position> whole{0, -1};
    if (segment < static_cast<position>(call.offsets.count))
      whole = detail::find_owned(call.offsets, division, segment, faults);
    if (leads && whole.length > 0) call.sink.touch(segment);
    const bool is_for_warp = whole.length > division.longest_for_lanes;
    state total = [&] {
      if constexpr (may_stage<Index, Reader> && Batch == lone_batch) {
        state staged;
        if (division.stages && __all_sync(all_lanes, whole.is_own() && !is_for_warp) &&
            detail::sum_staged(call.reader, call.reducer, whole, staged))
          return staged;
      }
      return fold<Batch>({segment, whole.start, is_for_warp ? 0 : whole.length, 0, shift});
    }();
    total = merge_lanes(total, ways);
    if (ways > warp_lanes) merge_warps(total, leads ? ways / warp_lanes - 1 : 0);
    if (leads && whole.is_own() && !is_for_warp && call.sink.takes(whole.length == 0))
      call.sink.store(call.reducer, segment, 0, total);
#pragma unroll 1
    for (unsigned left = __ballot_sync(all_lanes, is_for_warp && leads); left != 0;
         left &= left - 1) {
      const int owner = __ffs(static_cast<int>(left)) - 1;
      const position taken = __shfl_sync(all_lanes, segment, owner);
      total = fold_in_warp(taken, __shfl_sync(all_lanes, whole.start, owner),
                           __shfl_sync(all_lanes, whole.length, owner), 0);
      if (lane_in_warp() == 0) call.sink.store(call.reducer, taken, 0, total);
    }
  }

  __device__ __forceinline__ void help(int helper, const hand_over_area<state>& area) const {
    __shared__ block_cuts cuts;
    cuts.clear();
    helped_segment<position> part{};
    if (!detail::find_helped<threads>(call.offsets, division, helper, warp_in_block(), part))
      return area.leave();
    const bool leads = lane_in_warp() == 0;
    const leader_duty duty = detail::duty_of(part, warp_in_block(), warps, helper, leads, cuts);
    state total = fold_in_warp(part.segment, part.first(), part.count(), part.first() - part.start);
    merge_warps(total, leads ? duty.later_teams : 0);
    if (leads && duty.side >= 0) {
      *area.place(helper, duty.side) = total;
    } else if (leads && duty.later_teams >= 0) {
      call.sink.store(call.reducer, part.segment, 0, total);
    }
    area.arrive(cuts, 0, [&](const cut_segment& cut) { finish(cut, area); });
  }

 private:
  /// Takes all of the thread's turns at once, an element of each at a time. False, with nothing
  /// done, if any of the warp's segments has more than a few elements, or a bad offset.
  __device__ __forceinline__ bool own_side_by_side(position first) const {
    constexpr int turns = segment_division::most_turns;
    constexpr unsigned longest = 4;
    const position last =
        min(first + division.block_segments, static_cast<position>(call.offsets.count)) - 1;
    const auto segment = [&](int k) { return first + threadIdx.x + k * threads; };
    position starts[turns];
    position ends[turns];
    detail::read_offsets(call.offsets, starts, [&](int k) { return min(segment(k), last); });
    detail::read_offsets(call.offsets, ends, [&](int k) { return min(segment(k), last) + 1; });
    unsigned rounds = 0;
    unsigned wanted = 0;
    state totals[turns];
#pragma unroll
    for (int k = 0; k < turns; ++k) {
      const bool is_valid =
          (starts[k] <= ends[k]) & (ends[k] <= static_cast<position>(call.offsets.limit));
      rounds = max(rounds, is_valid ? ends[k] - starts[k] : UINT32_MAX);
      wanted |= segment(k) <= last && call.sink.takes(starts[k] == ends[k]) ? 1U << k : 0;
      totals[k] = call.reducer.identity();
    }
    if (__any_sync(all_lanes, rounds > longest || call.reader.padding() != 0) != 0) return false;
#pragma unroll 1
    for (unsigned index = 0; index < rounds; ++index) {
      const auto exists = [&](int k) { return starts[k] + index < ends[k]; };
      array_of<std::decay_t<decltype(*call.reader.data())>, turns> values = {};
#pragma unroll
      for (int k = 0; k < turns; ++k) {
        if (exists(k)) detail::overwrite(values[k], call.reader.data()[starts[k] + index]);
      }
#pragma unroll
      for (int k = 0; k < turns; ++k) {
        if (exists(k)) totals[k] = call.reducer.take(totals[k], values[k], index);
      }
    }
    call.sink.store_each(call.reducer, totals, wanted, segment(0), threads);
    return true;
  }

  template <int Batch>
  __device__ __forceinline__ state fold(const shared_entries<position>& all) const {
    folded_row<Reducer, 1, true> total{call.reducer, of_threads[own_thread()]};
    detail::take_in_turn<Index, Batch>(call.reader, total, all, faults);
    return total.held.at[0];
  }

  __device__ __forceinline__ state fold_in_warp(position segment, position first, int count,
                                                position index) const {
    return detail::warp_merge(call.reducer, fold<8>({segment, first, count, index, warp_shift}));
  }

  /// Valid in the first of each `ways` lanes.
  __device__ __forceinline__ state merge_lanes(state total, int ways) const {
#pragma unroll
    for (int distance = 1; distance < warp_lanes; distance *= 2) {
      if (distance >= ways) break;
      total = call.reducer.merge(
          total, cub::ShuffleDown<warp_lanes>(total, distance, warp_lanes - 1, all_lanes));
    }
    return total;
  }

  /// The whole block calls it. This thread adds the states of so many warps after its own.
  __device__ __forceinline__ void merge_warps(state& total, int later_warps) const {
    states* own = of_threads + threadIdx.x;
    own->at[0] = total;
    __syncthreads();
#pragma unroll
    for (int k = 1; k < warps; ++k) {
      if (k <= later_warps) total = call.reducer.merge(total, own[k * warp_lanes].at[0]);
    }
  }

  __device__ __forceinline__ void finish(const cut_segment& cut,
                                         const hand_over_area<state>& area) const {
    state total = call.reducer.identity();
#pragma unroll 4
    for (int k = static_cast<int>(threadIdx.x); k < cut.blocks(); k += threads)
      total = call.reducer.merge(total, *area.left_by(cut, k));
    total = detail::warp_merge(call.reducer, total);
    merge_warps(total, threadIdx.x == 0 ? warps - 1 : 0);
    if (threadIdx.x == 0) call.sink.store(call.reducer, cut.segment, 0, total);
    __syncthreads();
  }
};

// A block is an owner or a helper. The threads that share a segment take its elements in turn, so
// they read coalesced, and each keeps several in flight.
template <class Index, class Reader, class Reducer, class Out>
__global__ void __launch_bounds__(
    element_shape<Index, Reader, Reducer>::threads,
    detail::resident_at_most(element_shape<Index, Reader, Reducer>::resident,
                             element_shape<Index, Reader, Reducer>::threads))
    element_teams_kernel(first_block first, const __grid_constant__ segment_division division,
                         const __grid_constant__ segments_call<Reader, Reducer, Out> call,
                         const __grid_constant__ hand_over_area<state_t<Reducer>> area,
                         const __grid_constant__ fault_reporter faults) {
  using worker = element_team<Index, Reader, Reducer, Out>;
  __shared__ cub::Uninitialized<typename worker::states[worker::threads]> of_threads;
  const auto work = [&](const auto& on, position_for<Index> block) {
    const worker thread{on, division, faults, of_threads.Alias()};
    if (block >= division.helpers) return thread.own(block - division.helpers);
    thread.help(static_cast<int>(block), area);
  };
  const auto own_block = static_cast<position_for<Index>>(first.x) + blockIdx.x;
  if constexpr (std::is_void_v<Index>) {
    const auto cut = detail::cut_call(call);
    detail::for_own_blocks(cut.offsets, division, own_block, [&](auto block) { work(cut, block); });
  } else {
    work(call, own_block);
  }
}

template <class Index, class Reader, class Reducer, class Out>
void reduce_elements_by(gpu_call& gpu, const segments_call<Reader, Reducer, Out>& call) {
  using shape = element_shape<Index, Reader, Reducer>;
  using area = hand_over_area<state_t<Reducer>>;

  // The items are the fewest elements that a helper's thread gets.
  const tiling chosen = gpu.choose_tiling({{shape::threads, 8}, exactly(shape::threads)});
  segment_division division =
      divide_elements(call.offsets,
                      {shape::threads, gpu.device().multiprocessors * shape::resident,
                       area::helper_bytes(1), call.offsets.limit},
                      shape::usual_entries, warp_lanes * chosen.items_per_thread);
  byte_count shared;
  if constexpr (may_stage<Index, Reader>) {
    division.stages = division.suits_staging(call.offsets) && !call.reader.weighting.is_absent();
    if (division.stages)
      shared = bytes_of<staged_products<state_t<Reducer>>>(shape::threads / warp_lanes);
  }
  gpu.launch_in_slices(element_teams_kernel<Index, Reader, Reducer, Out>, chosen,
                       {division.blocks(), 1, shared}, division, call, area{gpu, division, 1, 1},
                       gpu.faults());
}

template <class Reader, class Reducer, class Out>
void reduce_element_segments(gpu_call& gpu, const segments_call<Reader, Reducer, Out>& call) {
  if (!detail::has_lean_form(call, 1)) return detail::reduce_elements_by<void>(gpu, call);
  detail::with_lean_index(call.reader, [&](auto type) {
    detail::reduce_elements_by<typename decltype(type)::type>(gpu, call);
  });
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
