#pragma once

#include <warpfit/parts/segments/custom.cuh>
#include <warpfit/parts/tiles/block_merge.cuh>
#include <warpfit/parts/tiles/hand_over.cuh>
#include <warpfit/reduce/detail/reduce_call.hpp>
#include <warpfit/sizing/pack_split.hpp>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

template <class R, class Value, int N>
__device__ state_t<R> take_run(const R& reducer, state_t<R> state, const element_run<Value, N>& run,
                               std::int64_t first) {
  if constexpr (is_integer<Value> && sizeof(Value) <= 2 && is_integer<state_t<R>> &&
                std::is_same_v<R, sum_reducer<state_t<R>>>) {
    int total = 0;  // a 64-bit add for each byte could not keep up with memory
#pragma unroll
    for (int k = 0; k < N; ++k) total += run.at[k];
    return reducer.take(state, total, first);
  } else {
#pragma unroll
    for (int k = 0; k < N; ++k) state = reducer.take(state, run.at[k], first + k);
    return state;
  }
}

/// Packs that a thread keeps in flight: 64 bytes of them.
template <class Source, int N>
inline constexpr int reduce_batch = static_cast<int>(within(64 / (Source::item_bytes * N), 1, 8));

/// Calls take(runs, position, distance) for all of this thread's elements, where `runs` is an array
/// of element_run whose first values lie at position, position + distance, and so on.
template <int N, class Source, class Take>
__device__ void visit_own_runs(const tile_schedule& schedule, const pack_split& split,
                               int packs_per_thread, const Source& source, Take take) {
  constexpr int batch = reduce_batch<Source, N>;
  using run = decltype(source.template fetch<N>(0));
  const int threads = static_cast<int>(blockDim.x);
  const int tile_packs = threads * packs_per_thread;
  for (const std::int64_t tile : own_tiles(schedule)) {
    const int count = static_cast<int>(lesser(tile_packs, split.packs - tile * tile_packs));
    const std::int64_t base = split.head + tile * tile_packs * N;
    int own = static_cast<int>(threadIdx.x);
#pragma unroll 1
    for (; own + (batch - 1) * threads < count; own += batch * threads) {
      run runs[batch];
#pragma unroll
      for (int b = 0; b < batch; ++b) {
        runs[b] = source.template fetch<N>(base + (own + b * threads) * N);
      }
      take(runs, base + own * N, threads * N);
    }
#pragma unroll 1
    for (; own < count; own += threads) {
      const run runs[] = {source.template fetch<N>(base + own * N)};
      take(runs, base + own * N, 0);
    }
  }
  if (N > 1 && blockIdx.x == 0 && threadIdx.x < split.edge_items()) {
    const std::int64_t position = split.edge_position(threadIdx.x);
    const decltype(source.template fetch<1>(0)) runs[] = {source.template fetch<1>(position)};
    take(runs, position, 0);
  }
}

// One resident wave of blocks strides over tiles of 16-byte packs. Each block posts one state, and
// the last block merges them in a fixed order: one launch, and the same bits on every run.
template <int N, class Source, class Reducer, class Out>
__global__ void __launch_bounds__(largest_block)
    reduce_kernel(tile_schedule schedule, pack_split split, int packs_per_thread,
                  reduce_call<Source, Reducer, Out> call,
                  posted_states<state_t<Reducer>> partials) {
  using state = state_t<Reducer>;
  const Reducer& reducer = call.reducer;
  state total = reducer.identity();
  state recent = reducer.identity();  // a second level, so that a long sum does not stall
  unsigned batches = 0;
  visit_own_runs<N>(schedule, split, packs_per_thread, call.source,
                    [&](const auto& runs, std::int64_t position, int distance) {
                      state own = reducer.identity();
#pragma unroll
                      for (int b = 0; b < static_cast<int>(sizeof runs / sizeof runs[0]); ++b) {
                        own = take_run(reducer, own, runs[b], position + b * distance);
                      }
                      recent = reducer.merge(recent, own);
                      if (++batches % 1024 != 0) return;
                      total = reducer.merge(total, recent);
                      recent = reducer.identity();
                    });
  total = block_merge<largest_block>(reducer, reducer.merge(total, recent));

  if (gridDim.x > 1) {
    const unsigned last = gridDim.x - 1;
    if (blockIdx.x != last) {
      if (threadIdx.x == 0) partials.post(blockIdx.x, total);
      return;
    }
    if (threadIdx.x != 0) total = reducer.identity();
    for (unsigned block = threadIdx.x; block < last; block += blockDim.x) {
      total = reducer.merge(total, partials.collect(block));
    }
    __syncthreads();
    total = block_merge<largest_block>(reducer, total);
  }
  if (threadIdx.x == 0) *call.out = finish_as<Out>(reducer, total);
}

/// Calls launch(N, chosen, split) with the pack size that the tiling and the alignment allow.
template <class Source, class Launch>
void with_packs(gpu_call& gpu, const Source& source, Launch launch) {
  constexpr int n = Source::pack_size;
  const int head = source.common_head();
  const int items = head < 0 ? reduce_batch<Source, 1> : n * reduce_batch<Source, n>;
  const tiling chosen = gpu.choose_tiling({{256, items}, whole_warps});
  if (head >= 0 && chosen.items_per_thread % n == 0) {
    launch(std::integral_constant<int, n>{}, chosen, split_into_packs(source.size, n, head));
  } else {
    launch(std::integral_constant<int, 1>{}, chosen, split_into_packs(source.size, 1, 0));
  }
}

/// At least one block, which writes the result even of nothing, and at most one wave.
inline tiled_launch size_one_wave(gpu_call& gpu, kernel_ref kernel, const tiling& chosen,
                                  const pack_split& split) {
  return gpu.size_launch(chosen, greater(tiles_for(split.packed_items, chosen), 1),
                         gpu.resident_blocks(kernel, chosen.block_threads));
}

template <class Source, class Reducer, class Out>
void run_custom(gpu_call& gpu, const reduce_call<Source, Reducer, Out>& call) {
  if constexpr (commutes<Reducer>) {
    with_packs(gpu, call.source, [&](auto n, const tiling& chosen, const pack_split& split) {
      const auto kernel = reduce_kernel<decltype(n)::value, Source, Reducer, Out>;
      const tiled_launch tiled = size_one_wave(gpu, kernel, chosen, split);
      using posted = posted_states<state_t<Reducer>>;
      gpu.launch(kernel, tiled, split, chosen.items_per_thread / n, call,
                 posted{gpu.zeroed_words(tiled.schedule.blocks() * posted::words)});
    });
  } else {
    run_custom(gpu,
               segments_call{call.name, call.source, segment_offsets::uniform(1, call.source.size),
                             call.reducer, segment_sink<Out>{{call.out, 1, 1, 1, 1}}});
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
