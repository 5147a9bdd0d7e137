// Handing results from block to block, within one kernel.
#pragma once

#include <cstring>
#include <cuda/atomic>

#include <warpfit/sizing/warp.hpp>

namespace warpfit::detail {

/// Words that carry their own flag beside their value, so no fence or counter is needed and a
/// hand-over costs one trip to L2 in place of three. A word is 0 until it is posted.
struct posted_words {
  std::uint64_t* words;

  __device__ void post(std::int64_t slot, std::uint64_t word) const {
    at(slot).store(word, cuda::memory_order_relaxed);
  }
  __device__ std::uint64_t peek(std::int64_t slot) const {
    return at(slot).load(cuda::memory_order_relaxed);
  }

  /// `seen` is from an earlier peek, so that several can be in flight together.
  __device__ std::uint64_t await(std::int64_t slot, std::uint64_t seen) const {
    while (seen == 0) seen = peek(slot);
    return seen;
  }

 private:
  __device__ cuda::atomic_ref<std::uint64_t, cuda::thread_scope_device> at(
      std::int64_t slot) const {
    return cuda::atomic_ref<std::uint64_t, cuda::thread_scope_device>{words[slot]};
  }
};

/// A state from each block to the last one, 32 bits to a word. The reader leaves the words at 0.
/// Only it ever waits, so the blocks need not be resident.
template <class State>
struct posted_states {
  static constexpr int words = static_cast<int>(divide_up(sizeof(State), sizeof(std::uint32_t)));

  posted_words slots;

  __device__ void post(std::int64_t block, const State& state) const {
    std::uint32_t bits[words] = {};
    ::memcpy(bits, &state, sizeof state);
#pragma unroll
    for (int w = 0; w < words; ++w) slots.post(block * words + w, std::uint64_t{1} << 32 | bits[w]);
  }

  __device__ State collect(std::int64_t block) const {
    std::uint64_t seen[words];
#pragma unroll
    for (int w = 0; w < words; ++w) seen[w] = slots.peek(block * words + w);
    std::uint32_t bits[words];
#pragma unroll
    for (int w = 0; w < words; ++w) {
      bits[w] = static_cast<std::uint32_t>(slots.await(block * words + w, seen[w]));
      slots.post(block * words + w, 0);
    }
    State state;
    ::memcpy(static_cast<void*>(&state), bits, sizeof state);
    return state;
  }
};

/// The sum of all earlier tiles' counts, in the same pass (Merrill and Garland's decoupled
/// look-back). One whole warp calls it. It reads 128 tiles at a step, since at full bandwidth about
/// that many start during one trip to L2.
__device__ inline std::int64_t look_back(posted_words statuses, std::int64_t tile, int count) {
  // A status is a count times four, plus one of these.
  constexpr std::uint64_t counts_own_tile = 1;
  constexpr std::uint64_t counts_all_so_far = 2;
  constexpr int depth = 4;
  const int lane = lane_in_warp();
  if (lane == 0) statuses.post(tile, 4 * count + counts_own_tile);

  std::int64_t before = 0;
  unsigned complete = 0;
  for (std::int64_t nearest = tile - 1 - lane; complete == 0; nearest -= depth * warp_lanes) {
    std::uint64_t seen[depth];
#pragma unroll
    for (int k = 0; k < depth; ++k) {
      const std::int64_t earlier = nearest - k * warp_lanes;
      seen[k] = earlier < 0 ? counts_all_so_far : statuses.peek(earlier);
    }
#pragma unroll
    for (int k = 0; k < depth; ++k) {
      if (complete != 0) break;
      const std::uint64_t status = statuses.await(nearest - k * warp_lanes, seen[k]);
      complete = __ballot_sync(all_lanes, (status & counts_all_so_far) != 0);
      if ((complete & ((1U << lane) - 1)) == 0) before += static_cast<std::int64_t>(status >> 2);
    }
  }
#pragma unroll
  for (int distance = warp_lanes / 2; distance > 0; distance /= 2) {
    before += __shfl_xor_sync(all_lanes, before, distance);
  }
  if (lane == 0) statuses.post(tile, 4 * (before + count) + counts_all_so_far);
  return before;
}

}  // namespace warpfit::detail
