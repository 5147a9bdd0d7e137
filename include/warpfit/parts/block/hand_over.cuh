// Handing results from block to block, within one kernel.
#pragma once

#include <cstring>

#include <warpfit/core/atomics.cuh>
#include <warpfit/sizing/warp.hpp>

namespace warpfit::detail {

/// Waits until other blocks have counted so far. What they wrote before is then visible.
__device__ inline void await_count(unsigned& counter, unsigned least) {
  while (load_relaxed(counter) < least) __nanosleep(64);
  __threadfence();
}

/// Words that one block writes and another polls. A word is 0 until it is posted, so it is its own
/// ready flag. No fence or counter is needed, and a hand-over costs one trip to L2 instead of
/// three.
struct posted_words {
  std::uint64_t* words;

  __device__ void post(std::int64_t slot, std::uint64_t word) const {
    store_relaxed(words[slot], word);
  }
  __device__ std::uint64_t peek(std::int64_t slot) const { return load_relaxed(words[slot]); }
};

/// States of any size that blocks post. Each word carries 32 bits of the state, and above them a
/// flag that makes it nonzero.
template <class State>
struct posted_states {
  static constexpr int words =
      static_cast<int>(cuda::ceil_div(sizeof(State), sizeof(std::uint32_t)));

  posted_words slots;

  __device__ void post(std::int64_t block, const State& state) const {
    std::uint32_t bits[words] = {};
    ::memcpy(bits, &state, sizeof state);
#pragma unroll
    for (int w = 0; w < words; ++w) slots.post(block * words + w, std::uint64_t{1} << 32 | bits[w]);
  }

  /// The words of a state as one poll saw them. Some may not have been posted yet.
  struct glimpse {
    std::uint64_t seen[words];
  };

  __device__ glimpse peek(std::int64_t block) const {
    glimpse first;
#pragma unroll
    for (int w = 0; w < words; ++w) first.seen[w] = slots.peek(block * words + w);
    return first;
  }

  /// Polls until every word of the state has been posted. `last` is the result of an earlier
  /// peek(). Each poll loads all the words together, so a large state takes no more round trips
  /// than a small one.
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

  /// Waits for a state, and resets its words to 0 for the next call. No other thread may be waiting
  /// for the same state.
  __device__ State collect(std::int64_t block) const {
    const State state = await(block, peek(block));
#pragma unroll
    for (int w = 0; w < words; ++w) slots.post(block * words + w, 0);
    return state;
  }
};

}  // namespace warpfit::detail
