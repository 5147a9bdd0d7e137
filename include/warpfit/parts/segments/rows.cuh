// Segments of rows, reduced column by column. The columns of a matrix are the case of one segment.
#pragma once

#include <cuda/std/utility>

#include <warpfit/parts/segments/carries.cuh>
#include <warpfit/sizing/team_shape.hpp>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

/// How a block's threads lie over the rows: teams of `lanes` threads, each with N columns.
struct team_layout : team_shape {
  std::int64_t team_cost;  // its stretch of the merge path
};

template <class State, int N>
inline constexpr int row_threads = detail::threads_that_hold<State>(2 * N, 256);

/// One team's walk over its rows, for one thread's N columns.
template <int N, class Source, class Reducer, class Out>
struct row_walk {
  using state = state_t<Reducer>;
  using states = state[N];

  const segments_call<Source, Reducer, Out>& call;
  const fault_reporter& faults;
  std::int64_t column;

  __device__ void reset(states& open) const {
#pragma unroll
    for (state& s : open) s = call.reducer.identity();
  }

  __device__ void store(std::int64_t segment, const states& done) const {
    call.sink.store_each(call.reducer, done, ~0U, segment, 0, column, 1);
  }

  /// Takes rows `step` apart, from `at` up to `to`. The first segment to end goes to `head`, later
  /// ones to the output, and the rest to `tail`. It is one flat loop, so that the teams of a warp
  /// stay in step. `to` is in shared memory, which leaves the registers to the rows in flight. Only
  /// bad offsets make a stretch longer than `most_rows`.
  __device__ void run(segment_cut at, const volatile segment_cut& to, int most_rows, int step,
                      states& head, states& tail) const {
    constexpr int batch = Source::template batch<N>;
    const segment_offsets& offsets = call.offsets;
    states open;
    reset(open);
    std::int64_t index = 0;
    int left = 0;
    const auto enter_segment = [&] {
      const std::int64_t end = at.segment < to.segment ? offsets[at.segment + 1] : to.position;
      left = static_cast<int>(within(lesser(end, to.position) - at.position, 0, most_rows));
      most_rows -= left;
      if constexpr (uses_index<Reducer>) index = at.position - offsets[at.segment];
    };
    enter_segment();
    for (bool is_first = true;;) {
      if (left > 0) {
        const int count = left >= batch * step ? batch
                          : step == 1          ? left
                                               : (left + step - 1) / step;
        call.source.take_rows(call.reducer, open, at.position, index, step, count, column, faults);
        at.position += count * step;
        index += count * step;
        left -= count * step;
        if (left > 0) continue;
      }
      if (at.segment >= to.segment) break;
      if (cuda::std::exchange(is_first, false)) {
        copy(open, head);
      } else {
        store(at.segment, open);
      }
      reset(open);
      ++at.segment;
      enter_segment();
    }
    copy(open, tail);
  }

  __device__ void join(const states& earlier, const states& later, states& joined) const {
#pragma unroll
    for (int k = 0; k < N; ++k) joined[k] = call.reducer.merge(earlier[k], later[k]);
  }

  __device__ static void leave(const states& from, state* carry, std::int64_t column_stride) {
#pragma unroll
    for (int k = 0; k < N; ++k) carry[k * column_stride] = from[k];
  }

  __device__ static void copy(const states& from, states& to) {
#pragma unroll
    for (int k = 0; k < N; ++k) to[k] = from[k];
  }
};

// Lanes lie across the columns, so every row is read coalesced, and each team walks an equal
// stretch of the merge path with several rows in flight. What the teams leave open is joined in
// shared memory. In a tile that lies inside one segment the teams take the rows in turn instead,
// which keeps narrow rows coalesced too.
template <int N, class Source, class Reducer, class Out>
__global__ void __launch_bounds__(row_threads<state_t<Reducer>, N>,
                                  sizeof(state_t<Reducer>) * N <= 16 ? 3 : 2)
    segment_rows_kernel(tile_schedule schedule, team_layout layout, merge_path path,
                        const __grid_constant__ segments_call<Source, Reducer, Out> call,
                        tile_carries<state_t<Reducer>> carries,
                        const __grid_constant__ fault_reporter faults) {
  using state = state_t<Reducer>;
  using walk = row_walk<N, Source, Reducer, Out>;
  constexpr int threads = row_threads<state, N>;
  __shared__ segment_cut cuts[threads + 1];
  __shared__ cub::Uninitialized<state[N]> heads[threads];
  __shared__ cub::Uninitialized<state[N]> tails[threads];
  const int thread = static_cast<int>(threadIdx.x);
  const int team = thread / layout.lanes;

  for (const std::int64_t unit : own_tiles(schedule)) {
    const auto [tile, strip] = layout.by_strips.divide(unit);

    carries.ensure_cuts(path, tile);
    const segment_cut from = carries.cuts[tile];
    const segment_cut to = carries.cuts[tile + 1];
    const bool in_turn = commutes<Reducer> && from.segment == to.segment;
    const walk own{call, faults, (strip * layout.lanes + thread % layout.lanes) * N};
    const bool works = team < layout.teams && own.column < call.sink.out.columns;
    if (strip == 0) {
#pragma unroll 1
      for (std::int64_t i = from.segment + thread; i <= to.segment; i += threads)
        check_offset{call.offsets, faults}(i);
    }
    if (thread < layout.teams) {
      const std::int64_t cost = tile * path.tile_cost + thread * layout.team_cost;
      cuts[thread] = thread == 0 || in_turn ? from : path.cut_at(cost, from.segment, to.segment);
    }
    if (thread == 0) cuts[layout.teams] = to;
    __syncthreads();

    if (works) {
      const segment_cut begin{cuts[team].segment, cuts[team].position + (in_turn ? team : 0)};
      own.run(begin, cuts[in_turn ? layout.teams : team + 1],
              static_cast<int>(in_turn ? path.tile_cost : layout.team_cost) + 1,
              in_turn ? layout.teams : 1, heads[thread].Alias(), tails[thread].Alias());
    }
    __syncthreads();

    // A scan leaves each team's tail holding all that the tile has of that segment so far.
    state joined[N];
    for (int distance = 1; distance < layout.teams; distance *= 2) {
      const bool joins =
          works && team >= distance && cuts[team + 1 - distance].segment == cuts[team + 1].segment;
      if (joins)
        own.join(tails[thread - distance * layout.lanes].Alias(), tails[thread].Alias(), joined);
      __syncthreads();
      if (joins) walk::copy(joined, tails[thread].Alias());
      __syncthreads();
    }
    if (works && cuts[team + 1].segment > cuts[team].segment) {
      walk::copy(heads[thread].Alias(), joined);
      if (team > 0) own.join(tails[thread - layout.lanes].Alias(), joined, joined);
      if (tile == 0 || cuts[team].segment > cuts[0].segment) {
        own.store(cuts[team].segment, joined);
      } else {
        own.leave(joined, carries.heads + carries.slot(tile, own.column), carries.tiles);
      }
    }
    if (works && team == layout.teams - 1 && tile + 1 < carries.tiles) {
      own.leave(tails[thread].Alias(), carries.tails + carries.slot(tile, own.column),
                carries.tiles);
    }
    __syncthreads();
  }
}

/// Rows for each team: a few waves of blocks, with carries of at most 1 MiB plus 1% of the input.
template <class State>
std::int64_t default_team_cost(std::int64_t cost, std::int64_t columns, std::int64_t input_bytes,
                               std::int64_t teams, std::int64_t wanted_tiles) {
  constexpr std::int64_t shortest = 8;
  constexpr std::int64_t longest = 4096;  // keeps a floating sum's error small
  const std::int64_t budget = fixed_workspace_bytes - 4 * allocation_alignment + input_bytes / 100;
  const std::int64_t tile_bytes =
      2 * columns * std::int64_t{sizeof(State)} + std::int64_t{sizeof(segment_cut)};
  const std::int64_t most_tiles = greater(budget / tile_bytes, 1);
  return greater(within(divide_up(cost, wanted_tiles * teams), shortest, longest),
                 divide_up(cost, most_tiles * teams));
}

template <int N, class Source, class Reducer, class Out>
void reduce_row_packs(gpu_call& gpu, const segments_call<Source, Reducer, Out>& call) {
  using state = state_t<Reducer>;
  constexpr int threads = row_threads<state, N>;
  constexpr int waves = 4;
  constexpr int most_items = 1 << 22;
  const auto kernel = segment_rows_kernel<N, Source, Reducer, Out>;
  const std::int64_t columns = call.sink.out.columns;
  const team_shape across = shape_teams(columns / N, threads);
  const std::int64_t strips = across.by_strips.divisor();

  const std::int64_t resident = gpu.resident_blocks(kernel, threads);
  merge_path path{call.offsets, 0};
  const std::int64_t items = detail::default_team_cost<state>(
      path.cost(), columns, call.source.bytes(), across.teams, divide_up(waves * resident, strips));
  const tiling chosen = gpu.choose_tiling(
      {{threads, static_cast<int>(lesser(items, most_items))}, exactly(threads), {1, most_items}});
  path.tile_cost = std::int64_t{chosen.items_per_thread} * across.teams;
  const team_layout layout{across, chosen.items_per_thread};
  detail::with_carries(gpu, call, path, resident, [&](const auto& carries) {
    gpu.launch(kernel, gpu.size_launch(chosen, carries.tiles * strips, 2 * waves * resident),
               layout, path, call, carries, gpu.faults());
  });
}

template <class Source, class Reducer, class Out>
void reduce_row_segments(gpu_call& gpu, const segments_call<Source, Reducer, Out>& call) {
  static_assert(sizeof(state_t<Reducer>) <= largest_state / 2,
                "warpfit: on rows and matrices, a reducer's state may have at most 512 bytes");
  // A thread's states stay within 64 bytes.
  constexpr int n = 1 << (bits_of(within(64 / sizeof(state_t<Reducer>), 1, Source::pack_size)) - 1);
  if (call.source.template can_pack<n>()) return detail::reduce_row_packs<n>(gpu, call);
  detail::reduce_row_packs<1>(gpu, call);
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
