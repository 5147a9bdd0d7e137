// Where each entry of a tile goes when a block sorts the tile by one digit. The sort is stable.
//
// Each warp takes consecutive entries, and each of its lanes takes every 32nd of those. The whole
// block makes these calls:
//
//   ranks.rank_in_warp(digit_of);
//   __syncthreads();
//   ranks.start_digits(use);
//   __syncthreads();
//   ranks.add_starts(digit_of);     // place(k) is now the place of the thread's entry k
#pragma once

#include <warpfit/parts/block/block_scan.cuh>
#include <warpfit/parts/reducers/builtin_reducers.hpp>

#include "parts/sort/sorting.hpp"

namespace warpfit::detail {

inline constexpr int most_radix_threads = 512;
static_assert(2 * most_radix_threads == 1 << most_digit_bits, "a thread looks after two digits");

/// Keeps in `peers` only the lanes whose digit agrees with this lane's in the given bit.
__device__ __forceinline__ void keep_alike(unsigned& peers, unsigned digit, unsigned bit) {
  asm("{.reg .pred p; .reg .b32 t; and.b32 t, %1, %2; setp.ne.u32 p, t, 0;"
      "vote.sync.ballot.b32 t, p, 0xffffffff; @!p not.b32 t, t; and.b32 %0, %0, t;}"
      : "+r"(peers)
      : "r"(digit), "r"(bit));
}

/// A thread has N entries, and the block at least half as many threads as there are digits.
template <int N>
struct digit_ranks {
  void* counters;  // in shared memory: 16 bits for each warp and digit
  int bits;
  unsigned places[(N + 1) / 2] = {};  // of 16 bits each

  /// Entry k of this thread lies k warps' widths after this one.
  __device__ static int first_entry() {
    const int thread = own_thread();
    return thread / warp_lanes * warp_lanes * N + thread % warp_lanes;
  }

  __device__ unsigned place(int k) const { return places[k / 2] >> 16 * (k % 2) & 0xffff; }

  /// Ranks each entry among the warp's entries with the same digit, in input order. Afterwards the
  /// warp's counters hold its count of each digit.
  template <class DigitOf>
  __device__ __forceinline__ void rank_in_warp(DigitOf digit_of) {
    std::uint16_t* counts = of_warp();
    for (int d = lane_in_warp(); 2 * d < digits(); d += warp_lanes)
      reinterpret_cast<unsigned*>(counts)[d] = 0;
#pragma unroll
    for (int k = 0; k < N; ++k) {
      const int digit = digit_of(k);
      unsigned peers = all_lanes;
      const auto compare = [&](int from, int to) {
#pragma unroll
        for (int bit = from; bit < to; ++bit) keep_alike(peers, digit, 1U << bit);
      };
      compare(0, 7);
      if (bits > 7) compare(7, 8);
      if (bits > 8) compare(8, most_digit_bits);
      __syncwarp();
      const int before = counts[digit];
      const int rank = __popc(peers & ((1U << lane_in_warp()) - 1));
      __syncwarp();
      if (rank == 0) counts[digit] = before + __popc(peers);
      add_to_place(k, before + rank);
    }
  }

  /// Turns each warp's counts into its starts in the sorted tile, and calls use(digit, start) once
  /// for each digit. A thread takes two digits, whose counters share a word.
  template <class Use>
  __device__ __forceinline__ void start_digits(Use use) const {
    const int warps = static_cast<int>(blockDim.x) / warp_lanes;
    const int pairs = digits() / 2;
    unsigned* own = static_cast<unsigned*>(counters) + threadIdx.x;
    const bool has_pair = threadIdx.x < pairs;
    unsigned both = 0;
#pragma unroll 8
    for (int warp = 0; warp < warps && has_pair; ++warp) both += own[warp * pairs];
    const unsigned counts[] = {both & 0xffff, both >> 16};
    const unsigned start = before_thread(sum_reducer<unsigned>{}, counts[0] + counts[1],
                                         [](unsigned /*total*/) { return 0U; });
    if (!has_pair) return;
    const unsigned starts[] = {start, start + counts[0]};
    both = starts[0] | starts[1] << 16;
#pragma unroll 8
    for (int warp = 0; warp < warps; ++warp) both += cuda::std::exchange(own[warp * pairs], both);
#pragma unroll
    for (int d = 0; d < 2; ++d) use(2 * threadIdx.x + d, starts[d]);
  }

  template <class DigitOf>
  __device__ __forceinline__ void add_starts(DigitOf digit_of) {
    const std::uint16_t* starts = of_warp();
#pragma unroll
    for (int k = 0; k < N; ++k) add_to_place(k, starts[digit_of(k)]);
  }

 private:
  __device__ int digits() const { return 1 << bits; }
  __device__ std::uint16_t* of_warp() const {
    return static_cast<std::uint16_t*>(counters) + warp_in_block() * digits();
  }
  __device__ void add_to_place(int k, unsigned amount) { places[k / 2] += amount << 16 * (k % 2); }
};

}  // namespace warpfit::detail
