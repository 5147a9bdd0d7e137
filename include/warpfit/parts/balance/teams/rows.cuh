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

  static constexpr fitted::row_loop loop = [] {
    if (has_scores<Reader>) return fit::attention(sizeof(states));
    if (N == 8 && sizeof(states) == 32) return fit::eight_columns;
    if (is_lookup<Reader, Reducer>) return fit::lookup;
    return (is_bag<Reader> ? fit::bags : fit::memory)(sizeof(states));
  }();
  static constexpr int resident = loop.resident;
  static constexpr int own_batch = loop.own_batch;
  static constexpr int shared_batch = loop.shared_batch;
};

/// The matrix that a reader of rows reads.
template <class Reader>
auto rows_behind(const Reader& reader) {
  if constexpr (is_bag<Reader>) {
    return detail::parts_of(reader).table.values;
  } else if constexpr (is_loop<Reader>) {
    return strided<const char>{};
  } else {
    return reader.values;
  }
}

/// The memory that lies behind a reader of rows.
template <class Reader>
std::int64_t bytes_in(const Reader& reader) {
  const auto rows = detail::rows_behind(reader);
  std::int64_t bytes = rows.rows * rows.columns * std::int64_t{sizeof *rows.data};
  if constexpr (is_bag<Reader>) {
    const integer_array& indices = detail::parts_of(reader).indices.values;
    bytes += indices.size * indices.width;
  }
  return bytes;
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
template <int N, class Index, class Reader, class Reducer, class Sink>
struct row_thread {
  using state = state_t<Reducer>;
  using shape = row_shape<N, Reader, Reducer>;
  using states = typename shape::states;
  using folded = folded_row<Reducer, N, true>;
  using position = position_for<Index>;
  using entries = own_entries<position>;

  const segments_call<Reader, Reducer, Sink>& call;
  const team_offsets<position> offsets;
  const segment_division& division;
  const team_layout& layout;
  const fault_reporter& faults;
  states* of_threads;  // in shared memory
  int team;            // past the last if the thread has no columns
  position column;

  /// The usual case: each team takes whole segments, and no thread needs another.
  __device__ __forceinline__ void own_alone(unsigned round) const {
    if (offsets.plan.turns > 1) detail::touch_segments<1>(call.reader, offsets, round);
    if (team >= layout.teams) return;
#pragma unroll 1
    for (unsigned own = round + team, end = offsets.end_of_round(round); own < end;
         own += layout.teams)
      take_whole(own);
  }

  /// Several teams share each segment: as the owners of a round or, if the block `helps`, as that
  /// helper. Each folds its part, and the first team of a segment merges the others' states. The
  /// whole block calls it.
  __device__ __forceinline__ void share(bool helps, int helper, unsigned round, unsigned strip,
                                        const hand_over_area<state>& area) const {
    __shared__ block_splits splits;
    shared_job job{};
    if (helps) {
      splits.clear();
      helped_segment<position> part{};
      if (!detail::find_helped<shape::threads>(offsets, division, helper, team, part))
        return area.leave();
      const bool notes = static_cast<int>(threadIdx.x) == team * layout.lanes;
      job = {helpers_entries(part), part.segment,
             detail::duty_of(part, team, layout.teams, helper, notes, splits)};
    } else {
      job = owners_job(round);
    }

    job.own.segment = job.segment;
    folded total{call.reducer, of_threads[own_thread()]};
    detail::take_entries<Index, shape::shared_batch>(call.reader, total, job.own, faults);
    merge_teams(total, job.duty.later_teams);
    if (job.duty.side >= 0) {
      *reinterpret_cast<states*>(area.place(helper, job.duty.side) + column) = total.held;
    } else if (job.duty.later_teams >= 0) {
      store(job.segment, total.held);
    }
    if (helps)
      area.arrive(splits, strip * division.helpers,
                  [&](const split_segment& split) { finish(split, area); });
  }

 private:
  struct shared_job {
    entries own;
    position segment;
    leader_duty duty;
  };

  /// Whether the teams that share rows in memory take them in turn, and not in one run each.
  /// That reads narrow rows coalesced too, but changes their order.
  static constexpr bool takes_in_turn = commutes<Reducer> && !is_bag<Reader>;

  __device__ __forceinline__ void take_whole(unsigned own) const {
    const auto whole = detail::find_owned(offsets, division, own, faults);
    if (!whole.is_own() || !call.sink.takes(whole.length == 0)) return;
    folded_row<Reducer, N, false> total{call.reducer, *of_threads};
    total.expects_singles = offsets.plan.expects_singles;
    const entries all{whole.start, 1, whole.length,
                      column,      0, needs_segment<Reader> ? offsets.segment(own) : 0};
    detail::take_entries<Index, shape::own_batch>(call.reader, total, all, faults);
    store(offsets.segment(own), total.held);
  }

  __device__ __forceinline__ shared_job owners_job(unsigned round) const {
    const int shift = offsets.plan.ways_shift;
    const int ways = 1 << shift;
    const int way = team & (ways - 1);
    const unsigned own = round + (team >> shift);
    owned_segment<position> whole{0, -1};
    if (own < offsets.end_of_round(round))
      whole = detail::find_owned(offsets, division, own, faults);
    const bool leads = way == 0 && whole.is_own() && call.sink.takes(whole.length == 0);
    const int each = (whole.length + ways - 1 - (takes_in_turn ? way : 0)) >> shift;
    const int skipped = takes_in_turn ? way : way * each;
    return {{whole.start + skipped, takes_in_turn ? ways : 1,
             takes_in_turn ? each : min(each, whole.length - skipped), column,
             static_cast<position>(skipped)},
            offsets.segment(own),
            {leads ? ways - 1 : -1, -1}};
  }

  /// A team takes its own stretch. If one segment holds all of the block's stretches, and the
  /// teams may take rows in turn, they do that.
  __device__ __forceinline__ entries helpers_entries(const helped_segment<position>& part) const {
    if constexpr (takes_in_turn) {
      const position stretch = part.stretch;
      const position begin = part.position - team * stretch;
      const position last = begin + (layout.teams - 1) * stretch;
      const position from = begin - part.start < stretch ? part.start : begin;
      const position all = min(last + stretch, part.end) - from;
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

  /// The last helper of a split segment merges the states that all of them left, in order.
  __device__ __forceinline__ void finish(const split_segment& split,
                                         const hand_over_area<state>& area) const {
    constexpr int in_flight = sizeof(states) <= 16 ? 4 : 2;
    const int each = max((split.blocks() + layout.teams - 1) / layout.teams, in_flight);
    folded total{call.reducer, of_threads[own_thread()]};
#pragma unroll in_flight
    for (int k = team * each; k < min((team + 1) * each, split.blocks()); ++k)
      total.append(*reinterpret_cast<const states*>(area.left_by(split, k) + column));
    merge_teams(total, team == 0 ? (split.blocks() - 1) / each : 0);
    if (team == 0) store(split.segment, total.held);
    __syncthreads();
  }

  __device__ __forceinline__ void store(position segment, const states& total) const {
    call.sink.template store_pack<N>(call.reducer, segment, column, total);
  }
};

// A block is an owner or a helper, for one strip of the columns. A team's lanes lie across the
// strip, so every row is read coalesced, and each thread keeps several rows in flight. In a
// column-major matrix a strip is one column, and the threads that share a segment are neighbours.
template <int N, class Index, class Reader, class Reducer, class Sink,
          class Shape = row_shape<N, Reader, Reducer>>
__global__ void __launch_bounds__(Shape::threads,
                                  detail::resident_at_most(Shape::resident, Shape::threads))
    row_teams_kernel(first_block first, const __grid_constant__ team_layout layout,
                     const __grid_constant__ segment_division division,
                     const __grid_constant__ segments_call<Reader, Reducer, Sink> call,
                     const __grid_constant__ hand_over_area<state_t<Reducer>> area,
                     const __grid_constant__ fault_reporter faults) {
  using position = position_for<Index>;
  __shared__ unconstructed<typename Shape::states, Shape::threads> of_threads;
  const position block = static_cast<position>(first.x) + blockIdx.x;
  const position strip = static_cast<position>(first.y) + blockIdx.y;
  await_earlier_kernel();
  const team_offsets<position> offsets = detail::start_block(call.offsets, division, block);

  const auto thread = [&] {
    const int own = offsets.thread();
    const auto team = static_cast<int>(own * layout.per_lane >> 16);
    position column = ((strip - team) * layout.lanes + own) * N;
    if constexpr (wants_rows<Sink>) {
      // The whole team has to reach the functor, so lanes past the row repeat its last columns.
      if (call.sink.rows().team.lanes != 0)
        column = min(column, static_cast<position>(call.sink.columns() - N));
    }
    const bool has_columns =
        (team < layout.teams) & (column < static_cast<position>(call.sink.columns()));
    return row_thread<N, Index, Reader, Reducer, Sink>{call,
                                                       offsets,
                                                       division,
                                                       layout,
                                                       faults,
                                                       &of_threads[0],
                                                       has_columns ? team : Shape::threads,
                                                       column};
  };

  const bool helps = block < division.helpers;
  const auto owner = static_cast<unsigned>(block - division.helpers);
  if (!helps & offsets.plan.are_owners_alone)
    return offsets.for_each_round(owner, false, false,
                                  [&](unsigned round) { thread().own_alone(round); });
  offsets.for_each_round(owner, helps, true, [&](unsigned round) {
    thread().share(helps, static_cast<int>(block), round, static_cast<unsigned>(strip), area);
  });
}

/// The columns that a thread takes.
template <class Reader, class Reducer, class Sink>
int columns_each(const segments_call<Reader, Reducer, Sink>& call) {
  constexpr int n = detail::widest_columns<Reader, Reducer>();
  return call.reader.template can_pack<n>() && call.sink.template can_pack<n>() ? n : 1;
}

/// The team that holds a whole row of results. It has no lanes if there is none.
template <class Reader, class Reducer, class Sink>
row_team team_for_whole_rows(const segments_call<Reader, Reducer, Sink>& call) {
  using shape = row_shape<detail::widest_columns<Reader, Reducer>(), Reader, Reducer>;
  static_assert(shape::threads <= row_team::most_lanes);
  const std::int64_t lanes = call.sink.columns() / detail::columns_each(call);
  const bool fits = lanes != 0 && lanes <= shape::threads &&
                    !detail::is_column_major(detail::rows_behind(call.reader));
  return fits ? row_team::of(lanes) : row_team{0};
}

template <int N, class Reader, class Reducer, class Sink>
void launch_row_teams(gpu_call& gpu, segments_call<Reader, Reducer, Sink> call) {
  using shape = row_shape<N, Reader, Reducer>;
  using area = hand_over_area<state_t<Reducer>>;
  const std::int64_t columns = call.sink.columns();
  const bool is_by_column = detail::is_column_major(detail::rows_behind(call.reader));
  team_shape across = shape_teams(columns / N, shape::threads,
                                  is_by_column ? 1 : widest_team(call.offsets, shape::threads));
  if constexpr (wants_rows<Sink>) {
    if (const int lanes = call.sink.rows().team.lanes; lanes != 0)
      across = shape_teams(lanes, shape::threads, lanes);
  }
  if constexpr (has_scores<Reader>) {
    auto& scores = cuda::std::get<0>(call.reader.inputs);
    scores.is_shared =
        across.lanes % scoring_lanes == 0 && scores.head_width() % scoring_lanes == 0;
  }
  const std::int64_t strips = across.by_strips.divisor();
  const std::int64_t wave = cuda::ceil_div(gpu.device().multiprocessors * shape::resident, strips);

  // The tiling's items are the fewest rows that a helper's team gets.
  const tiling chosen = gpu.choose_tiling(
      {{shape::threads, fitted::teams::least_for_a_helper}, exactly(shape::threads), {1, 1 << 22}});
  const segment_division division =
      divide_segments(call.offsets, {shape::threads, across.teams, 0, wave, strips, is_by_column},
                      {across.teams, chosen.items_per_thread, area::helper_bytes(columns),
                       detail::bytes_in(call.reader)},
                      detail::reads_lean<N>(call.reader) && columns <= INT32_MAX);
  const team_layout layout{across.lanes, across.teams,
                           static_cast<unsigned>(cuda::ceil_div(1 << 16, across.lanes))};

  const auto kernel = detail::form_for<Sink>(call.reader, division, [](auto index) {
    return row_teams_kernel<N, decltype(index), Reader, Reducer, Sink>;
  });
  gpu.overlapping_if_short(call.values())
      .launch_in_slices(kernel, chosen, {division.blocks(), strips}, layout, division, call,
                        area{gpu, division, columns, strips}, gpu.faults());
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
