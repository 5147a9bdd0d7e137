#pragma once

#include <warpfit/indexed/detail/scatter_reduce/call.hpp>
#include <warpfit/indexed/detail/scatter_reduce/row_cache.cuh>
#include <warpfit/indexed/detail/scatter_reduce/windows.cuh>
#include <warpfit/parts/reducers/held_row.cuh>
#include <warpfit/parts/sources/row_sources.hpp>
#include <warpfit/sizing/team_shape.hpp>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

/// The entries that a thread takes between two flushes of the cache. It bounds the sums there and
/// in registers, so that they do not stall.
inline constexpr int longest_stretch = 1024;

/// A thread has N columns, and each team takes `items` entries of a tile.
struct scatter_layout : team_shape {
  int items;
  cache_layout cache;
};

/// Four consecutive entries of one thread's columns.
template <int N, class T, class Tag, class Out>
struct four_entries {
  static constexpr int size = 4;
  std::int64_t rows[size];
  pack<T, N> values[size];

  /// Entries from `end` on repeat the last one, and finish() drops them.
  __device__ void start(const scatter_reduce_call<T, Tag, Out>& call, std::int64_t first,
                        std::int64_t end, std::int64_t column) {
    const auto position = [&](int k) { return lesser(first + k, end - 1); };
    const bool is_whole = first + size <= end;
    if (N == 1 && is_whole && call.in.row_stride == 1) {
      const pack<T, size> loaded = detail::load_pack<size>(&call.in(first, column));
#pragma unroll
      for (int k = 0; k < size; ++k) values[k].at[0] = loaded.at[k];
    } else {
#pragma unroll
      for (int k = 0; k < size; ++k)
        values[k] = detail::load_aligned<N>(&call.in(position(k), column));
    }
    if (is_whole) return call.indices.values.read_four(rows, first);
    call.indices.values.read(rows, position);
  }

  template <class Add>
  __device__ void finish(const scatter_reduce_call<T, Tag, Out>& call, std::int64_t first,
                         std::int64_t end, const fault_reporter& faults, Add add) {
    call.indices.resolve_all(rows, [&](int k) { return lesser(first + k, end - 1); }, faults);
#pragma unroll
    for (int k = 0; k < size; ++k) {
      pack<Out, N> converted;
#pragma unroll
      for (int i = 0; i < N; ++i) converted.at[i] = call.as_output(values[k].at[i]);
      if (first + k < end) add(rows[k], converted);
    }
  }
};

/// Asks for later entries early: the cache leaves room for only one block on a multiprocessor,
/// whose loads alone could not cover the latency of DRAM. Loads of packs can, and what was asked
/// for ahead of them would leave L2 again before its turn.
template <class T, class Tag, class Out>
__device__ void prefetch_entries(const scatter_reduce_call<T, Tag, Out>& call, std::int64_t first,
                                 int count) {
  if (first + count > call.in.rows) return;
  call.indices.values.prefetch(first, count);
  if (detail::has_contiguous_rows(call.in) && call.in.row_stride == call.in.columns &&
      call.in.columns <= largest_block) {
    detail::prefetch_to_l2(&call.in(first, 0),
                           count * static_cast<int>(call.in.columns * sizeof(T)));
  }
}

/// Adds entries from `begin` on, until the cache is stale or the stretch is long enough, and
/// returns where it stopped. Every thread of the block calls it.
template <class T, class Tag, class Out, class R, int N>
__device__ __forceinline__ std::int64_t add_stretch(const scatter_reduce_call<T, Tag, Out>& call,
                                                    const scatter_layout& layout,
                                                    row_cache<R, Out, N>& cache, bool is_hashed,
                                                    std::int64_t begin, std::int64_t end,
                                                    std::int64_t column,
                                                    const fault_reporter& faults) {
  using four = four_entries<N, T, Tag, Out>;
  constexpr int between_checks = 64;
  const int team = static_cast<int>(threadIdx.x) / layout.lanes;
  const int step = layout.teams * four::size;
  const bool has_entries = team < layout.teams && column < call.in.columns;
  const auto release = [&](std::int64_t row, const pack<Out, N>& values) {
    cache.add(row, column, values, is_hashed);
  };
  held_row<R, Out, N> held;
  end = lesser(end, begin + layout.teams * longest_stretch);
  do {
    std::int64_t first = begin + team * four::size;
    begin = N == 1 && is_hashed ? lesser(end, begin + layout.teams * between_checks) : end;
#pragma unroll 1
    for (; has_entries && first < begin; first += step) {
      four entries;
      entries.start(call, first, begin, column);
      if (N == 1 && threadIdx.x == 0) detail::prefetch_entries(call, first + 2 * step, step);
      entries.finish(call, first, begin, faults, [&](std::int64_t row, const pack<Out, N>& values) {
        held.add(row, values, release);
      });
    }
  } while (N == 1 && begin < end && !cache.is_stale());
  held.flush(release);
  if (N == 1 && is_hashed) cache.release_miss(column);
  return begin;
}

// A thread merges neighbouring entries of one row in registers, the block merges hot rows in shared
// memory, and only what is left becomes global atomics. Tiles are long, so that emptying the cache
// after each costs little.
template <int N, class T, class Tag, class Out>
__global__ void __launch_bounds__(largest_block)
    scatter_reduce_kernel(tile_schedule schedule, const __grid_constant__ scatter_layout layout,
                          const __grid_constant__ scatter_reduce_call<T, Tag, Out> call,
                          window_gate gate, fault_reporter faults) {
  using reducer = typename scatter_reduce_call<T, Tag, Out>::reducer;
  extern __shared__ uint4 cache_memory[];
  if (gate.windowed()) return;
  row_cache<reducer, Out, N> cache{layout.cache, call.out, cache_memory};
  const int lane = static_cast<int>(threadIdx.x) % layout.lanes;
  const std::int64_t tile_entries = std::int64_t{layout.teams} * layout.items;

  for (const std::int64_t unit : own_tiles(schedule)) {
    const auto [tile, strip] = layout.by_strips.divide(unit);
    const std::int64_t column = (strip * layout.lanes + lane) * N;
    const std::int64_t end = lesser((tile + 1) * tile_entries, call.in.rows);
    for (std::int64_t begin = tile * tile_entries; begin < end;) {
      cache.clear(static_cast<unsigned>(begin));
      __syncthreads();
      const auto add = [&](bool is_hashed) {
        return detail::add_stretch(call, layout, cache, is_hashed, begin, end, column, faults);
      };
      // Single values are bound by instructions, so each layout has a loop of its own.
      const bool is_hashed = layout.cache.is_hashed();
      begin = N != 1 ? add(is_hashed) : is_hashed ? add(true) : add(false);
      __syncthreads();
      cache.flush();
      __syncthreads();
    }
  }
}

template <int N, class T, class Tag, class Out>
void scatter_reduce_packs(gpu_call& gpu, const scatter_reduce_call<T, Tag, Out>& call,
                          const window_gate& gate) {
  constexpr int four = four_entries<N, T, Tag, Out>::size;
  const tiling_rules rules{{largest_block, four}, whole_warps, {four, any_items.most}};
  const int threads = complete_tiling(call.name, gpu.policy().tiling(), rules).block_threads;
  const std::int64_t cells = call.in.columns / N;
  const team_shape across = shape_teams(cells, threads);
  const std::int64_t strips = across.by_strips.divisor();

  // Whole waves of equal tiles, with one block on each multiprocessor.
  const std::int64_t wave = divide_up(gpu.device().multiprocessors, strips) * across.teams;
  const std::int64_t waves = divide_up(call.in.rows, wave * longest_stretch);
  const auto items = static_cast<int>(round_up(divide_up(call.in.rows, wave * waves), four));
  const tiling chosen =
      gpu.choose_tiling({{threads, items}, rules.block_threads, rules.items_per_thread});

  const std::int64_t tile_entries = std::int64_t{across.teams} * chosen.items_per_thread;
  const scatter_layout layout{across, chosen.items_per_thread,
                              lay_out_cache(gpu.card(), call.out.rows, cells, N * sizeof(Out),
                                            tile_entries * across.lanes)};
  gpu.launch(scatter_reduce_kernel<N, T, Tag, Out>,
             gpu.size_launch(chosen, divide_up(call.in.rows, tile_entries) * strips, largest_count,
                             byte_count{layout.cache.shared_bytes}),
             layout, call, gate, gpu.faults());
}

/// The routes direct, windows and sampled.
template <class T, class Tag, class Out>
void scatter_reduce_by_atomics(gpu_call& gpu, const scatter_reduce_call<T, Tag, Out>& call) {
  if (const auto shape = takes_windows(gpu) ? call.windows(gpu.card()).shape : std::nullopt) {
    const binned_indices bins = detail::scatter_reduce_by_window(gpu, call, *shape);
    if (bins.is_sampled()) detail::scatter_reduce_packs<1>(gpu, call, bins.gate());
    return;
  }
  if (gpu.takes(routes::sampled)) gpu.hand_to(routes::direct);
  if (call.work() == 0) return;
  if (call.takes_packs(gpu.card()))
    return detail::scatter_reduce_packs<pack_items<T, Out>>(gpu, call, {});
  detail::scatter_reduce_packs<1>(gpu, call, {});
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
