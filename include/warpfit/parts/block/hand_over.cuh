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

 private:
  __device__ cuda::atomic_ref<std::uint64_t, cuda::thread_scope_device> at(
      std::int64_t slot) const {
    return cuda::atomic_ref<std::uint64_t, cuda::thread_scope_device>{words[slot]};
  }
};

/// States that blocks post, 32 bits to a word.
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

  struct glimpse {
    std::uint64_t seen[words];
  };

  __device__ glimpse peek(std::int64_t block) const {
    glimpse first;
#pragma unroll
    for (int w = 0; w < words; ++w) first.seen[w] = slots.peek(block * words + w);
    return first;
  }

  /// Every peek asks for all the words, so that none costs a trip of its own.
  __device__ State await(std::int64_t block, glimpse last) const {
    std::uint32_t bits[words];
    for (;; last = peek(block)) {
      bool is_whole = true;
#pragma unroll
      for (int w = 0; w < words; ++w) {
        is_whole &= last.seen[w] != 0;
        bits[w] = static_cast<std::uint32_t>(last.seen[w]);
      }
      if (is_whole) break;
    }
    State state;
    ::memcpy(static_cast<void*>(&state), bits, sizeof state);
    return state;
  }

  /// For the only reader of a state, which leaves its words at 0.
  __device__ State collect(std::int64_t block) const {
    const State state = await(block, peek(block));
#pragma unroll
    for (int w = 0; w < words; ++w) slots.post(block * words + w, 0);
    return state;
  }
};

}  // namespace warpfit::detail
