#pragma once

#include <warpfit/runtime/dispatch/library_call.cuh>

#include "reduce/detail/exact_sum_call.hpp"
#include "reduce/detail/expansion.cuh"

namespace warpfit::detail {

/// Accumulators that the threads spread their atomics over.
inline constexpr int exact_replicas = 256;

template <class T>
struct sum_every_nth {
  span<const T> in;
  late_count count;
  int threads;
  exact_accumulator* totals;

  __device__ void operator()(int thread) const {
    exact_accumulator* total = totals + thread % exact_replicas;
    expansion own;
    const std::int64_t size = count.cut(in.size());
    for (std::int64_t i = thread; i < size; i += threads) own.add(in[i], total);
    own.flush(total);
  }
};

struct join_replicas {
  exact_accumulator* totals;

  __device__ void operator()(int limb) const {
    std::int64_t sum = 0;
    for (int r = 0; r < exact_replicas; ++r) sum += totals[r].limbs[limb];
    totals->limbs[limb] = sum;
  }
};

struct store_total {
  exact_accumulator* total;
  exact_output out;

  __device__ void operator()(std::int64_t /*only*/) const { out.store(*total); }
};

template <class T>
void sum_exactly_with_cub(gpu_call& gpu, const exact_sum_call<T>& call) {
  const auto threads = static_cast<int>(cuda::std::min<std::int64_t>(
      cuda::ceil_div(call.in.size(), 16), 2 * resident_threads(gpu.device())));
  const auto [totals] = gpu.scratch(room_for<exact_accumulator>{exact_replicas});
  gpu.zero(totals, bytes_of<exact_accumulator>(exact_replicas));
  for_each(gpu, threads, sum_every_nth<T>{call.in, call.count, threads, totals});
  for_each(gpu, exact_accumulator::size, join_replicas{totals});
  for_each_bulky(gpu, 1, store_total{totals, call.out});
}

}  // namespace warpfit::detail
