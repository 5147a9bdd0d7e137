// The route `teams` on elements, for reducers that commute; see division.hpp.
#pragma once

#include <warpfit/parts/balance/teams/element_loops.cuh>
#include <warpfit/parts/balance/teams/long_segments.cuh>
#include <warpfit/parts/balance/teams/staged_bags.cuh>
#include <warpfit/parts/balance/teams/touch.cuh>
#include <warpfit/parts/block/block_scan.cuh>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

template <class Reader, class Reducer>
struct element_shape {
  using fit = fitted::element_teams;
  static constexpr std::size_t state_bytes = sizeof(state_t<Reducer>);
  static constexpr int threads = fit::threads;
  static constexpr int resident =
      is_padded<Reader> ? fit::resident_on_memory(state_bytes) : fit::resident(state_bytes);
  /// Bags can do with fewer registers, but only on indices of 32 bits.
  template <class Index>
  static constexpr int resident_for =
      is_bag<Reader> && std::is_same_v<Index, std::int32_t> ? fit::resident_on_bags(state_bytes)
                                                            : resident;
  /// A functor of the segment mostly gathers too.
  static constexpr int usual_entries = is_bag<Reader> || is_loop<Reader>
                                           ? fit::bag_entries
                                           : Reader::pack_size * fit::usual_packs(state_bytes);
  static constexpr int shared_batch = is_bag<Reader> ? fit::bag_batch(state_bytes) : fit::batch;
  static constexpr int lone_batch = is_bag<Reader> ? fit::lone_bag_batch : fit::lone_batch;
  /// The loops over a view choose their own batch, so a second copy would only repeat its functor.
  static constexpr bool has_lone_loop = is_padded<Reader> || is_bag<Reader> || is_loop<Reader>;
};

/// One thread's work.
template <class Index, class Reader, class Reducer, class Sink>
struct element_thread {
  using position = position_for<Index>;
  using shape = element_shape<Reader, Reducer>;
  using state = state_t<Reducer>;
  using states = bundle<state, 1>;
  static constexpr int threads = shape::threads;
  static constexpr int warps = threads / warp_lanes;
  static constexpr int warp_shift = 5;

  const segments_call<Reader, Reducer, Sink>& call;
  const team_offsets<position> offsets;
  const segment_division& division;
  const fault_reporter& faults;
  states* of_threads;  // in shared memory

  /// Owns the block's segments from `round` on.
  __device__ __forceinline__ void own(unsigned round) const {
    if constexpr (is_padded<Reader> && sizeof(state) <= 8) {
      if (offsets.plan.expects_singles && own_side_by_side(round)) return;
    }
    const int shift = offsets.plan.ways_shift;
    if constexpr (shape::has_lone_loop) {
      if (is_bag<Reader> ? shift != 0 : offsets.plan.turns == 1)
        return own_one<shape::shared_batch>(round + (offsets.thread() >> shift), shift);
    }
    // Threads take several turns only where each is alone.
    const int own_shift = shape::has_lone_loop ? 0 : shift;
    if (offsets.plan.turns > 1)
      detail::touch_segments<fitted::teams::most_turns>(call.reader, offsets, round);
#pragma unroll 1
    for (unsigned own = round + (offsets.thread() >> own_shift),
                  end = round + offsets.plan.block_segments;
         own < end; own += threads)
      own_one<shape::lone_batch>(own, own_shift);
  }

  /// Each warp takes one stretch, if that starts in a long segment.
  __device__ __forceinline__ void help(int helper, const hand_over_area<state>& area) const {
    __shared__ block_splits splits;
    splits.clear();
    helped_segment<position> part{};
    if (!detail::find_helped<threads>(offsets, division, helper, warp_in_block(), part))
      return area.leave();
    const bool leads = lane_in_warp() == 0;
    const leader_duty duty = detail::duty_of(part, warp_in_block(), warps, helper, leads, splits);
    state total = fold_in_warp(part.segment, part.first(), part.count(), part.first() - part.start);
    merge_warps(total, leads ? duty.later_teams : 0);
    if (leads && duty.side >= 0) {
      *area.place(helper, duty.side) = total;
    } else if (leads && duty.later_teams >= 0) {
      call.sink.store(call.reducer, part.segment, 0, total);
    }
    area.arrive(splits, 0, [&](const split_segment& split) { finish(split, area); });
  }

 private:
  /// 2^shift threads take the block's segment `own`. One that is far longer than they expect is put
  /// off, and then taken by their whole warp.
  template <int Batch>
  __device__ __forceinline__ void own_one(unsigned own, int shift) const {
    const int ways = 1 << shift;
    const auto leads = [&] { return (offsets.thread() & (ways - 1)) == 0; };
    owned_segment<position> whole{0, -1};
    if (own < offsets.end()) whole = detail::find_owned(offsets, division, own, faults);
    if (leads() && whole.length > 0) call.sink.touch(offsets.segment(own));

    const bool is_for_warp = whole.length > offsets.plan.longest_for_lanes;
    state total = [&] {
      if constexpr (may_stage<Index, Reader, Reducer> && Batch == shape::lone_batch) {
        state staged;
        if (offsets.plan.stages && __all_sync(all_lanes, whole.is_own() && !is_for_warp) &&
            detail::sum_staged(call.reader, call.reducer, whole, staged))
          return staged;
      }
      return fold<Batch>(
          {offsets.segment(own), whole.start, is_for_warp ? 0 : whole.length, 0, shift});
    }();
    total = merge_lanes(total, ways);
    if (ways > warp_lanes) merge_warps(total, leads() ? ways / warp_lanes - 1 : 0);
    if (leads() && whole.is_own() && !is_for_warp && call.sink.takes(whole.length == 0))
      call.sink.store(call.reducer, offsets.segment(own), 0, total);

#pragma unroll 1
    for (unsigned left = __ballot_sync(all_lanes, is_for_warp && leads()); left != 0;
         left &= left - 1) {
      const int lane = __ffs(static_cast<int>(left)) - 1;
      const unsigned taken = __shfl_sync(all_lanes, own, lane);
      total = fold_in_warp(offsets.segment(taken), __shfl_sync(all_lanes, whole.start, lane),
                           __shfl_sync(all_lanes, whole.length, lane), 0);
      if (lane_in_warp() == 0) call.sink.store(call.reducer, offsets.segment(taken), 0, total);
    }
  }

  /// For segments of one or two elements, where it is up to twice as fast as taking turns. The
  /// thread takes all of its segments at once, an element of each at a time. False, with nothing
  /// done, if any of the warp's segments has more than a few elements, or a bad offset.
  __device__ __forceinline__ bool own_side_by_side(unsigned round) const {
    using value = typename Reader::value;
    constexpr int turns = fitted::teams::most_turns;
    constexpr unsigned longest = fitted::element_teams::longest_side_by_side;
    const position first = offsets.segment(round);
    const auto count = static_cast<int>(offsets.end_of_round(round) - round);
    const position reach = offsets.reach();
    const auto own = [thread = offsets.thread()](int k) { return thread + k * threads; };
    position ends[2 * turns];
    offsets.read(ends, [&](int k) { return first + min(own(k / 2), count - 1) + k % 2; });

    const value* from[turns];
    unsigned lengths[turns];
    state totals[turns];
    bool suit = call.reader.padding() == 0;
    unsigned rounds = 0;
    unsigned wanted = 0;
#pragma unroll
    for (int k = 0; k < turns; ++k) {
      const position begin = ends[2 * k];
      const position end = ends[2 * k + 1];
      suit &= (begin <= end) & (end - begin <= longest) & (end <= reach);
      from[k] = call.reader.data() + begin;
      lengths[k] = static_cast<unsigned>(end - begin);
      rounds = max(rounds, lengths[k]);
      wanted |= own(k) < count && call.sink.takes(lengths[k] == 0) ? 1U << k : 0;
      totals[k] = call.reducer.identity();
    }
    if (__all_sync(all_lanes, suit) == 0) return false;

#pragma unroll 1
    for (unsigned index = 0; index < rounds; ++index) {
      array_of<value, turns> values = {};
#pragma unroll
      for (int k = 0; k < turns; ++k) {
        if (index < lengths[k]) detail::overwrite(values[k], from[k][index]);
      }
#pragma unroll
      for (int k = 0; k < turns; ++k) {
        if (index < lengths[k]) totals[k] = call.reducer.take(totals[k], values[k], index);
      }
    }
    call.sink.store_each(call.reducer, totals, wanted, offsets.segment(round + own(0)), threads);
    return true;
  }

  template <int Batch>
  __device__ __forceinline__ state fold(const shared_entries<position>& all) const {
    folded_row<Reducer, 1, true> total{call.reducer, of_threads[own_thread()]};
    detail::take_share<Index, Batch>(call, total, all, faults);
    return total.held.at[0];
  }

  /// Valid in lane 0.
  __device__ __forceinline__ state fold_in_warp(position segment, position first, int count,
                                                position index) const {
    return detail::warp_merge(call.reducer, fold<fitted::element_teams::warp_batch>(
                                                {segment, first, count, index, warp_shift}));
  }

  /// Valid in the first of each `ways` lanes.
  __device__ __forceinline__ state merge_lanes(state total, int ways) const {
#pragma unroll
    for (int distance = 1; distance < warp_lanes; distance *= 2) {
      if (distance >= ways) break;
      total = call.reducer.merge(total, detail::shuffle_down(total, distance));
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

  /// The last helper of a split segment merges the states that all of them left.
  __device__ __forceinline__ void finish(const split_segment& split,
                                         const hand_over_area<state>& area) const {
    state total = call.reducer.identity();
#pragma unroll 4
    for (int k = static_cast<int>(threadIdx.x); k < split.blocks(); k += threads)
      total = call.reducer.merge(total, *area.left_by(split, k));
    total = detail::warp_merge(call.reducer, total);
    merge_warps(total, threadIdx.x == 0 ? warps - 1 : 0);
    if (threadIdx.x == 0) call.sink.store(call.reducer, split.segment, 0, total);
    __syncthreads();
  }
};

// A block is an owner or a helper. The threads that share a segment take its elements in turn, so
// they read coalesced, and each keeps several in flight.
template <class Index, class Reader, class Reducer, class Sink,
          class Shape = element_shape<Reader, Reducer>>
__global__ void __launch_bounds__(Shape::threads,
                                  detail::resident_at_most(Shape::template resident_for<Index>,
                                                           Shape::threads))
    element_teams_kernel(first_block first, const __grid_constant__ segment_division division,
                         const __grid_constant__ segments_call<Reader, Reducer, Sink> call,
                         const __grid_constant__ hand_over_area<state_t<Reducer>> area,
                         const __grid_constant__ fault_reporter faults) {
  using worker = element_thread<Index, Reader, Reducer, Sink>;
  using position = position_for<Index>;
  __shared__ unconstructed<typename worker::states, Shape::threads> of_threads;
  const position block = static_cast<position>(first.x) + blockIdx.x;
  await_earlier_kernel();
  const team_offsets<position> offsets = detail::start_block(call.offsets, division, block);
  const worker thread{call, offsets, division, faults, &of_threads[0]};
  if (block < division.helpers) return thread.help(static_cast<int>(block), area);
  // Only a segment that several warps share passes states through shared memory.
  offsets.for_each_round(static_cast<unsigned>(block - division.helpers), false,
                         offsets.plan.ways_shift > worker::warp_shift,
                         [&](unsigned round) { thread.own(round); });
}

template <class Reader, class Reducer, class Sink>
void launch_element_teams(gpu_call& gpu, const segments_call<Reader, Reducer, Sink>& call) {
  using shape = element_shape<Reader, Reducer>;
  using area = hand_over_area<state_t<Reducer>>;
  // The tiling's items are the fewest elements that a helper's thread gets.
  const tiling chosen = gpu.choose_tiling(
      {{shape::threads, fitted::teams::least_for_a_helper}, exactly(shape::threads)});
  const std::int64_t wave = gpu.device().multiprocessors * shape::resident;
  segment_division division =
      divide_segments(call.offsets, {shape::threads, shape::threads, shape::usual_entries, wave, 1},
                      {shape::threads / warp_lanes, warp_lanes * chosen.items_per_thread,
                       area::helper_bytes(1), call.offsets.limit},
                      detail::reads_lean<1>(call.reader));

  const auto kernel = detail::form_for<Sink>(call.reader, division, [](auto index) {
    return element_teams_kernel<decltype(index), Reader, Reducer, Sink>;
  });
  byte_count shared;
  if constexpr (may_stage<std::int32_t, Reader, Reducer>) {
    division.plan.stages = suits_staging(division) && detail::index_bytes(call.reader) == 4 &&
                           !detail::parts_of(call.reader).factors.is_absent();
    if (division.plan.stages)
      shared = bytes_of<staged_products<state_t<Reducer>>>(shape::threads / warp_lanes);
  }
  gpu.overlapping_if_short(call.values())
      .launch_in_slices(kernel, chosen, {division.blocks(), 1, shared}, division, call,
                        area{gpu, division, 1, 1}, gpu.faults());
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
