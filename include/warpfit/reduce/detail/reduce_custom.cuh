#pragma once

#include <warpfit/parts/balance/merge_path/kernel.cuh>
#include <warpfit/parts/block/block_scan.cuh>
#include <warpfit/parts/block/hand_over.cuh>
#include <warpfit/parts/read/tile_loader.cuh>
#include <warpfit/reduce/detail/reduce_call.hpp>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

template <class R, class Value, int N>
__device__ state_t<R> take_fragment(const R& reducer, state_t<R> state,
                                    const fragment<Value, N>& values, std::int64_t first) {
  if constexpr (is_integer<Value> && sizeof(Value) <= 2 && is_integer<state_t<R>> &&
                std::is_same_v<R, sum_reducer<state_t<R>>>) {
    int total = 0;  // a 64-bit add for each byte could not keep up with memory
#pragma unroll
    for (int k = 0; k < N; ++k) total += values.at[k];
    return reducer.take(state, total, first);
  } else if constexpr (has_take_all<R>) {
    return reducer.template take_all<Value, N>(state, values.at);
  } else {
#pragma unroll
    for (int k = 0; k < N; ++k) state = reducer.take(state, values.at[k], first + k);
    return state;
  }
}

/// A thread keeps 64 bytes in flight.
template <class Reader, int N, class Where>
inline constexpr int reduce_batch = detail::packs_in_flight<Reader, N, Where>(64, 8);

// One resident wave of blocks strides over tiles of 16-byte packs. Each block posts one state, and
// the last block merges them in a fixed order: one launch, and the same bits on every run.
template <int N, class Where, class Reader, class Reducer, class Out>
__global__ void __launch_bounds__(largest_block)
    reduce_kernel(tile_schedule schedule, own_packs packs, reduce_call<Reader, Reducer, Out> call,
                  posted_states<state_t<Reducer>> partials) {
  using state = state_t<Reducer>;
  await_earlier_kernel();
  const Reducer& reducer = call.reducer;
  state total = reducer.identity();
  state recent = reducer.identity();  // a second level, so that a long sum does not stall
  unsigned batches = 0;
  detail::load_own_tiles<N, reduce_batch<Reader, N, Where>, Where>(
      schedule, packs, call.reader, [&](const auto& loaded, std::int64_t position, int distance) {
        state own = reducer.identity();
#pragma unroll
        for (int b = 0; b < static_cast<int>(sizeof loaded / sizeof loaded[0]); ++b) {
          own = detail::take_fragment(reducer, own, loaded[b], position + b * distance);
        }
        recent = reducer.merge(recent, own);
        if (only_compares<Reducer> || ++batches % 1024 != 0) return;
        total = reducer.merge(total, recent);
        recent = reducer.identity();
      });
  total = detail::block_merge<largest_block>(reducer, reducer.merge(total, recent));

  if (gridDim.x > 1) {
    // The functor of a wf::into must come after whatever the input's functor has written.
    const auto order_writes = [] {
      if constexpr (is_into<Out>) fence_acq_rel();
    };
    const unsigned last = gridDim.x - 1;
    if (blockIdx.x != last) {
      if (threadIdx.x != 0) return;
      order_writes();
      return partials.post(blockIdx.x, total);
    }
    if (threadIdx.x != 0) total = reducer.identity();
    for (unsigned block = threadIdx.x; block < last; block += blockDim.x) {
      total = reducer.merge(total, partials.collect(block));
    }
    order_writes();
    __syncthreads();
    total = detail::block_merge<largest_block>(reducer, total);
  }
  if (threadIdx.x == 0) call.store()(0, total);
}

/// Calls launch(tile_access, chosen, split), with packs that start where the first input is
/// aligned.
template <class Reader, class Launch>
void with_reduce_tiles(gpu_call& gpu, const Reader& reader, Launch launch) {
  constexpr int n = Reader::pack_size;
  const int head = (n - reader.template phase<n>()) % n;
  const tiling chosen = gpu.choose_tiling(
      {{256, detail::items_for(gpu.device(), reader, n, n * reduce_batch<Reader, n, aligned_at>)},
       whole_warps});
  detail::with_tile_access<n, (Reader::arrays > 1)>(
      chosen, reader.size(), head, n, reader.template is_aligned<n>(head),
      [&](auto access, const pack_split& split) { launch(access, chosen, split); });
}

/// At least one block, which writes the result even of nothing, and at most one wave.
inline tiled_launch size_one_wave(gpu_call& gpu, kernel_ref kernel, const tiling& chosen,
                                  const pack_split& split) {
  return gpu.size_launch(chosen,
                         cuda::std::max<std::int64_t>(tiles_for(split.packed_items, chosen), 1),
                         gpu.resident_blocks(kernel, chosen.block_threads));
}

template <class Reader, class Reducer, class Out>
void reduce_in_tiles(gpu_call& gpu, const reduce_call<Reader, Reducer, Out>& call) {
  detail::with_reduce_tiles(
      gpu, call.reader, [&](auto access, const tiling& chosen, const pack_split& split) {
        using how = decltype(access);
        using posted = posted_states<state_t<Reducer>>;
        const auto kernel = reduce_kernel<how::items, typename how::where, Reader, Reducer, Out>;
        const tiled_launch tiled = detail::size_one_wave(gpu, kernel, chosen, split);
        gpu.overlapping_if_short(call.work())
            .launch(
                kernel, tiled,
                own_packs{split, chosen.items_per_thread / how::items, call.count, gpu.faults()},
                call, posted{{gpu.zeroed_words(tiled.schedule.blocks() * posted::words)}});
      });
}

/// The range as one segment, whose kernel reorders nothing.
template <class Reader, class Reducer, class Out>
void reduce_in_order(gpu_call& gpu, const reduce_call<Reader, Reducer, Out>& call) {
  detail::reduce_along_merge_path(
      gpu,
      segments_call{call.name, call.reader, segment_offsets::whole(call.reader.size(), call.count),
                    call.reducer, detail::sink_of(call.out)});
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
