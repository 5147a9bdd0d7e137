// The route `teams` on rows, which are reduced column by column; see division.hpp. The columns of a
// matrix are the case of one segment.
#pragma once

#include <warpfit/parts/balance/teams/bag_loop.cuh>
#include <warpfit/parts/balance/teams/long_segments.cuh>
#include <warpfit/parts/balance/teams/touch.cuh>
#include <warpfit/parts/block/block_scan.cuh>
#include <warpfit/sizing/team_shape.hpp>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

/// The block of a kernel in which each thread has N columns.
template <int N, class Reader, class Reducer>
struct row_shape {
  using fit = fitted::row_teams;
  using states = bundle<state_t<Reducer>, N>;
  static constexpr int threads = detail::threads_that_hold<states>(2, fit::threads);

  static constexpr bool is_lookup = N > 1 && is_bag<Reader> && !is_mapped_reader<Reader> &&
                                    std::is_same_v<Reducer, sum_reducer<float>>;
  static constexpr fitted::row_loop loop = is_lookup                        ? fit::lookup
                                           : N == 8 && sizeof(states) == 32 ? fit::eight_columns
                                           : is_bag<Reader> ? fit::bags(sizeof(states))
                                                            : fit::memory(sizeof(states));
  static constexpr int resident = loop.resident;
  static constexpr int own_batch = loop.own_batch;
  static constexpr int shared_batch = loop.shared_batch;
};

/// The memory that lies behind a reader of rows.
template <class T>
std::int64_t bytes_in(const memory_reader<T, true>& matrix) {
  return matrix.size() * matrix.columns() * matrix.item_bytes;
}

template <class Bag>
std::int64_t bytes_in(const Bag& reader) {
  const auto bag = detail::parts_of(reader);
  return detail::bytes_in(bag.table) + bag.indices.size() * bag.indices.values.width;
}

/// The most columns that a thread takes; a power of two.
template <class Reader, class Reducer>
constexpr int widest_columns() {
  constexpr std::size_t bytes = sizeof(state_t<Reducer>);
  static_assert(bytes <= largest_state / 2,
                "warpfit: on rows and matrices, a reducer's state may have at most 512 bytes");
  return 1 << (bits_of(within(fitted::row_teams::state_bytes / bytes, 1, Reader::pack_size)) - 1);
}

struct team_layout {
  int lanes;
  int teams;
  unsigned per_lane;  // 2^16 / lanes, rounded up: multiplying by it divides a thread's number
};

/// One thread's work.
template <int N, class Reader, class Reducer, class Sink>
struct row_thread {
  using state = state_t<Reducer>;
  using shape = row_shape<N, Reader, Reducer>;
  using states = typename shape::states;
  using folded = folded_row<Reducer, N, true>;

  const segments_call<Reader, Reducer, Sink>& call;
  const team_offsets offsets;
  const segment_division& division;
  const team_layout& layout;
  states* of_threads;                // in shared memory
  int team;                          // past the last if the thread has no columns
  const std::int64_t& first_column;  // of the launch
  unsigned own_column;

  /// The usual case: each team takes whole segments, and no thread needs another.
  __device__ __forceinline__ void own_alone(unsigned round) const {
    if (offsets.plan.turns > 1) detail::touch_segments<1>(call.reader, offsets, round);
    if (team >= layout.teams) return;
    const auto take_turns = [&, end = offsets.end_of_round(round)](auto batch) {
#pragma unroll 1
      for (unsigned own = round + team; own < end; own += layout.teams)
        take_whole<decltype(batch)::value>(own);
    };
    offsets.plan.expects_singles ? take_turns(constant<2>{})
                                 : take_turns(constant<shape::own_batch>{});
  }

  /// Several teams share each segment: as the helper of that number or, if that is -1, as the
  /// owners of a round.
  /// Each folds its part, and the first team of a segment merges the others' states.
  __device__ __forceinline__ void share(int helper, unsigned round, unsigned strip,
                                        const hand_over_area<state>& area) const {
    __shared__ block_splits splits;
    const bool helps = helper >= 0;
    shared_job job{};
    if (helps) {
      splits.clear();
      helped_segment part{};
      if (!detail::find_helped<shape::threads>(offsets, division, helper, team, part))
        return area.leave();
      const bool notes = static_cast<int>(threadIdx.x) == team * layout.lanes;
      job = {helpers_entries(part), static_cast<std::int64_t>(part.segment),
             detail::duty_of(part, team, layout.teams, helper, notes, splits)};
    } else {
      job = owners_job(round);
    }

    folded total{call.reducer, of_threads[own_thread()]};
    detail::take_entries<shape::shared_batch>(call.reader, total, job.own, offsets.plan.wrong);
    merge_teams(total, job.duty.later_teams);
    if (job.duty.side >= 0) {
      *reinterpret_cast<states*>(area.place(helper, job.duty.side) + column()) = total.held;
    } else if (job.duty.later_teams >= 0) {
      store(job.segment, total.held);
    }
    if (helps)
      area.arrive(splits, strip * division.helpers,
                  [&](const split_segment& split) { finish(split, area); });
  }

 private:
  struct shared_job {
    own_entries own;
    std::int64_t segment;
    leader_duty duty;
  };

  /// Whether the teams that share rows in memory take them in turn, and not in one stretch each.
  /// That reads narrow rows coalesced too, but changes their order.
  static constexpr bool takes_in_turn = commutes<Reducer> && !is_bag<Reader>;

  __device__ std::int64_t column() const { return first_column + own_column; }

  template <int Batch>
  __device__ __forceinline__ void take_whole(unsigned own) const {
    const owned_segment whole = detail::find_owned(offsets, division, own);
    if (!whole.is_own() || !call.sink.takes(whole.length == 0)) return;
    folded_row<Reducer, N, false> total{call.reducer, *of_threads};
    detail::take_entries<Batch>(call.reader, total, {whole.start, 1, whole.length, column(), 0},
                                offsets.plan.wrong);
    store(offsets.segment(own), total.held);
  }

  __device__ __forceinline__ shared_job owners_job(unsigned round) const {
    const int shift = offsets.plan.ways_shift;
    const int ways = 1 << shift;
    const int way = team & (ways - 1);
    const unsigned own = round + (team >> shift);
    owned_segment whole{0, -1};
    if (own < offsets.end_of_round(round)) whole = detail::find_owned(offsets, division, own);
    const bool leads = way == 0 && whole.is_own() && call.sink.takes(whole.length == 0);
    const int each = (whole.length + ways - 1 - (takes_in_turn ? way : 0)) >> shift;
    const int skipped = takes_in_turn ? way : way * each;
    return {{whole.start + skipped, takes_in_turn ? ways : 1,
             takes_in_turn ? each : min(each, whole.length - skipped), column(),
             static_cast<std::uint64_t>(skipped)},
            offsets.segment(own),
            {leads ? ways - 1 : -1, -1}};
  }

  /// A team takes its own stretch. If one segment holds all of the block's, they take turns.
  __device__ __forceinline__ own_entries helpers_entries(const helped_segment& part) const {
    if constexpr (takes_in_turn) {
      const std::uint64_t stretch = part.stretch;
      const std::uint64_t begin = part.position - team * stretch;
      const std::uint64_t last = begin + (layout.teams - 1) * stretch;
      const std::uint64_t from = begin - part.start < stretch ? part.start : begin;
      const std::uint64_t all = min(last + stretch, part.end) - from;
      if (part.exists && part.start <= begin && part.end > last && all <= INT32_MAX / 2) {
        const int count = (static_cast<int>(all) - team + layout.teams - 1) / layout.teams;
        return {from + team, layout.teams, count, column(), from + team - part.start};
      }
    }
    return {part.first(), 1, part.count(), column(), part.first() - part.start};
  }

  /// The whole block calls it. This thread adds the states of so many teams after its own.
  __device__ __forceinline__ void merge_teams(folded& total, int later_teams) const {
    states* own = of_threads + own_thread();
    *own = total.held;
    __syncthreads();
#pragma unroll 4
    for (int k = 1; k <= later_teams; ++k) total.append(own[k * layout.lanes]);
  }

  /// The last helper of a split segment merges the states that all of them left, in order.
  __device__ __forceinline__ void finish(const split_segment& split,
                                         const hand_over_area<state>& area) const {
    constexpr int in_flight = sizeof(states) <= 16 ? 4 : 2;
    const int each = max((split.blocks() + layout.teams - 1) / layout.teams, in_flight);
    folded total{call.reducer, of_threads[own_thread()]};
#pragma unroll in_flight
    for (int k = team * each; k < min((team + 1) * each, split.blocks()); ++k)
      total.append(*reinterpret_cast<const states*>(area.left_by(split, k) + column()));
    merge_teams(total, team == 0 ? (split.blocks() - 1) / each : 0);
    if (team == 0) store(split.segment, total.held);
    __syncthreads();
  }

  __device__ __forceinline__ void store(std::int64_t segment, const states& total) const {
    call.sink.template store_pack<N>(call.reducer, segment, column(), total);
  }
};

// A block is an owner or a helper, for one strip of the columns. A team's lanes lie across the
// strip, so every row is read coalesced, and each thread keeps several rows in flight.
template <int N, class Reader, class Reducer, class Sink,
          class Shape = row_shape<N, Reader, Reducer>>
__global__ void __launch_bounds__(Shape::threads,
                                  detail::resident_at_most(Shape::resident, Shape::threads))
    row_teams_kernel(first_block first, const __grid_constant__ team_layout layout,
                     const __grid_constant__ segment_division division,
                     const __grid_constant__ segments_call<Reader, Reducer, Sink> call,
                     const __grid_constant__ hand_over_area<state_t<Reducer>> area,
                     const __grid_constant__ fault_reporter faults) {
  __shared__ cub::Uninitialized<typename Shape::states[Shape::threads]> of_threads;
  const std::int64_t block = first.x + blockIdx.x;
  const team_offsets offsets = start_block(call.offsets, division, block);
  const std::int64_t first_column = first.y * layout.lanes * N;

  const auto thread = [&] {
    const int own = own_thread();
    const auto team = static_cast<int>(own * layout.per_lane >> 16);
    const unsigned column = ((blockIdx.y - team) * layout.lanes + own) * N;
    const bool has_columns = (team < layout.teams) & (first_column + column < call.sink.columns());
    return row_thread<N, Reader, Reducer, Sink>{call,
                                                offsets,
                                                division,
                                                layout,
                                                of_threads.Alias(),
                                                has_columns ? team : Shape::threads,
                                                first_column,
                                                column};
  };

  // A block mostly has one round.
  const int helper = block < division.helpers ? static_cast<int>(block) : -1;
  if (helper < 0 && offsets.plan.are_owners_alone) {
#pragma unroll 1
    for (unsigned round = 0; round < offsets.plan.left; round += offsets.plan.round_stride)
      thread().own_alone(round);
  } else {
#pragma unroll 1
    for (unsigned round = 0; helper >= 0 || round < offsets.plan.left;
         round += offsets.plan.round_stride) {
      if (round != 0) __syncthreads();
      thread().share(helper, round, static_cast<unsigned>(first.y) + blockIdx.y, area);
      if (helper >= 0) break;
    }
  }
  offsets.plan.wrong.report(call.offsets, detail::indices_of(call.reader), faults);
}

template <int N, class Reader, class Reducer, class Sink>
void launch_row_teams(gpu_call& gpu, const segments_call<Reader, Reducer, Sink>& call) {
  using shape = row_shape<N, Reader, Reducer>;
  using area = hand_over_area<state_t<Reducer>>;
  const std::int64_t columns = call.sink.columns();
  const team_shape across =
      shape_teams(columns / N, shape::threads, widest_team(call.offsets, shape::threads));
  const std::int64_t strips = across.by_strips.divisor();
  const std::int64_t wave = divide_up(gpu.device().multiprocessors * shape::resident, strips);

  // The tiling's items are the fewest rows that a helper's team gets.
  const tiling chosen = gpu.choose_tiling(
      {{shape::threads, fitted::teams::least_for_a_helper}, exactly(shape::threads), {1, 1 << 22}});
  const segment_division division =
      divide_segments(call.offsets, {shape::threads, across.teams, 0, wave, strips},
                      {across.teams, chosen.items_per_thread, area::helper_bytes(columns),
                       detail::bytes_in(call.reader)});
  const team_layout layout{across.lanes, across.teams,
                           static_cast<unsigned>(divide_up(1 << 16, across.lanes))};
  gpu.launch_in_slices(row_teams_kernel<N, Reader, Reducer, Sink>, chosen,
                       {division.blocks(), strips}, layout, division, call,
                       area{gpu, division, columns, strips}, gpu.faults());
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
