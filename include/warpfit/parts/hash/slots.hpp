// The layout of a hash table, and how a key is found in one that is finished. It has open
// addressing, with linear probing from one pair of slots to the next. A pair is a sector.
#pragma once

#include <cstdint>

#include <warpfit/core/numeric.hpp>
#include <warpfit/core/pack.hpp>
#include <warpfit/parts/hash/filter.hpp>

namespace warpfit::detail {

/// The arrays of a zip, joined into one value with the last array in the lowest bits.
struct key_bits {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  WARPFIT_HOST_DEVICE bool operator==(const key_bits& other) const {
    return low == other.low && high == other.high;
  }
};

/// A key that is not `Wide` has no high word, and gets the same hash with less work.
template <bool Wide = true>
WARPFIT_HOST_DEVICE std::uint64_t hash_of(const key_bits& key) {
  return mixed(Wide ? key.low ^ mixed(key.high) : key.low);
}

/// Both fields start with all bits set, and never return to that. A stale load therefore only
/// causes an atomic or a second load, never a wrong answer, so L1 may serve the slots of frequent
/// keys.
struct alignas(widest_access) hash_slot {
  static constexpr unsigned long long unset = ~0ULL;
  static constexpr int position_bits = 40;

  /// The key itself if it has up to 8 bytes. For a wider key, 24 bits of its hash and a position in
  /// the input that holds it.
  unsigned long long word;
  /// What the table's user keeps for the key, such as its id or its lowest position.
  unsigned long long value;

  // For the words of wide keys.
  WARPFIT_HOST_DEVICE static std::int64_t position_in(unsigned long long word) {
    return static_cast<std::int64_t>(word % (1ULL << position_bits));
  }
  WARPFIT_HOST_DEVICE static bool hash_alike(unsigned long long one, unsigned long long other) {
    return (one ^ other) >> position_bits == 0;
  }
};

/// The slots of one sector, which are looked at together. The first one fills first.
struct slot_pair {
  hash_slot at[2];
};

/// The search for one key: its word, and the pair of slots to look at next.
struct alignas(widest_access) open_search {
  unsigned long long word;
  std::int64_t slot;

  /// A table has an even number of slots, its `capacity`, and one more pair for the key whose bits
  /// equal hash_slot::unset. Only a wide key that is to be inserted needs its `position`.
  template <bool Wide>
  WARPFIT_HOST_DEVICE static open_search of(const key_bits& key, std::int64_t capacity,
                                            std::int64_t position = 0) {
    const std::uint64_t hash = hash_of<Wide>(key);
#ifdef __CUDA_ARCH__
    const std::uint64_t scaled = __umul64hi(hash, capacity);
#else
    const auto scaled = static_cast<std::uint64_t>(__uint128_t{hash} * capacity >> 64);
#endif
    const bool is_apart = !Wide && key.low == hash_slot::unset;
    return {Wide       ? hash << hash_slot::position_bits | position
            : is_apart ? 0
                       : key.low,
            is_apart ? capacity : static_cast<std::int64_t>(scaled & ~1ULL)};
  }

  WARPFIT_HOST_DEVICE void go_on(std::int64_t capacity) {
    slot = slot + 2 == capacity ? 0 : slot + 2;
  }
};

/// A table that nobody writes to any more, and that has some slots left.
struct finished_table {
  static constexpr std::int64_t undecided = -2;

  const hash_slot* slots;
  std::int64_t capacity;
  const key_bits* wide_keys;  // by position
  key_filter filter = {};

  WARPFIT_HOST_DEVICE slot_pair pair_of(const open_search& search) const {
    return {{slots[search.slot], slots[search.slot + 1]}};
  }

  /// The key's value if the pair has it, -1 if the table cannot have it, or `undecided`.
  template <bool Wide>
  WARPFIT_HOST_DEVICE std::int64_t value_in(const slot_pair& pair, const open_search& search,
                                            const key_bits& key) const {
    const auto holds_key = [&](const hash_slot& slot) {
      if constexpr (Wide) {
        return slot.word != hash_slot::unset && hash_slot::hash_alike(slot.word, search.word) &&
               wide_keys[hash_slot::position_in(slot.word)] == key;
      } else {
        return slot.word == search.word;
      }
    };
    return holds_key(pair.at[0])                 ? static_cast<std::int64_t>(pair.at[0].value)
           : holds_key(pair.at[1])               ? static_cast<std::int64_t>(pair.at[1].value)
           : pair.at[1].word == hash_slot::unset ? -1
                                                 : undecided;
  }

  template <bool Wide>
  WARPFIT_HOST_DEVICE std::int64_t find(const key_bits& key, bool asks_filter = true) const {
    if (asks_filter && !filter.may_hold(hash_of<Wide>(key))) return -1;
    for (auto search = open_search::of<Wide>(key, capacity);; search.go_on(capacity)) {
      const std::int64_t value = value_in<Wide>(pair_of(search), search, key);
      if (value != undecided) return value;
    }
  }
};

}  // namespace warpfit::detail
