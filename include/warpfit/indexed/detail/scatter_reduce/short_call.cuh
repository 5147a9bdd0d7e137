// The direct scatter_reduce of a call that is too short to repay a sample and a cache. Each block
// takes one tile, may merge the values that meet on one cell, and sends the rest as atomics.
#pragma once

#include <warpfit/indexed/detail/scatter_reduce/call.hpp>
#include <warpfit/parts/block/block_scan.cuh>
#include <warpfit/parts/windows/verdict.hpp>
#include <warpfit/parts/write/atomic_merge.cuh>
#include <warpfit/parts/write/held_row.cuh>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

/// A float sum that is fed by no more atomics than this does not drift.
inline constexpr int most_atomics_on_a_key = 4096;

/// The dynamic shared memory of send_merged, for a block's `cells` of `n` values.
template <class Cell, class Out>
byte_count bytes_to_merge(std::int64_t cells, int n) {
  return byte_count{cells *
                    static_cast<std::int64_t>(n * sizeof(Out) + sizeof(unsigned) + sizeof(Cell))};
}

/// The whole block calls it. Of the values with the same cell, one gets the others, whose cells
/// become `absent`. Then it calls send(), which is to send what the two arrays hold.
///
/// The last value to claim a slot of a hash table leads, so a cell that is alone costs no merge.
///
/// Hot cells may lie side by side, as ids ranked by frequency do. All blocks' atomics would then
/// queue up at one part of L2. So where many values lie just above the lowest cell that repeats,
/// they are laid out in order, and sent in a second round. A warp's atomics then share their
/// sectors.
template <class R, class Cell, int Items, int N, class Out, class Send>
__device__ __forceinline__ void send_merged(Cell (&cells)[Items], pack<Out, N> (&values)[Items],
                                            bool merges, Send send) {
  extern __shared__ uint4 cache_memory[];
  __shared__ unsigned lowest;  // of the cells that repeat, in the first 2^32
  constexpr auto none = static_cast<Cell>(absent);
  const unsigned size = Items * blockDim.x;
  auto* totals = reinterpret_cast<Out*>(cache_memory);
  auto* leaders = reinterpret_cast<unsigned*>(totals + N * size);
  auto* all_cells = reinterpret_cast<Cell*>(leaders + size);
  const auto own = [](int k) { return k * blockDim.x + threadIdx.x; };
  const auto for_each_item = [](auto use) {
#pragma unroll
    for (int k = 0; k < Items; ++k) use(k);
  };
  const auto put = [&](unsigned place, auto value_at) {
#pragma unroll
    for (int i = 0; i < N; ++i) totals[i * size + place] = value_at(i);
  };
  const auto merge_into = [&](unsigned place, int k) {
#pragma unroll
    for (int i = 0; i < N; ++i)
      detail::shared_merge(R{}, totals + i * size + place, values[k].at[i]);
    cells[k] = none;
  };
  const auto take_own = [&](int k) {
#pragma unroll
    for (int i = 0; i < N; ++i) values[k].at[i] = totals[i * size + own(k)];
  };

  bool has_second_round = false;
  if (merges) {
    // It differs between blocks, so that no two hot cells always meet.
    const unsigned spread = (2 * blockIdx.x + 1) * golden_ratio;
    const auto leader_of = [&](int k) {
      return leaders + __umulhi(static_cast<unsigned>(cells[k]) * spread, size);
    };
    if (threadIdx.x == 0) lowest = UINT32_MAX;
    for_each_item([&](int k) {
      all_cells[own(k)] = cells[k];
      put(own(k), [&](int i) { return detail::as_target(R{}, values[k].at[i]); });
      if (cells[k] != none) atomicExch(leader_of(k), own(k));
    });
    __syncthreads();
    bool has_merged = false;
    unsigned least = UINT32_MAX;
    for_each_item([&](int k) {
      const unsigned leader = cells[k] == none ? own(k) : *leader_of(k);
      if (leader == own(k) || all_cells[leader] != cells[k]) return;
      least = min(least, static_cast<unsigned>(cells[k]));
      has_merged = true;
      merge_into(leader, k);
    });
    if (has_merged) atomicMin(&lowest, least);
    const bool is_skewed = 4 * __syncthreads_count(has_merged ? 1 : 0) > blockDim.x;
    for_each_item(take_own);

    const auto is_low = [&](int k) {
      return cells[k] != none && static_cast<std::make_unsigned_t<Cell>>(cells[k] - lowest) < size;
    };
    const auto had_lowest = [&] {
      bool any = false;
      for_each_item([&](int k) { any |= all_cells[own(k)] == Cell{lowest}; });
      return any;
    };
    constexpr int least_repeats = 12;  // more than a mesh has at the edge of a tile
    has_second_round = is_skewed && __syncthreads_count(had_lowest() ? 1 : 0) >= least_repeats &&
                       32 * __syncthreads_count(is_low(0) ? 1 : 0) > blockDim.x;
    if (has_second_round) {
      for_each_item(
          [&](int k) { put(own(k), [](int /*i*/) { return detail::neutral_state<R>(); }); });
      __syncthreads();
      for_each_item([&](int k) {
        if (is_low(k)) merge_into(static_cast<unsigned>(cells[k] - lowest), k);
      });
      __syncthreads();
    }
  }

#pragma unroll 1
  for (;; has_second_round = false) {
    send();
    if (!has_second_round) return;
    for_each_item([&](int k) {
      take_own(k);
      cells[k] = none;
#pragma unroll
      for (int i = 0; i < N; ++i) {
        if (detail::has_changed<R>(values[k].at[i])) cells[k] = Cell{lowest} + own(k);
      }
    });
  }
}

/// Which values on one cell become one atomic.
enum class merging { nothing, neighbours, in_block };

// A thread takes `Items` cells of N values, coalesced, and has no loop. A count of more than `size`
// cells is left to the long kernel.
template <int Items, int N, class Call>
__global__ void __launch_bounds__(
    largest_block,
    detail::resident_at_most(sizeof(typename Call::result) > 4 && Items > 1 ? 1 : 2, largest_block))
    scatter_short_kernel(int size, divider<int> by_columns, merging merges,
                         const __grid_constant__ Call call, window_gate gate, bound_check check,
                         fault_reporter faults) {
  using reducer = typename Call::reducer;
  using Out = typename Call::result;
  constexpr auto none = static_cast<unsigned>(absent);
  await_earlier_kernel();
  check(faults);
  if (gate.is_closed(call.indices.values)) return;
  const auto threads = static_cast<int>(blockDim.x);
  if (call.count.is_set()) {
    const std::int64_t counted = call.count.cut(call.in.size()) * by_columns.divisor();
    size = counted <= size ? static_cast<int>(counted) : 0;
  }
  if (blockIdx.x * threads * Items >= size) return;
  const spaced_at<int> item{0, static_cast<int>(blockIdx.x * threads * Items + threadIdx.x),
                            threads, size};
  const listed_at entry{[&](int k) { return by_columns.divide(item(k)).quotient; }, Items};
  pack<typename Call::value, N> loaded[Items];
  if constexpr (Call::has_views) {
    detail::read_packs(
        loaded, call.in, entry, [&](int k) { return N * by_columns.divide(item(k)).remainder; },
        faults);
  } else {
#pragma unroll
    for (int k = 0; k < Items; ++k)
      loaded[k] =
          detail::load_aligned<N>(call.in.values.data + (call.is_repeated() ? 0 : N * item(k)));
  }
  pack<Out, N> values[Items];
#pragma unroll
  for (int k = 0; k < Items; ++k) {
#pragma unroll
    for (int i = 0; i < N; ++i) values[k].at[i] = call.as_output(loaded[k].at[i]);
  }
  const auto rows = detail::load<Items>(call.indices, entry, faults);
  unsigned cells[Items];
#pragma unroll
  for (int k = 0; k < Items; ++k) {
    const unsigned cell = static_cast<unsigned>(rows.at[k]) * by_columns.divisor() +
                          by_columns.divide(item(k)).remainder;
    cells[k] = item.has(k) && rows.at[k] != absent ? cell : none;
  }
  if (merges != merging::nothing) detail::merge_across_warp<reducer>(cells, values);
  detail::send_merged<reducer>(cells, values, merges == merging::in_block, [&] {
    call.sink.put_each(
        values, [&](int k) { return cells[k] != none; },
        [&](int k) { return call.sink.out.data + N * cells[k]; },
        call.in.size() < 8 * call.sink.out.rows);
  });
}

/// Whether the output fits a block's cache, and has hundreds of entries for each row.
template <class Call>
bool repays_cache(const gpu_call& gpu, const Call& call) {
  return call.fits_cache(gpu.card()) && call.in.size() >= resident_threads(gpu.device()) / 2 &&
         call.in.size() >= 2 * gpu.device().multiprocessors * call.sink.out.rows;
}

template <class Call>
bool fits_short_kernel(const gpu_call& gpu, const Call& call) {
  return call.has_dense_input() && detail::is_dense(call.sink.out) &&
         call.sink.out.rows * call.sink.out.columns <= INT32_MAX &&
         gpu.policy().tiling() == tiling{};
}

/// Each block adds to a hot key once, which from some millions of entries on takes longer than a
/// sample. An output with hundreds of entries for each row is better off in the cache, and so are
/// many rows that only the cache takes in packs. These blocks run in the order of the entries,
/// which suits an output beyond L2 for as long as their sums cannot drift.
template <class Call>
bool suits_short_kernel(const gpu_call& gpu, const Call& call) {
  const int values_each = call.takes_packs(gpu.card()) ? (call.sends_packs(gpu.card()) ? 2 : 1)
                                                       : (call.outgrows_l2(gpu.card()) ? 4 : 2);
  return call.work() <= std::int64_t{most_atomics_on_a_key} * largest_block * values_each &&
         !detail::repays_cache(gpu, call) && detail::fits_short_kernel(gpu, call);
}

template <int Items, int N, class Call>
void launch_short_tiles(gpu_call& gpu, const Call& call, std::int64_t entries,
                        const window_gate& gate) {
  using reducer = typename Call::reducer;
  const std::int64_t cells = entries * call.in.columns() / N;
  const std::int64_t fewest =
      drifts<reducer> ? cuda::ceil_div(cells, Items * most_atomics_on_a_key) : 0;
  // Each block sends a hot cell one atomic, so a call of many waves has larger blocks. In fewer
  // waves, or with one cell for each thread, their barriers would cost more than that saves.
  const bool is_long = Items > 1 && sizeof(typename Call::result) <= 4 &&
                       cells >= 4 * Items * resident_threads(gpu.device());
  const int threads = fewest > 512 || is_long ? largest_block : fewest > 256 ? 512 : 256;
  const tiling chosen = gpu.choose_tiling({{threads, 4}});
  const int tile = chosen.block_threads * Items;
  // A block's merge takes as long as some tens of thousands of atomics on one cell.
  const merging merges = call.in.size() <= most_atomics_on_a_key ? merging::nothing
                         : drifts<reducer> || call.in.size() > 8 * most_atomics_on_a_key
                             ? merging::in_block
                             : merging::neighbours;
  const byte_count shared = detail::bytes_to_merge<unsigned, typename Call::result>(
      merges == merging::in_block ? tile : 0, N);
  gpu.overlapping_if_short(call.work())
      .launch(scatter_short_kernel<Items, N, Call>,
              gpu.size_launch(chosen, cuda::ceil_div(cells, tile), largest_count, shared).config,
              static_cast<int>(cells), divider<int>{call.in.columns() / N}, merges, call, gate,
              gpu.carry_check(), gpu.faults());
}

/// For a call of up to so many entries.
template <class Call>
void launch_short_scatter(gpu_call& gpu, const Call& call, std::int64_t entries,
                          const window_gate& gate) {
  using fit = fitted::scatter_reduce;
  constexpr int n = Call::pack_size;
  if (entries * call.in.columns() <= fit::small_waves * resident_threads(gpu.device()))
    return detail::launch_short_tiles<1, 1>(gpu, call, entries, gate);
  constexpr int any_architecture = INT32_MAX;
  if constexpr (Call::may_have_rows && n == 4 &&
                detail::has_wide_atomic<typename Call::reducer>(any_architecture)) {
    if (call.sends_packs(gpu.card()))
      return detail::launch_short_tiles<1, n>(gpu, call, entries, gate);
  }
  detail::launch_short_tiles<fit::short_items, 1>(gpu, call, entries, gate);
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
