// Keeping a float sum that is fed by atomics from drifting.
//
// 0.99f added to a total of 400,000 counts as 1, every time. An addition is off by up to 2^-24 of
// the total, so m additions to one total are off by up to m * 2^-24 of the sum of their magnitudes,
// and 2e-4 allows for a few thousand. So one value in each period of 2^shift, drawn at random,
// *drains* the total that it is about to join: it takes the total away and leaves zero. A total
// then meets 2^shift values on average, whatever its key's share, and j times as many with a chance
// of e^-j. Drained totals vary in size, so their own roundings do not all go one way.
#pragma once

#include <warpfit/parts/write/atomic_merge.cuh>

namespace warpfit::detail {

/// The usual period has 512 values.
inline constexpr int drain_shift = 9;

/// The place in a period of the value that drains.
__device__ inline unsigned draining_place(unsigned period, int shift) {
  const unsigned mixed = (period + 1) * golden_ratio;
  return (mixed ^ mixed >> 15) * 0x85ebca6bU >> (32 - shift);
}

/// A thread has values at the positions from `first` on, all in one period. Value k drains, if the
/// thread has that many.
struct drain_draw {
  unsigned period;
  unsigned k;

  __device__ drain_draw(std::int64_t first, int shift)
      : period{static_cast<unsigned>(first >> shift)},
        k{draining_place(period, shift) - (static_cast<unsigned>(first) & ((1U << shift) - 1))} {}

  /// rows[k], which stay in registers.
  template <class Row, int N>
  __device__ __forceinline__ Row among(const Row (&rows)[N]) const {
    Row row = rows[0];
#pragma unroll
    for (int i = 1; i < N; ++i) row = k == static_cast<unsigned>(i) ? rows[i] : row;
    return row;
  }
};

/// Takes N totals out of shared or global memory, while others may add to them.
template <int N>
__device__ pack<float, N> drain(float* totals) {
  pack<float, N> taken;
#pragma unroll
  for (int i = 0; i < N; ++i)
    taken.at[i] = atomicExch(totals + i, detail::neutral_state<sum_reducer<float>>());
  return taken;
}

}  // namespace warpfit::detail
