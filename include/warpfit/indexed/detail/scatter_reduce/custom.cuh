// The direct scatter_reduce: the choice of its kernel, and the kernel for long calls.
//
// That kernel has about one block on each multiprocessor. A block works in steps, each of which is
// one batch for every thread; see steps.cuh. A stretch is its steps between two flushes of its
// cache.
#pragma once

#include <warpfit/indexed/detail/scatter_reduce/call.hpp>
#include <warpfit/indexed/detail/scatter_reduce/hot_keys.cuh>
#include <warpfit/indexed/detail/scatter_reduce/row_cache.cuh>
#include <warpfit/indexed/detail/scatter_reduce/short_call.cuh>
#include <warpfit/indexed/detail/scatter_reduce/steps.cuh>
#include <warpfit/parts/write/held_row.cuh>
#include <warpfit/runtime/tuning/fitted.hpp>
#include <warpfit/sizing/team_shape.hpp>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

// Before each stretch, a block samples its entries. If nothing is hot, they become coalesced global
// atomics at once, but for neighbours on one row. Otherwise the block merges hot rows in shared
// memory first. Either way, float totals are drained; see drain_list.hpp.
template <int N, bool Elements, class Call>
__global__ void __launch_bounds__(largest_block)
    scatter_reduce_kernel(first_block first, const __grid_constant__ scatter_layout layout,
                          const __grid_constant__ Call call,
                          const __grid_constant__ step_counters counters, window_gate gate,
                          fault_reporter faults) {
  using batch = scatter_batch<N, Elements, Call>;
  using reducer = typename Call::reducer;
  using Out = typename Call::result;
  extern __shared__ uint4 cache_memory[];
  __shared__ hot_keys hot;
  __shared__ unsigned next_start;
  if (gate.is_closed(call.indices.values)) return;
  const std::int64_t entries_in_all = call.count.cut(call.in.size());
  const unsigned steps = call.count.is_set() ? layout.steps_within(entries_in_all) : layout.steps;
  if (blockIdx.x >= steps) return;
  const int thread = static_cast<int>(threadIdx.x);
  const int team = Elements ? thread : layout.by_lanes.divide(thread).quotient;
  const std::int64_t strip = Elements ? 0 : first.y + blockIdx.y;
  const std::int64_t column = Elements ? 0 : ((strip - team) * layout.lanes + thread) * N;
  const bool has_entries = Elements || (team < layout.teams && column < call.in.columns());
  const bool has_own_copies = 1 << layout.cache.copy_shift == warp_lanes;

  for (unsigned step = blockIdx.x, first_step = step;;) {
    const auto for_each_batch = [&](bool merges, bool caches, auto total_of, auto use) {
      batch_drainer<N, Call> drainer{call, layout, column, Elements && !caches};
      const bool waits = Elements && !caches && layout.keeps_step;
#pragma unroll 1
      for (int left = layout.stretch; left > 0; --left) {
        if (waits ? __syncthreads_or(step < steps ? 1 : 0) == 0 : step >= steps) break;
        if (step >= steps) continue;
        const unsigned next = counters.draw(strip, steps);
        if (has_entries) {
          const std::int64_t at = layout.begin + std::int64_t{step} * layout.step();
          batch entries;
          entries.load(
              call, layout, at,
              static_cast<int>(cuda::std::min<std::int64_t>(layout.step(), entries_in_all - at)),
              team, column, faults);
          if (N == 1 && thread == 0 && caches)
            detail::prefetch_entries(call, at + std::int64_t{2} * gridDim.x * layout.step(),
                                     layout.step());
          // A merged entry need not drain. But the strips of a row, which share its slot in the
          // list, do not all merge.
          const std::int64_t position = layout.position_of(step, team);
          if (!Elements) drainer.offer(position, entries.rows, total_of);
          if (merges) entries.merge_neighbours(layout.items);
          if (Elements) drainer.offer(position, entries.rows, total_of);
          use(entries);
        }
        step = __shfl_sync(all_lanes, next, 0);
      }
      drainer.flush();
    };
    // The samples lie evenly over what all blocks will take in this stretch.
    const auto sampled_at = [&](int k, unsigned noise) {
      const std::int64_t begin =
          layout.begin + std::int64_t{first_step - first_step % gridDim.x} * layout.step();
      const std::int64_t size = cuda::std::min<std::int64_t>(
          std::int64_t{layout.stretch} * gridDim.x * layout.step(), entries_in_all - begin);
      const std::int64_t share = size >> layout.sample_shift;
      return begin +
             cuda::std::min<std::int64_t>(k * share + __umulhi(noise + blockIdx.x * 0x61c88647U,
                                                               static_cast<unsigned>(share)),
                                          size - 1);
    };
    if (!layout.always_caches &&
        (layout.cache.shared_bytes == 0 ||
         !hot.sample(call.indices, 1 << layout.sample_shift,
                     reinterpret_cast<unsigned*>(cache_memory), sampled_at, faults))) {
      for_each_batch(
          true, false, [&](std::int64_t row) { return &call.sink.out(row, column); },
          [&](const batch& entries) { entries.send(call, column); });
    } else {
      row_cache<reducer, Out, N> cache{layout.cache, call.sink, cache_memory};
      cache.clear(first_step);
      __syncthreads();
      if (layout.cache.is_hashed()) {
        for (int k = team; k < hot.count() && has_entries; k += layout.teams)
          cache.reserve(hot[k], column);
        __syncthreads();
      }
      const auto add_all = [&](bool is_hashed) {
        held_row<reducer, Out, N, int> held;  // a cached output has fewer than 2^31 rows
        const auto release = [&](int row, const pack<Out, N>& values) {
          cache.add(row, column, values, is_hashed);
        };
        const auto total_of = [&](std::int64_t row) {
          return cache.total_of(static_cast<unsigned>(row), column, is_hashed);
        };
        for_each_batch(
            Elements && !is_hashed && !has_own_copies, true, total_of, [&](const batch& entries) {
#pragma unroll
              for (int k = 0; k < batch::size; ++k) {
                if (entries.rows[k] != absent)
                  held.add(static_cast<int>(entries.rows[k]), entries.values[k], release);
              }
            });
        held.flush(release);
      };
      // Single values are bound by instructions, so each layout has a loop of its own.
      const bool is_hashed = layout.cache.is_hashed();
      !Elements ? add_all(is_hashed) : is_hashed ? add_all(true) : add_all(false);
      __syncthreads();
      cache.flush();
    }
    if (__syncthreads_or(step < steps ? 1 : 0) == 0) return;
    if (thread == 0) next_start = min(step, steps - 1);
    __syncthreads();
    first_step = next_start;
  }
}

template <int N, bool Elements, class Call>
void launch_long_scatter(gpu_call& gpu, const Call& call, const window_gate& gate,
                         const drain_list& list, std::int64_t short_entries) {
  using Out = typename Call::result;
  constexpr int most_items = scatter_batch<N, Elements, Call>::size;
  const std::int64_t cells = call.in.columns() / N;
  const std::int64_t multiprocessors = gpu.device().multiprocessors;
  const tiling chosen =
      gpu.choose_tiling({{largest_block, most_items}, whole_warps, {4, any_items.most}});
  const bool is_by_column = call.is_column_major() && !call.fits_cache(gpu.card());
  const team_shape across =
      shape_teams(cells, chosen.block_threads, is_by_column ? 1 : chosen.block_threads);
  const std::int64_t strips = across.by_strips.divisor();
  // A wave of a column-major call has only as many columns as L2 keeps.
  const std::int64_t waves =
      is_by_column ? within(call.out_bytes() / gpu.card().together_in_l2_bytes + 1, 1, strips) : 1;
  const std::int64_t most =
      chosen.grid_blocks != 0
          ? cuda::std::min<std::int64_t>(chosen.grid_blocks, most_atomics_on_a_key)
          : cuda::ceil_div(waves * multiprocessors, strips);

  // The steps come in whole rounds of the blocks.
  const std::int64_t of_team = cuda::ceil_div(call.in.size(), most * across.teams);
  const std::int64_t steps =
      cuda::ceil_div(of_team, cuda::std::min<std::int64_t>(chosen.items_per_thread, most_items));
  const auto items = static_cast<int>(cuda::ceil_div(of_team, steps));
  const std::int64_t all_steps = cuda::ceil_div(call.in.size(), items * across.teams);
  if (all_steps > INT32_MAX)
    refuse<path_refused>(call.name, "the kernel takes ", INT32_MAX, " steps, not ", all_steps);
  const int stretch = fitted::scatter_reduce::longest_stretch / items;
  const std::int64_t stretch_entries =
      cuda::std::min<std::int64_t>(steps, stretch) * items * across.teams;
  const cache_layout cache = lay_out_cache(gpu.card(), call.sink.out.rows, cells, N * sizeof(Out),
                                           stretch_entries * across.lanes);
  const bool always_caches =
      cache.shared_bytes != 0 && !cache.is_hashed() && stretch_entries >= 2 * call.sink.out.rows;
  const int sample_shift =
      bits_of(within(stretch_entries / 8, warp_lanes, hot_keys::most_samples)) - 1;

  // A team's entries follow each other, so that it can merge them, unless that would split sectors.
  const bool interleaves = call.in.columns() * std::int64_t{sizeof(Out)} < 128 || is_by_column;
  // With no list, drained totals go from the cache to the output. Longer periods keep them few.
  const bool is_listed = drifts<typename Call::reducer> && list.is_set();
  scatter_layout layout{across.lanes,
                        across.teams,
                        divider<int>{across.lanes},
                        items,
                        interleaves ? 1 : items,
                        interleaves ? across.teams : 1,
                        0,
                        0,
                        divider<std::int64_t>{items * across.teams},
                        stretch,
                        sample_shift,
                        always_caches,
                        call.outgrows_l2(gpu.card()),
                        cache,
                        list,
                        is_listed ? list.period_shift : drain_shift + 2,
                        1 << bits_of(items - 1),
                        short_entries};
  const byte_count shared{cuda::std::max<std::int64_t>(
      cache.shared_bytes, hot_keys::counter_bytes / hot_keys::most_samples << sample_shift)};
  const step_counters counters{gpu, chosen.block_threads / warp_lanes, strips};
  const std::int64_t round_steps =
      is_listed ? (list.rows.size << list.period_shift) / layout.position_of(1, 0) : all_steps;
  for (std::int64_t done = 0; done < all_steps; done += round_steps) {
    layout.begin = done * layout.step();
    layout.steps =
        static_cast<unsigned>(cuda::std::min<std::int64_t>(round_steps, all_steps - done));
    gpu.launch_in_slices(scatter_reduce_kernel<N, Elements, Call>, {chosen.block_threads},
                         {cuda::std::min<std::int64_t>(most, layout.steps), strips, shared}, layout,
                         call, counters, gate, gpu.faults());
    if constexpr (drifts<typename Call::reducer>) {
      if (is_listed) put_back(gpu, layout, call.in.size(), call.count, call.sink.out, gate);
    }
  }
}

/// Whether scatter_reduce_directly needs a drain_list. The short kernel sends a key few atomics,
/// and so do blocks that cache the whole output, up to some size.
template <class Call>
bool needs_drain_list(const gpu_call& gpu, const Call& call) {
  constexpr std::int64_t most_unlisted = 1 << 28;
  return drifts<typename Call::reducer> && call.in.size() > most_atomics_on_a_key &&
         call.work() != 0 && !detail::suits_short_kernel(gpu, call) &&
         !(detail::repays_cache(gpu, call) && call.work() <= most_unlisted &&
           gpu.policy().tiling() == tiling{});
}

/// Chooses the kernel, and how many columns a thread takes.
template <class Call>
void scatter_reduce_directly(gpu_call& gpu, const Call& call, const direct_scatter& direct) {
  constexpr int n = Call::pack_size;
  const auto& [gate, list] = direct;
  if (detail::suits_short_kernel(gpu, call))
    return detail::launch_short_scatter(gpu, call, call.in.size(), gate);

  // Only the device knows whether a count is small. So both kernels are launched, and one leaves.
  std::int64_t taken = 0;
  if (call.count.is_set() && detail::fits_short_kernel(gpu, call)) {
    taken =
        fitted::scatter_reduce::counted_waves * resident_threads(gpu.device()) / call.in.columns();
    detail::launch_short_scatter(gpu, call, taken, {gate.verdict});
  }
  if constexpr (Call::may_have_rows) {
    if (call.takes_packs(gpu.card()))
      return detail::launch_long_scatter<n, false>(gpu, call, gate, list, taken);
  }
  if constexpr (!Call::has_views) {
    if (call.has_elements() && call.sink.out.rows <= INT32_MAX)
      return detail::launch_long_scatter<1, true>(gpu, call, gate, list, taken);
  }
  detail::launch_long_scatter<1, !Call::may_have_rows>(gpu, call, gate, list, taken);
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
