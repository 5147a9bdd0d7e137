// The route `teams` on rows, which are reduced column by column. The columns of a matrix are the
// case of one segment.
#pragma once

#include <warpfit/parts/balance/segments_call.hpp>
#include <warpfit/parts/balance/teams/long_segments.cuh>
#include <warpfit/parts/balance/teams/row_loops.cuh>
#include <warpfit/parts/block/block_scan.cuh>
#include <warpfit/sizing/team_shape.hpp>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

/// Sums in float are the embedding lookup. They alone have a kernel for no weights and no skips,
/// beside the one that finds out at run time.
template <class Reader, class Reducer>
inline constexpr bool may_drop_weights = false;
template <class T, class W, class Short>
inline constexpr bool
    may_drop_weights<bag_source<T, weighted<W, float, Short>, true>, sum_reducer<float>> =
        std::is_same_v<T, float> || is_narrow_float<T>;

template <class Reader>
inline constexpr bool is_plain_lookup = false;
template <class T>
inline constexpr bool is_plain_lookup<bag_source<T, plain_lookup<T>, true>> = true;

/// A block's threads lie over the rows in teams, and each thread has N columns.
template <int N, class Index, class Reader, class Reducer>
struct row_shape {
  using states = bundle<state_t<Reducer>, N>;
  static constexpr std::size_t bytes = sizeof(states);

  static constexpr int threads = detail::threads_that_hold<states>(2, 256);

  /// Without weights, registers are left for more threads.
  static constexpr bool is_lean_sum = is_plain_lookup<Reader> && N > 1;

  // The rows in flight, of an owner that is alone and of teams that share a segment.
  static constexpr int own_batch = bytes <= 4 && !has_indices<Reader> ? 8 : 4;
  static constexpr int shared_batch = bytes <= 4 && has_indices<Reader> ? 8 : 4;

  static constexpr int resident = std::is_void_v<Index>                     ? 3
                                  : is_lean_sum                             ? 6
                                  : bytes <= (has_indices<Reader> ? 4 : 16) ? 6
                                  : bytes <= 16                             ? 5
                                  : bytes <= 32                             ? (N == 8 ? 5 : 4)
                                                                            : 3;
};

struct team_layout {
  int lanes;
  int teams;
  unsigned per_lane;  // 2^16 / lanes, rounded up, which divides a thread's number exactly
};

/// One thread's work.
template <int N, class Index, class Reader, class Reducer, class Out>
struct row_team {
  using state = state_t<Reducer>;
  using shape = row_shape<N, Index, Reader, Reducer>;
  using states = typename shape::states;
  using folded = folded_row<Reducer, N, true>;
  using position = position_for<Index>;
  using entries = own_entries<position>;

  const segments_call<Reader, Reducer, Out>& call;
  const segment_division& division;
  const team_layout& layout;
  const fault_reporter& faults;
  states* of_threads;  // in shared memory
  int team;            // past the last if the thread has no columns
  position column;

  __device__ __forceinline__ void own_alone(position block) const {
    const position first = block * division.block_segments;
    const position end =
        min(first + division.block_segments, static_cast<position>(call.offsets.count));
    if (division.turns > 1) detail::touch_segments<1>(call, first, division.block_segments);
    if (team >= layout.teams) return;
    const auto take_turns = [&](auto batch) {
#pragma unroll 1
      for (position segment = first + team; segment < end; segment += layout.teams)
        own<decltype(batch)::value>(segment);
    };
    division.expects_singles ? take_turns(constant<2>{}) : take_turns(constant<shape::own_batch>{});
  }

  /// As one of several owners, or as a helper.
  __device__ __forceinline__ void share(position block, unsigned strip,
                                        const hand_over_area<state>& area) const {
    __shared__ block_cuts cuts;
    const bool helps = block < division.helpers;
    const auto helper = static_cast<int>(block);
    shared_job job{};
    if (helps) {
      cuts.clear();
      helped_segment<position> part{};
      if (!detail::find_helped<shape::threads>(call.offsets, division, helper, team, part))
        return area.leave();
      const bool notes = static_cast<int>(threadIdx.x) == team * layout.lanes;
      job = {helpers_entries(part), part.segment,
             detail::duty_of(part, team, layout.teams, helper, notes, cuts)};
    } else {
      job = owners_job(block - division.helpers);
    }
    folded total{call.reducer, of_threads[own_thread()]};
    detail::take_entries<Index, shape::shared_batch>(call.reader, total, job.own, faults);
    merge_teams(total, job.duty.later_teams);
    if (job.duty.side >= 0) {
      *reinterpret_cast<states*>(area.place(helper, job.duty.side) + column) = total.held;
    } else if (job.duty.later_teams >= 0) {
      store(job.segment, total.held);
    }
    if (helps)
      area.arrive(cuts, strip * division.helpers,
                  [&](const cut_segment& cut) { finish(cut, area); });
  }

 private:
  struct shared_job {
    entries own;
    position segment;
    leader_duty duty;
  };

  /// Teams that share rows which lie one after another take them in turn, so that narrow ones are
  /// read coalesced too.
  static constexpr bool takes_in_turn = commutes<Reducer> && !has_indices<Reader>;

  template <int Batch>
  __device__ __forceinline__ void own(position segment) const {
    const auto whole = detail::find_owned(call.offsets, division, segment, faults);
    if (!whole.is_own() || !call.sink.takes(whole.length == 0)) return;
    folded_row<Reducer, N, false> total{call.reducer, *of_threads};
    detail::take_entries<Index, Batch>(call.reader, total,
                                       entries{whole.start, 1, whole.length, column, 0}, faults);
    store(segment, total.held);
  }

  __device__ __forceinline__ shared_job owners_job(position block) const {
    const int shift = division.ways_shift;
    const int ways = 1 << shift;
    const int way = team & (ways - 1);
    const position segment = block * division.block_segments + (team >> shift);
    owned_segment<position> whole{0, -1};
    if (team >> shift < division.block_segments &&
        segment < static_cast<position>(call.offsets.count))
      whole = detail::find_owned(call.offsets, division, segment, faults);
    const bool leads = way == 0 && whole.is_own() && call.sink.takes(whole.length == 0);
    const int each = (whole.length + ways - 1 - (takes_in_turn ? way : 0)) >> shift;
    const int first = takes_in_turn ? way : way * each;
    return {{whole.start + first, takes_in_turn ? ways : 1,
             takes_in_turn ? each : min(each, whole.length - first), column,
             static_cast<position>(first)},
            segment,
            {leads ? ways - 1 : -1, -1}};
  }

  __device__ __forceinline__ entries helpers_entries(const helped_segment<position>& part) const {
    if constexpr (takes_in_turn) {
      const position begin = part.position - static_cast<position>(team) * part.stretch;
      const position last = begin + static_cast<position>(layout.teams - 1) * part.stretch;
      const position from = begin - part.start < part.stretch ? part.start : begin;
      const position all = min(last + part.stretch, part.end) - from;
      if (part.exists && part.start <= begin && part.end > last && all <= INT32_MAX / 2) {
        const int count = (static_cast<int>(all) - team + layout.teams - 1) / layout.teams;
        return {from + team, layout.teams, count, column, from + team - part.start};
      }
    }
    return {part.first(), 1, part.count(), column, part.first() - part.start};
  }

  /// The whole block calls it. This thread adds the states of so many teams after its own.
  __device__ __forceinline__ void merge_teams(folded& total, int later_teams) const {
    states* own = of_threads + own_thread();
    *own = total.held;
    __syncthreads();
#pragma unroll 4
    for (int k = 1; k <= later_teams; ++k) total.append(own[k * layout.lanes]);
  }

  __device__ __forceinline__ void finish(const cut_segment& cut,
                                         const hand_over_area<state>& area) const {
    constexpr int in_flight = sizeof(states) <= 16 ? 4 : 2;
    const int each = max((cut.blocks() + layout.teams - 1) / layout.teams, in_flight);
    folded total{call.reducer, of_threads[own_thread()]};
#pragma unroll in_flight
    for (int k = team * each; k < min((team + 1) * each, cut.blocks()); ++k)
      total.append(*reinterpret_cast<const states*>(area.left_by(cut, k) + column));
    merge_teams(total, team == 0 ? (cut.blocks() - 1) / each : 0);
    if (team == 0) store(cut.segment, total.held);
    __syncthreads();
  }

  __device__ __forceinline__ void store(position segment, const states& total) const {
    call.sink.template store_row<N>(call.reducer, segment, column, total);
  }
};

// A block is an owner or a helper, for one strip of the columns. A team's lanes lie across the
// strip, so every row is read coalesced, and it keeps several rows in flight.
template <int N, class Index, class Reader, class Reducer, class Out>
__global__ void __launch_bounds__(
    row_shape<N, Index, Reader, Reducer>::threads,
    detail::resident_at_most(row_shape<N, Index, Reader, Reducer>::resident,
                             row_shape<N, Index, Reader, Reducer>::threads))
    row_teams_kernel(first_block first, const __grid_constant__ team_layout layout,
                     const __grid_constant__ segment_division division,
                     const __grid_constant__ segments_call<Reader, Reducer, Out> call,
                     const __grid_constant__ hand_over_area<state_t<Reducer>> area,
                     const __grid_constant__ fault_reporter faults) {
  using worker = row_team<N, Index, Reader, Reducer, Out>;
  using position = typename worker::position;
  constexpr int threads = worker::shape::threads;
  __shared__ cub::Uninitialized<typename worker::states[threads]> of_threads;
  const position own_block = static_cast<position>(first.x) + blockIdx.x;
  const position strip = static_cast<position>(first.y) + blockIdx.y;
  const auto team = static_cast<int>(threadIdx.x * layout.per_lane >> 16);
  const position column = ((strip - team) * layout.lanes + threadIdx.x) * N;
  const bool has_columns =
      (team < layout.teams) & (column < static_cast<position>(call.sink.out.columns));
  const auto work = [&](const auto& on, position block) {
    const worker thread{
        on, division, layout, faults, of_threads.Alias(), has_columns ? team : threads, column};
    if ((block >= division.helpers) & division.are_owners_alone)
      return thread.own_alone(block - division.helpers);
    thread.share(block, static_cast<unsigned>(strip), area);
  };
  if constexpr (std::is_void_v<Index>) {
    const auto cut = detail::cut_call(call);
    detail::for_own_blocks(cut.offsets, division, own_block, [&](auto block) { work(cut, block); });
  } else {
    work(call, own_block);
  }
}

template <int N, class Index, class Reader, class Reducer, class Out>
void reduce_row_packs(gpu_call& gpu, const segments_call<Reader, Reducer, Out>& call) {
  using shape = row_shape<N, Index, Reader, Reducer>;
  using area = hand_over_area<state_t<Reducer>>;
  const std::int64_t columns = call.sink.out.columns;
  const team_shape across =
      shape_teams(columns / N, shape::threads, widest_team(call.offsets, shape::threads));
  const std::int64_t strips = across.by_strips.divisor();
  const std::int64_t wave = divide_up(gpu.device().multiprocessors * shape::resident, strips);

  // The items are the fewest rows that a helper's team gets.
  const tiling chosen =
      gpu.choose_tiling({{shape::threads, 8}, exactly(shape::threads), {1, 1 << 22}});
  const segment_division division =
      divide_rows(call.offsets,
                  {shape::threads, wave, area::helper_bytes(columns), call.reader.bytes(), strips},
                  across.teams, chosen.items_per_thread);
  const team_layout layout{across.lanes, across.teams,
                           static_cast<unsigned>(divide_up(1 << 16, across.lanes))};
  gpu.launch_in_slices(row_teams_kernel<N, Index, Reader, Reducer, Out>, chosen,
                       {division.blocks(), strips}, layout, division, call,
                       area{gpu, division, columns, strips}, gpu.faults());
}

template <class Reader, class Reducer, class Out>
void reduce_row_segments(gpu_call& gpu, const segments_call<Reader, Reducer, Out>& call) {
  constexpr std::size_t state_bytes = sizeof(state_t<Reducer>);
  static_assert(state_bytes <= largest_state / 2,
                "warpfit: on rows and matrices, a reducer's state may have at most 512 bytes");
  // A thread's states stay within 64 bytes.
  constexpr int n = 1 << (bits_of(within(64 / state_bytes, 1, Reader::pack_size)) - 1);
  const bool packs = call.reader.template can_pack<n>() && call.sink.template can_pack<n>();
  if (!detail::has_lean_form(call, packs ? n : 1))
    return detail::reduce_row_packs<1, void>(gpu, call);
  if constexpr (may_drop_weights<Reader, Reducer>) {
    if (packs && call.reader.indices.values.width == 4 && call.reader.is_plain_lookup())
      return detail::reduce_row_packs<n, std::int32_t>(
          gpu, segments_call{call.name, call.reader.as_plain_lookup(), call.offsets, call.reducer,
                             call.sink});
  }
  detail::with_lean_index(call.reader, [&](auto type) {
    using index = typename decltype(type)::type;
    if (packs) return detail::reduce_row_packs<n, index>(gpu, call);
    detail::reduce_row_packs<1, index>(gpu, call);
  });
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
