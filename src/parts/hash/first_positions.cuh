// A hash table in one block's shared memory, which finds where each key first appears.
//
// A slot holds no key, but a position in the input, below some bits of the key's hash. So one word
// serves keys of any size, and atomicMin keeps the first position. The keys themselves are read
// only where those bits agree.
#pragma once

#include <cuda/atomic>

#include "parts/hash/keys.hpp"

namespace warpfit::detail {

template <class Word, int PositionBits>
struct first_positions {
  static constexpr Word vacant = ~Word{0};
  static constexpr Word position_mask = (Word{1} << PositionBits) - 1;

  Word* slots;
  unsigned size;  // more than there are keys

  /// The whole block calls it, and a barrier must follow.
  __device__ void clear() const {
    for (unsigned slot = threadIdx.x; slot < size; slot += blockDim.x) slots[slot] = vacant;
  }

  /// Enters a word, which must not be `vacant`, and returns its key's slot. `hash` says where the
  /// search starts.
  __device__ unsigned enter(Word own, unsigned hash, const key_columns& keys) const {
    for (unsigned slot = __umulhi(hash, size);; slot = slot + 1 == size ? 0 : slot + 1) {
      const cuda::atomic_ref<Word, cuda::thread_scope_block> entry{slots[slot]};
      Word held = entry.load(cuda::memory_order_relaxed);
      if (held == vacant) held = atomicCAS(slots + slot, vacant, own);
      if (held == vacant) return slot;
      if ((held ^ own) > position_mask || !keys.are_equal(position_in(held), position_in(own)))
        continue;
      if (own < held) atomicMin(slots + slot, own);
      return slot;
    }
  }

  __device__ static unsigned position_in(Word word) {
    return static_cast<unsigned>(word & position_mask);
  }

  /// Valid after a barrier that follows the last enter().
  __device__ unsigned first_in(unsigned slot) const { return position_in(slots[slot]); }
};

}  // namespace warpfit::detail
