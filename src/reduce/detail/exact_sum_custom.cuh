#pragma once

#include <warpfit/reduce/detail/reduce_custom.cuh>

#include "reduce/detail/exact_sum_call.hpp"
#include "reduce/detail/expansion.cuh"

namespace warpfit::detail {

// One wave of blocks reads the range in tiles, as for any reduction. Each thread adds its values to
// an `expansion` in registers, so ordinary data needs no atomics in the loop. What an expansion
// cannot hold goes to the block's fixed-point accumulator, as do the expansions themselves at the
// end. Each block then adds its accumulator to the grid's. Those are integer additions, so their
// order cannot change the result. The last block waits for the others, rounds once, and resets the
// grid's accumulator to zero for the next call.
template <int N, class T>
__global__ void __launch_bounds__(largest_block)
    exact_sum_kernel(tile_schedule schedule, own_packs packs, memory_reader<T> reader,
                     exact_accumulator* grid_total, posted_states<bool> finished,
                     exact_output out) {
  __shared__ exact_accumulator total;
  const auto each_limb = [](auto f) {
    for (unsigned limb = threadIdx.x; limb < exact_accumulator::size; limb += blockDim.x) f(limb);
  };
  each_limb([&](unsigned limb) { total.limbs[limb] = 0; });
  __syncthreads();

  expansion own;
  load_own_tiles<N, reduce_batch<decltype(reader), N, aligned_at>, aligned_at>(
      schedule, packs, reader,
      [&](const auto& loaded, std::int64_t /*position*/, int /*distance*/) {
#pragma unroll
        for (const auto& values : loaded) {
#pragma unroll
          for (const T value : values.at) own.add(value, &total);
        }
      });
  const unsigned lane = threadIdx.x % warp_lanes;
#pragma unroll 1
  for (unsigned distance = warp_lanes / 2; distance > 0; distance /= 2) {
    const expansion before = own;
#pragma unroll
    for (const double term : before.terms) {
      const double other = __shfl_down_sync(all_lanes, term, distance);
      if (lane < distance) own.add(other, &total);
    }
  }
  if (lane == 0) own.flush(&total);
  __syncthreads();

  each_limb([&](unsigned limb) {
    if (total.limbs[limb] != 0) add_to_limb(grid_total->limbs[limb], total.limbs[limb]);
  });
  __threadfence();
  __syncthreads();
  const unsigned last = gridDim.x - 1;
  if (blockIdx.x != last) {
    if (threadIdx.x == 0) finished.post(blockIdx.x, true);
    return;
  }
  for (unsigned block = threadIdx.x; block < last; block += blockDim.x) finished.collect(block);
  __syncthreads();
  __threadfence();
  each_limb([&](unsigned limb) {
    total.limbs[limb] = static_cast<std::int64_t>(
        atomicExch(reinterpret_cast<unsigned long long*>(&grid_total->limbs[limb]), 0));
  });
  __syncthreads();
  if (threadIdx.x == 0) out.store(total);
}

template <class T>
void sum_exactly_in_tiles(gpu_call& gpu, const exact_sum_call<T>& call) {
  const memory_reader<T> reader{call.in.data(), call.in.size()};
  with_reduce_tiles(gpu, reader, [&](auto access, const tiling& chosen, const pack_split& split) {
    constexpr int n = decltype(access)::items;
    const auto kernel = exact_sum_kernel<n, T>;
    const tiled_launch tiled = size_one_wave(gpu, kernel, chosen, split);
    auto* total = reinterpret_cast<exact_accumulator*>(gpu.zeroed_words(exact_accumulator::size));
    const posted_states<bool> finished{{gpu.zeroed_words(tiled.schedule.blocks())}};
    gpu.launch(kernel, tiled, own_packs{split, chosen.items_per_thread / n, call.count, {}}, reader,
               total, finished, call.out);
  });
}

}  // namespace warpfit::detail
