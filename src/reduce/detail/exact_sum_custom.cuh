#pragma once

#include <warpfit/reduce/detail/reduce_custom.cuh>

#include "reduce/detail/exact_sum_call.hpp"
#include "reduce/detail/expansion.cuh"

namespace warpfit::detail {

/// Zero before and after the kernel.
struct grid_sum {
  exact_accumulator total;
  unsigned arrived;
};

// The range is read as for any reduction, and each thread adds into an expansion in registers.
// What is left over goes to the block's fixed-point accumulator, and that to the grid's. Integer
// addition commutes, so the order of the atomics cannot show; the last block rounds once.
template <int N, class T>
__global__ void __launch_bounds__(largest_block)
    exact_sum_kernel(tile_schedule schedule, pack_split split, int packs_per_thread,
                     range_source<as_is, T> source, grid_sum* grid, exact_output out) {
  __shared__ exact_accumulator total;
  const auto each_limb = [](auto f) {
    for (unsigned limb = threadIdx.x; limb < exact_accumulator::size; limb += blockDim.x) f(limb);
  };
  each_limb([&](unsigned limb) { total.limbs[limb] = 0; });
  __syncthreads();

  expansion own;
  visit_own_runs<N>(schedule, split, packs_per_thread, source,
                    [&](const auto& runs, std::int64_t /*position*/, int /*distance*/) {
#pragma unroll
                      for (const auto& run : runs) {
#pragma unroll
                        for (const T value : run.at) own.add(value, &total);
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
    if (total.limbs[limb] != 0) add_to_limb(grid->total.limbs[limb], total.limbs[limb]);
  });
  __threadfence();
  __syncthreads();
  const bool is_last =
      threadIdx.x == 0 && atomicInc(&grid->arrived, gridDim.x - 1) == gridDim.x - 1;
  if (__syncthreads_or(is_last ? 1 : 0) == 0) return;
  __threadfence();
  each_limb([&](unsigned limb) {
    total.limbs[limb] = static_cast<std::int64_t>(
        atomicExch(reinterpret_cast<unsigned long long*>(&grid->total.limbs[limb]), 0));
  });
  __syncthreads();
  if (threadIdx.x == 0) out.store(total);
}

template <class T>
void run_custom(gpu_call& gpu, const exact_sum_call<T>& call) {
  const range_source<as_is, T> source{{call.in.data()}, call.in.size(), {}};
  with_packs(gpu, source, [&](auto n, const tiling& chosen, const pack_split& split) {
    const auto kernel = exact_sum_kernel<decltype(n)::value, T>;
    auto* grid =
        reinterpret_cast<grid_sum*>(gpu.zeroed_words(sizeof(grid_sum) / sizeof(std::uint64_t)));
    gpu.launch(kernel, size_one_wave(gpu, kernel, chosen, split), split,
               chosen.items_per_thread / n, source, grid, call.out);
  });
}

}  // namespace warpfit::detail
