// How factorize numbers keys that mostly differ.
//
// Their hash table would outgrow L2, and every key would wait for DRAM twice. So the entries are
// dealt by their hash into buckets of some thousands, and a block looks for the repeats in each
// bucket, in shared memory. Only a repeat costs a random access: it gets a mark, and its key's
// first position as a provisional id. Every other entry is a first appearance, so one pass in order
// can number them all; see ordering.cuh.
//
// A bucket has a fixed size. A key with thousands of copies overflows it, and the call then takes
// the hash table after all.
#pragma once

#include "indexed/detail/factorize/call.hpp"
#include "parts/hash/first_positions.cuh"
#include "parts/hash/table.cuh"

namespace warpfit::detail {

/// The buckets lie in the memory of the hash table. The first word of each counts its entries, and
/// an entry is 32 bits of its key's hash above its position.
class key_buckets {
 public:
  using word = unsigned long long;
  using repeat_finder = first_positions<word, 32>;
  static constexpr int mean_entries = 2048;
  static constexpr int most_words = 4096;

  __device__ key_buckets(const hash_table& table, std::int64_t table_slots, std::int64_t entries)
      : words_{&table.slots->word},
        count_{static_cast<unsigned>(entries / mean_entries + 1)},
        stride_{static_cast<unsigned>(cuda::std::min<std::int64_t>(
            table_slots * static_cast<int>(sizeof(hash_slot) / sizeof(word)) / count_,
            most_words))} {}

  /// Whether the memory leaves them room for uneven luck.
  __device__ bool have_room() const { return 4 * stride_ >= 5 * mean_entries; }

  __device__ unsigned count() const { return count_; }
  __device__ word* operator[](unsigned bucket) const {
    return words_ + std::size_t{bucket} * stride_;
  }

  /// The whole grid calls it.
  __device__ void clear() const {
    for (const std::int64_t bucket : grid_stride(count_)) *(*this)[bucket] = 0;
  }

  /// Adds the keys that `where` has, with all of its atomics in flight. False if a bucket is full.
  template <bool Wide, int N, class Where>
  __device__ __forceinline__ bool deal(const key_bits (&keys)[N], const Where& where) const {
    word* buckets[N];
    word entries[N];
    word places[N] = {};
#pragma unroll
    for (int k = 0; k < N; ++k) {
      const std::uint64_t hash = hash_of<Wide>(keys[k]);
      buckets[k] = (*this)[__umulhi(hash >> 32, count_)];
      entries[k] = hash << 32 | where(k);
      if (where.has(k)) places[k] = atomicAdd(buckets[k], 1);
    }
    bool fit = true;
#pragma unroll
    for (int k = 0; k < N; ++k) {
      fit &= places[k] + 1 < stride_;
      if (where.has(k) && fit) buckets[k][places[k] + 1] = entries[k];
    }
    return fit;
  }

 private:
  word* words_;
  unsigned count_;
  unsigned stride_;
};

/// Marks the repeats, if the table's state says that it holds buckets and that none is too small.
void find_repeats(gpu_call& gpu, const factorize_call& call, const hash_table& table,
                  const first_appearances& repeats);

}  // namespace warpfit::detail
