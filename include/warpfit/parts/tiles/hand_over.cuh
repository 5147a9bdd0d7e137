// Handing each block's state to the last block, within one kernel.
#pragma once

#include <cstring>

#include <warpfit/parts/reducers/reducer_traits.hpp>

namespace warpfit::detail {

/// Each 32 bits of a state travel with a flag in one 64-bit word, so no fence or counter is needed
/// and the hand-over costs one trip to L2 in place of three. The words are zero before the kernel,
/// and the reader leaves them so. Only the reader ever waits, so the blocks need not be resident.
template <class State>
struct posted_states {
  static constexpr int words = static_cast<int>(divide_up(sizeof(State), sizeof(std::uint32_t)));

  volatile std::uint64_t* slots;

  __device__ void post(std::int64_t block, const State& state) const {
    std::uint32_t bits[words] = {};
    memcpy(bits, &state, sizeof state);
#pragma unroll
    for (int w = 0; w < words; ++w) slots[block * words + w] = std::uint64_t{1} << 32 | bits[w];
  }

  __device__ State collect(std::int64_t block) const {
    std::uint64_t seen[words];
#pragma unroll
    for (int w = 0; w < words; ++w) seen[w] = slots[block * words + w];
    std::uint32_t bits[words];
#pragma unroll
    for (int w = 0; w < words; ++w) {
      while (seen[w] == 0) seen[w] = slots[block * words + w];
      slots[block * words + w] = 0;
      bits[w] = static_cast<std::uint32_t>(seen[w]);
    }
    State state;
    memcpy(static_cast<void*>(&state), bits, sizeof state);
    return state;
  }
};

}  // namespace warpfit::detail
