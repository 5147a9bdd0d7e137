// The route `chunks` of the softmax.
//
// A block fills a tile with as many whole segments as fit, so those are read once. Its columns lie
// one after another in shared memory, which makes rows the same problem as elements. A longer
// segment is read twice. Where pieces cut it, each leaves its state in pass 1, and in pass 2 merges
// all of them in order. So the bits repeat.
//
// Short segments of wide rows need no tile: each team of threads takes whole segments, and reads
// them a second time from L1.
#pragma once

#include <warpfit/parts/balance/chunks/kernel.cuh>
#include <warpfit/parts/read/cells.hpp>
#include <warpfit/ragged/detail/softmax_call.hpp>
#include <warpfit/ragged/detail/softmax_tile.cuh>
#include <warpfit/runtime/tuning/fitted.hpp>

namespace warpfit::detail {

/// A strip has `width` columns. Towards global memory, a team of threads lies across them.
struct softmax_layout {
  static constexpr int widest = 16;

  divider<int> by_width;
  divider<int> by_teams;
  int pitch;  // of a column in shared memory

  // From one of a thread's rows to the next. The teams are a multiple of a thread's items, which
  // makes that step even in shared memory too.
  int in_bytes;
  int out_bytes;
  int staged_step;

  // If there are no tiles: the threads across a strip, each with `team_columns` of its columns.
  int team_columns = 0;
  divider<int> by_lanes = {};
};

inline namespace WARPFIT_ABI {

template <class Call>
struct softmax_work : chunk_work {
  using number = typename Call::number;
  using reducer = typename Call::reducer;
  using state = state_t<reducer>;
  using note = std::int64_t;  // where the segment begins
  static constexpr int passes = 2;
  static constexpr int items = fitted::softmax::thread_bytes / sizeof(number);
  using result = std::decay_t<decltype(*std::declval<Call>().out.data)>;
  static constexpr int pack_size = pack_items<typename Call::value, result, number>;

  Call call;
  softmax_layout layout;
  std::int64_t most_pieces;
  state* of_pieces;  // [piece][side][column]: side 0 began earlier, and side 1 begins in the piece

  __device__ note note_for(const listed_segment& segment, std::int64_t /*shift*/,
                           char /*none*/) const {
    return segment.begin;
  }

  __device__ __forceinline__ void visit(const segment_chunk<note, each>& chunk,
                                        const chunk_job& job, int pass,
                                        const fault_reporter& faults) const {
    __shared__ state totals[chunk_threads];
    const int tile_rows =
        layout.team_columns != 0 ? fitted::softmax::longest_for_a_team : teams() * items;
    if constexpr (!Call::has_views) {
      if (layout.team_columns != 0) {
        const bool has_long =
            pass == passes || (layout.team_columns == 1 ? take_by_teams<1>(chunk, job)
                                                        : take_by_teams<pack_size>(chunk, job));
        if (__syncthreads_or(has_long ? 1 : 0) == 0) return;
      }
    }
    for (int segment = chunk.find(0, job.segments); chunk.starts[segment] < job.size;) {
      const int start = chunk.starts[segment];
      if (end_of(chunk, job, segment) - start > tile_rows) {
        take_long(chunk, job, segment++, pass, totals, faults);
      } else if (pass == passes) {
        segment = max(segment + 1, chunk.find(job.size - 1, job.segments));
      } else if (start < 0 || layout.team_columns != 0) {
        ++segment;
      } else {
        const int fitting = start + tile_rows >= job.relative(job.total)
                                ? job.segments
                                : chunk.find(start + tile_rows, job.segments);
        segment = min(fitting, chunk.find(job.size - 1, job.segments) + 1);
        take_tile(chunk, job, start, end_of(chunk, job, segment - 1) - start, totals, faults);
      }
    }
  }

 private:
  /// A thread's rows in global memory, `teams()` apart, in its column.
  struct own_cells {
    std::int64_t row;
    std::int64_t column;
    int count;
  };

  __device__ int teams() const { return layout.by_teams.divisor(); }
  __device__ int width() const { return layout.by_width.divisor(); }

  __device__ static int end_of(const segment_chunk<note, each>& chunk, const chunk_job& job,
                               int segment) {
    return min(chunk.starts[segment + 1], job.relative(job.total));
  }

  __device__ own_cells cells_in(const chunk_job& job, int start, int rows) const {
    const auto [team, lane] = layout.by_width.divide(own_thread());
    const std::int64_t column = std::int64_t{job.strip} * width() + lane;
    const int count = layout.by_teams.divide(max(rows + teams() - 1 - team, 0)).quotient;
    return {job.first() + start + team, column,
            team < teams() && column < call.out.columns ? count : 0};
  }

  /// Calls visit(k, cell) for N cells that lie so many bytes apart. Those of dense rows that fill
  /// the block have constant distances, which cost no instruction.
  template <int N, class T, class Visit>
  __device__ __forceinline__ static void for_each_spaced(T* cell, int bytes, Visit visit) {
    cell = detail::pinned(cell);
    if (bytes == chunk_threads * int{sizeof(T)}) {
#pragma unroll
      for (int k = 0; k < N; ++k) visit(k, cell + k * chunk_threads);
    } else {
#pragma unroll
      for (int k = 0; k < N; ++k, cell = detail::advanced(cell, 1, bytes)) visit(k, cell);
    }
  }

  /// Those past the end are -inf.
  template <int N>
  __device__ __forceinline__ void read(number (&x)[N], const own_cells& own,
                                       [[maybe_unused]] const fault_reporter& faults) const {
    const number nothing = reducer{}.identity().max;
    if constexpr (Call::has_views) {
      pack<typename Call::value, 1> loaded[N] = {};
      // With a product in 32 bits, the compiler keeps all N of them in registers, and spills.
      const listed_at rows{[&](int k) { return own.row + std::int64_t{k} * teams(); }, own.count};
      detail::read_packs(loaded, call.in, rows, [&](int /*k*/) { return own.column; }, faults);
#pragma unroll
      for (int k = 0; k < N; ++k)
        x[k] = k < own.count ? detail::convert<number>(loaded[k].at[0]) : nothing;
    } else {
      for_each_spaced<N>(&call.in.values(own.row, own.column), layout.in_bytes,
                         [&](int k, const auto* from) {
                           x[k] = k < own.count ? detail::convert<number>(*from) : nothing;
                         });
    }
  }

  template <int N, class ValueAt>
  __device__ __forceinline__ void write(const own_cells& own, ValueAt value_at) const {
    for_each_spaced<N>(&call.out(own.row, own.column), layout.out_bytes, [&](int k, auto* to) {
      const auto value = detail::convert<std::decay_t<decltype(*to)>>(value_at(k));
      if (k < own.count) *to = value;
    });
  }

  /// Asks for the next tile, while this one is worked on.
  __device__ void prefetch(const chunk_job& job, int start) const {
    const int rows = min(job.size - start, teams() * items);
    if constexpr (!Call::has_views) {
      if (call.in.columns() != width()) {
        if (own_thread() < rows && call.in.values.column_stride == 1)
          detail::touch_in_l2(&call.in.values(job.first() + start + own_thread(),
                                              std::int64_t{job.strip} * width()));
        return;
      }
    }
    if (threadIdx.x == 0 && rows > 0) call.in.prefetch(job.first() + start, rows);
  }

  __device__ __forceinline__ void take_tile(const segment_chunk<note, each>& chunk,
                                            const chunk_job& job, int start, int rows,
                                            state* totals, const fault_reporter& faults) const {
    // A spare word after each thread's values keeps those in different banks.
    __shared__ number tile[chunk_threads * (items + 1) + softmax_layout::widest * warp_lanes];
    const auto has_team = [&] { return own_thread() < teams() * width(); };
    // It gives the places of the thread's coalesced cells, one after another.
    const auto staging = [&] {
      const auto [team, lane] = layout.by_width.divide(own_thread());
      return [at = tile + lane * layout.pitch + team + team / items, step = layout.staged_step](
                 int /*k*/) mutable -> number& { return *cuda::std::exchange(at, at + step); };
    };
    number x[items];
    const own_cells coalesced = cells_in(job, start, rows);
    read(x, coalesced, faults);
    prefetch(job, start + rows);

    const auto [column, part] = layout.by_teams.divide(own_thread());
    const int count = column < width() ? min(rows - part * items, items) : 0;
    unsigned ends = count < items ? 1U << (items - 1) : 0;
    int end = 1;
    if (count > 0) {
      const int first = start + part * items;
      int segment = chunk.find(first, job.segments);
      const int last_end = job.relative(job.total);
      while ((end = min(chunk.starts[++segment], last_end) - first) <= count) {
        ends |= 1U << (end - 1);
        if (end == count) break;
      }
    }
    if (has_team()) {
      auto staged = staging();
#pragma unroll
      for (int k = 0; k < items; ++k) staged(k) = x[k];
    }
    __syncthreads();

    number* own = tile + column * layout.pitch + part * (items + 1);
#pragma unroll
    for (int k = 0; k < items; ++k) x[k] = own[k];
    detail::softmax_across_threads(x, ends, own_thread() + (end - 1) / items, totals);
#pragma unroll
    for (int k = 0; k < items; ++k) own[k] = x[k];
    __syncthreads();
    if (has_team()) write<items>(cells_in(job, start, rows), staging());
  }

  /// Takes the short segments that start in the job. True if the thread has met a longer one.
  template <int N>
  __device__ __forceinline__ bool take_by_teams(const segment_chunk<note, each>& chunk,
                                                const chunk_job& job) const {
    const auto [team, lane] = layout.by_lanes.divide(own_thread());
    const int all_teams = layout.by_lanes.divide(chunk_threads).quotient;
    const std::int64_t column = std::int64_t{job.strip} * width() + lane * N;
    if (team >= all_teams || column >= call.out.columns) return false;
    bool has_long = false;
#pragma unroll 1
    for (int segment = chunk.find(0, job.segments) + team;
         segment < job.segments && chunk.starts[segment] < job.size; segment += all_teams) {
      const int start = chunk.starts[segment];
      const int rows = end_of(chunk, job, segment) - start;
      has_long |= rows > fitted::softmax::longest_for_a_team;
      if (start < 0 || rows > fitted::softmax::longest_for_a_team) continue;
      detail::softmax_down_columns<number, N>(
          &call.in.values(job.first() + start, column), call.in.values.row_stride,
          &call.out(job.first() + start, column), call.out.row_stride, rows);
    }
    return has_long;
  }

  /// The whole block calls it. Every thread gets its column's total.
  __device__ __forceinline__ state merge_teams(const state& own, state* totals) const {
    const auto [team, lane] = layout.by_width.divide(own_thread());
    totals[threadIdx.x] = own;
#pragma unroll 1
    for (int step = 1; step < teams(); step *= 2) {
      __syncthreads();
      if ((team & (2 * step - 1)) == 0 && team + step < teams())
        totals[threadIdx.x] =
            reducer{}.merge(totals[threadIdx.x], totals[threadIdx.x + step * width()]);
    }
    __syncthreads();
    const state all = totals[lane];
    __syncthreads();
    return all;
  }

  /// The part of a long segment that lies in the job.
  __device__ __forceinline__ void take_long(const segment_chunk<note, each>& chunk,
                                            const chunk_job& job, int segment, int pass,
                                            state* totals, const fault_reporter& faults) const {
    const int start = chunk.starts[segment];
    const int end = end_of(chunk, job, segment);
    const bool is_cut = start < 0 || end > job.size;
    if (pass == passes && !is_cut) return;
    const auto [team, lane] = layout.by_width.divide(own_thread());
    const auto left_by = [&, lane = lane](std::int64_t of_chunk, bool is_first) -> state& {
      return of_pieces[(2 * (job.piece + of_chunk) + (is_first ? 1 : 0)) * width() + lane];
    };
    const auto for_each_batch = [&](auto use) {
      own_cells own = cells_in(job, max(start, 0), min(end, job.size) - max(start, 0));
#pragma unroll 1
      for (; own.count > 0; own.count -= items, own.row += items * teams()) {
        number x[items];
        read(x, own, faults);
        use(x, own);
      }
    };

    state total = reducer{}.identity();
    const int piece = job.piece_size;
    if (pass == passes) {
      const std::int64_t first = within(chunk.notes[segment] - job.start, 0, job.total - 1) / piece;
      const std::int64_t stop =
          segment + 1 < job.segments ? chunk.notes[segment + 1] - job.start : job.total;
      // Bad offsets may have listed more pieces than there is room for.
      const std::int64_t last = cuda::std::min<std::int64_t>(
          cuda::ceil_div(cuda::std::min<std::int64_t>(stop, job.total), piece),
          most_pieces - job.piece);
      for (std::int64_t k = first + team; k < last && team < teams(); k += teams())
        total = reducer{}.merge(total, left_by(k, k == first));
    } else {
      for_each_batch([&](const auto& x, const own_cells& /*own*/) {
        state batch{detail::finite_below(total.max), 0};
#pragma unroll
        for (const number value : x) batch.max = fmax(batch.max, value);
#pragma unroll
        for (const number value : x) batch.sum += detail::quick_exp(value - batch.max);
        total = reducer{}.merge(total, batch);
      });
    }
    total = merge_teams(total, totals);
    if (is_cut && pass != passes) {
      if (team == 0) left_by(job.offset / piece, start >= 0) = total;
      return;
    }
    const softmax_of<number> share{total};
    for_each_batch([&](const auto& x, const own_cells& own) {
      write<items>(own, [&](int k) { return share(x[k]); });
    });
  }
};

template <class Call>
void softmax_in_chunks(gpu_call& gpu, const Call& call) {
  using work = softmax_work<Call>;
  const tiling chosen = gpu.choose_tiling(
      {{chunk_threads, work::items}, exactly(chunk_threads), exactly(work::items)});
  int team_columns = 0;
  if constexpr (!Call::has_views) {
    const bool has_packs = call.in.template can_pack<work::pack_size>() &&
                           detail::rows_are_packs<work::pack_size>(call.out);
    if (call.out.columns > softmax_layout::widest && !detail::is_column_major(call.in.values) &&
        !detail::is_column_major(call.out) &&
        call.offsets.limit / fitted::softmax::longest_mean_for_teams < call.offsets.count)
      team_columns = has_packs ? work::pack_size : 1;
  }
  const int step = std::max(team_columns, 1);
  const std::int64_t strips =
      cuda::ceil_div(call.out.columns, team_columns != 0 ? fitted::softmax::widest_for_teams
                                                         : softmax_layout::widest);
  const std::int64_t width = cuda::round_up(cuda::ceil_div(call.out.columns, strips), step);
  const std::int64_t teams =
      team_columns != 0 ? chunk_threads / width : chunk_threads / width / work::items * work::items;
  const std::int64_t tile_rows = teams * work::items;
  // The columns of a warp's rows start in different banks.
  const std::int64_t skew = warp_lanes / width;
  const std::int64_t pitch = cuda::round_up(teams * (work::items + 1) - skew, warp_lanes) + skew;
  const auto bytes_between = [&](const auto& rows) {
    const std::int64_t bytes = rows.row_stride * teams * std::int64_t{sizeof *rows.data};
    if (bytes > INT32_MAX)
      refuse<path_refused>(call.name, "the kernel cannot take rows that lie ", rows.row_stride,
                           " apart");
    return static_cast<int>(bytes);
  };
  softmax_layout layout{divider<int>{width},
                        divider<int>{teams},
                        static_cast<int>(pitch),
                        0,
                        bytes_between(call.out),
                        static_cast<int>(teams + teams / work::items),
                        team_columns,
                        divider<int>{width / step}};
  if constexpr (!Call::has_views) layout.in_bytes = bytes_between(call.in.values);

  // A giant segment's pieces each merge all of their states, so there are not many.
  const std::int64_t limit = call.offsets.limit;
  const segment_list list{call.offsets};
  // Aim for 5.67 tiles a chunk. Lengths vary, and a chunk just over six tiles would pay for a
  // seventh that is nearly empty.
  const chunk_plan plan =
      plan_chunks(call.name, gpu.card(), list,
                  {2 * tile_rows, limit, limit, 2 * tile_rows, 17 * tile_rows / 3, 1, strips, false,
                   fitted::softmax::most_pieces},
                  chunk_threads * work::each, work::resident);
  const auto [of_pieces] =
      gpu.scratch(room_for<typename work::state>{2 * plan.most_pieces * width});
  detail::walk_chunks(gpu, chosen, list, plan, work{{}, call, layout, plan.most_pieces, of_pieces});
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
