#pragma once

#include <warpfit/reduce/detail/reduce_custom.cuh>

#include "reduce/detail/exact_sum_call.hpp"
#include "reduce/detail/expansion.cuh"

namespace warpfit::detail {

// The range is read as for any reduction, and each thread adds into an expansion in registers.
// What is left over goes to the block's fixed-point accumulator, and that to the grid's. Integer
// addition commutes, so the order of the atomics cannot show; the last block rounds once.
template <int N, class T>
__global__ void __launch_bounds__(largest_block)
    exact_sum_kernel(tile_schedule schedule, pack_split split, int packs_per_thread,
                     range_source<as_is, T> source, exact_accumulator* grid_total, unsigned* ticket,
                     exact_output out) {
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
    if (total.limbs[limb] != 0) add_to_limb(grid_total->limbs[limb], total.limbs[limb]);
  });
  __threadfence();
  __syncthreads();
  if (!is_last_block(ticket)) return;
  each_limb([&](unsigned limb) { total.limbs[limb] = __ldcg(&grid_total->limbs[limb]); });
  __syncthreads();
  if (threadIdx.x == 0) out.store(total);
}

template <class T>
void run_custom(gpu_call& gpu, const exact_sum_call<T>& call) {
  const range_source<as_is, T> source{{call.in.data()}, call.in.size(), {}};
  with_packs(gpu, source, [&](auto n, const tiling& chosen, const pack_split& split) {
    const auto kernel = exact_sum_kernel<decltype(n)::value, T>;
    const auto [total] = gpu.scratch(room_for<exact_accumulator>{1});
    gpu.zero(total, bytes_of<exact_accumulator>(1));
    gpu.launch(kernel, size_one_wave(gpu, kernel, chosen, split), split, chosen.items_per_thread / n,
               source, total, gpu.ticket(), call.out);
  });
}

}  // namespace warpfit::detail
