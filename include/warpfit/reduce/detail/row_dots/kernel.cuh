// The route `direct` of dot_each_row, for contiguous rows.
#pragma once

#include <warpfit/reduce/detail/row_dots/call.hpp>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

/// A row of one operand.
template <class T>
struct found_row {
  const T* start;  // null if its index is out of range; all of its values are then `fill`
  T fill;

  /// That of another lane of the team.
  __device__ const T* start_of(int lane) const {
    const auto address = __shfl_sync(all_lanes, reinterpret_cast<std::uintptr_t>(start), lane,
                                     fitted::row_dots::lanes);
    return reinterpret_cast<const T*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

  /// A bit for each lane of the warp whose row is that of the lane before it.
  __device__ unsigned repeats() const {
    return __ballot_sync(all_lanes, start_of(static_cast<int>(threadIdx.x) - 1) == start);
  }

  template <int N, bool MayFill>
  __device__ pack<T, N> read(const T* row, int column) const {
    if constexpr (MayFill) {
      pack<T, N> values;
#pragma unroll
      for (int k = 0; k < N; ++k) values.at[k] = fill;
      if (row == nullptr) return values;
    }
    __builtin_assume(__isGlobal(row + column));
    return detail::load_aligned<N>(row + column);
  }
};

/// Finds a row in two steps, so that the indices of both operands are in flight together.
template <class T>
__device__ auto start_finding(const memory_reader<T, true>& rows, std::int64_t position,
                              const fault_reporter& /*faults*/) {
  return [&rows, position](std::int64_t column) {
    return found_row<T>{rows.row_at(position) + column, {}};
  };
}

template <class T, class Indices>
__device__ auto start_finding(const gathered_reader<memory_reader<T, true>, Indices>& rows,
                              std::int64_t position, const fault_reporter& faults) {
  const aligned_at where{position};
  return [&, where, started = rows.template start<1>(where, faults)](std::int64_t column) {
    const std::int64_t row = rows.indices.template finish<1>(started, where, faults).at[0];
    return found_row<T>{row == absent ? nullptr : rows.table.row_at(row) + column, rows.fill(0)};
  };
}

/// A team takes a span of its rows. That is one head, or the whole row if the heads are so narrow
/// that several lie side by side across the team.
struct dot_layout {
  int span;        // in columns
  int head_shift;  // such a narrow head has 2^head_shift lanes; -1 for others
  divider<std::int64_t> by_spans;
};

/// The products of a team's rows, one for each of its lanes.
template <int N, int Rows, class Call>
struct dot_team {
  using fit = fitted::row_dots;
  using reducer = typename Call::reducer;
  using state = state_t<reducer>;
  static constexpr int lanes = fit::lanes;
  static constexpr int rows = Rows;
  static_assert(lanes == 8 && (rows == 2 || rows == 4),
                "the shuffles below are written for this shape");

  const Call& call;
  const dot_layout& layout;
  std::int64_t row;  // this lane's; negative if it has none
  int head;

  /// Takes `Rows` at a time, with `Steps` packs of each in flight. A row of `a` that repeats the
  /// one before is not loaded again.
  template <int Steps, bool MayFill, bool MayBeNarrow, class A, class B>
  __device__ __forceinline__ void multiply(const found_row<A>& a, const found_row<B>& b) const {
    unsigned repeats = a.repeats() >> (lane_in_warp() - lane());
    const bool has_narrow_heads = MayBeNarrow && layout.head_shift >= 0;
    state own{};
#pragma unroll 1
    for (int first = 0; first < lanes; first += rows, repeats >>= rows) {
      const A* left[rows];
      const B* right[rows];
#pragma unroll
      for (int k = 0; k < rows; ++k) {
        left[k] = a.start_of(first + k);
        right[k] = b.start_of(first + k);
      }
      state totals[rows] = {};
#pragma unroll 1
      for (int done = 0; done < layout.span; done += Steps * lanes * N) {
        const auto column = [at = done + lane() * N](int step) { return at + step * lanes * N; };
        const auto is_loaded = [&](int k) { return k == 0 || !has_bit(repeats, k); };
        // Past the end, a lane reads the last columns again. A branch would make later loads wait.
        pack<A, N> x[Steps][rows];
        pack<B, N> y[Steps][rows];
#pragma unroll
        for (int step = 0; step < Steps; ++step) {
          const int inside = min(column(step), layout.span - N);
#pragma unroll
          for (int k = 0; k < rows; ++k) {
            y[step][k] = b.template read<N, MayFill>(right[k], inside);
            if (is_loaded(k)) x[step][k] = a.template read<N, MayFill>(left[k], inside);
          }
        }
        // Without this, the compiler would use the first values before it has asked for the last.
        __syncwarp();
#pragma unroll
        for (int step = 0; step < Steps; ++step) {
#pragma unroll
          for (int k = 0; k < rows; ++k) {
            if (!is_loaded(k)) x[step][k] = x[step][max(k - 1, 0)];
            const state more = added(totals[k], x[step][k], y[step][k]);
            totals[k] = column(step) < layout.span ? more : totals[k];
          }
          if (has_narrow_heads) store_heads(totals, first, column(step));
        }
      }
      if (has_narrow_heads) continue;
      const state low = traded(totals[0], totals[1], 1);
      const state half =
          traded(low, rows == 2 ? low : traded(totals[rows - 2], totals[rows - 1], 1), 2);
      const state whole = traded(half, half, 4);
      if (lane() >= first) own = whole;
    }
    if (!has_narrow_heads && row >= 0) call.sink().store(reducer{}, row, head, own);
  }

 private:
  __device__ static int lane() { return own_thread() & (lanes - 1); }

  template <class X, class Y>
  __device__ static state added(state total, const X& x, const Y& y) {
#pragma unroll
    for (int i = 0; i < N; ++i)
      total = reducer{}.take(total, product<typename Call::total>{}(x.at[i], y.at[i]), 0);
    return total;
  }

  /// Of two lanes that differ in `bit`, the lower gets the sum of both `low`, and the other that of
  /// both `high`.
  __device__ static state traded(state low, state high, int bit) {
    const bool is_high = (threadIdx.x & bit) != 0;
    return reducer{}.merge(is_high ? high : low,
                           __shfl_xor_sync(all_lanes, is_high ? low : high, bit));
  }

  /// Stores the narrow heads that the team has just read, and starts the totals again.
  __device__ __forceinline__ void store_heads(state (&totals)[rows], int first, int column) const {
    const int head_lanes = 1 << layout.head_shift;
#pragma unroll 1
    for (int bit = 1; bit < head_lanes; bit *= 2) {
#pragma unroll
      for (state& total : totals) total = traded(total, total, bit);
    }
    const bool stores = (lane() & (head_lanes - 1)) == 0 && column < layout.span;
#pragma unroll
    for (int k = 0; k < rows; ++k) {
      const std::int64_t to = __shfl_sync(all_lanes, row, first + k, lanes);
      if (stores && to >= 0)
        call.sink().store(reducer{}, to, column / N >> layout.head_shift, totals[k]);
      totals[k] = {};
    }
  }
};

// Each thread finds one row of both operands, so indices are read and checked once, and coalesced.
// A team of eight then reads its lanes' rows together, with its lanes across them. Nothing needs
// balancing, as all rows have one width.
//
// Where the entries of a sparse matrix come row by row, most repeat the row before them in one
// operand. A warp sees which that is, and reads such a row once for all that it has in flight.
template <int N, int Rows, class Call>
__global__ void __launch_bounds__(fitted::row_dots::threads, fitted::row_dots::resident(Rows))
    row_dots_kernel(first_block first, const __grid_constant__ dot_layout layout,
                    const __grid_constant__ Call call, std::int64_t blocks,
                    const __grid_constant__ fault_reporter faults) {
  using fit = fitted::row_dots;
  await_earlier_kernel();
#pragma unroll 1
  for (unsigned round = 0;; ++round) {
    const std::int64_t tile = first.x + blockIdx.x + round * blocks;
    const std::int64_t size = call.count.cut(call.a.size());
    const auto thread = static_cast<unsigned>(own_thread());
    const auto [group, span] =
        layout.by_spans.divide(tile * (fit::threads / fit::lanes) + thread / fit::lanes);
    const std::int64_t own = group * fit::lanes + thread % fit::lanes;
    if (__all_sync(all_lanes, own >= size) != 0) return;
    // A thread past the end takes the last row again, since its team needs it.
    const std::int64_t row = cuda::std::min(own, size - 1);
    const auto find_a = detail::start_finding(call.a, row, faults);
    const auto find_b = detail::start_finding(call.b, row, faults);
    auto a = find_a(span * layout.span);
    auto b = find_b(span * layout.span);
    if constexpr (std::is_same_v<decltype(a), decltype(b)>) {
      if (__popc(b.repeats()) > __popc(a.repeats())) cuda::std::swap(a, b);
    }
    const dot_team<N, Rows, Call> team{call, layout, own < size ? own : -1, static_cast<int>(span)};
    constexpr bool may_be_narrow = N > 1 && Rows == fit::few_rows;
    if (__any_sync(all_lanes, a.start == nullptr || b.start == nullptr) != 0) {
      team.template multiply<1, true, may_be_narrow>(a, b);
    } else if (may_be_narrow && layout.head_shift >= 0) {
      team.template multiply<fit::steps, false, may_be_narrow>(a, b);
    } else {
      team.template multiply<N == 1 ? fit::single_steps : fit::steps, false, false>(a, b);
    }
    if (!call.count.is_set()) return;
  }
}

template <int N, class Call>
void launch_row_dots(gpu_call& gpu, const Call& call) {
  using fit = fitted::row_dots;
  const tiling chosen = gpu.choose_tiling({{fit::threads, 1}, exactly(fit::threads), exactly(1)});
  const std::int64_t packs = call.head_width() / N;
  const bool has_narrow_heads = N > 1 && call.heads() > 1 && packs <= fit::lanes &&
                                is_power_of_two(packs) && call.a.columns() <= fit::widest;
  const std::int64_t spans = has_narrow_heads ? 1 : call.heads();
  const dot_layout layout{static_cast<int>(has_narrow_heads ? call.a.columns() : call.head_width()),
                          has_narrow_heads ? bits_of(packs - 1) : -1, divider<std::int64_t>{spans}};
  // With a count, the blocks are few and loop.
  const std::int64_t blocks =
      std::min(tiles_for(cuda::round_up(call.a.size(), fit::lanes) * spans, chosen),
               most_blocks(gpu.device(), call.count, fit::threads));
  auto kernel = row_dots_kernel<N, fit::many_rows, Call>;
  if constexpr (N > 1) {
    if (packs <= fit::most_packs_for_few_rows) kernel = row_dots_kernel<N, fit::few_rows, Call>;
  }
  gpu.overlapping_if_short(call.work())
      .launch_in_slices(kernel, chosen, {blocks, 1}, layout, call, blocks, gpu.faults());
}

template <class A, class B, class Sink>
void multiply_rows_directly(gpu_call& gpu, const row_dots_call<A, B, Sink>& call) {
  constexpr int n = std::min(A::pack_size, B::pack_size);
  if (call.a.template can_pack<n>() && call.b.template can_pack<n>() && call.head_width() % n == 0)
    return detail::launch_row_dots<n>(gpu, call);
  detail::launch_row_dots<1>(gpu, call);
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
