// Keeping a float sum that is fed by atomics from drifting.
//
// Adding 0.99f to a total of 400,000 adds 1, every time. An addition is off by up to 2^-24 of the
// total, so m additions to one total are off by up to m * 2^-24 of the sum of their magnitudes. A
// relative error of 2e-4 thus allows only a few thousand additions.
//
// So the input is cut into periods of 2^shift values, and one value of each period, chosen by a
// hash, *drains* the total that it is about to join: it exchanges the total for zero, and the
// caller adds the total back later. A total then receives 2^shift values on average, however
// frequent its key is, and j times as many with a chance of e^-j. Drained totals vary in size, so
// the roundings of their own sum do not all go the same way.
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

/// Says which of a thread's values drains. The thread's values lie at the positions from `first`
/// on, all in one period. Value k drains; if the thread has no value k, none does.
struct drain_draw {
  unsigned period;
  unsigned k;

  __device__ drain_draw(std::int64_t first, int shift)
      : period{static_cast<unsigned>(first >> shift)},
        k{draining_place(period, shift) - (static_cast<unsigned>(first) & ((1U << shift) - 1))} {}

  /// Returns rows[k] by a chain of selects, because a run-time index would move the array from
  /// registers to local memory.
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
