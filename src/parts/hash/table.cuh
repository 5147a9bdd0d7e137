// A hash table in global memory, as the kernels that fill it see it. slots.hpp has its layout.
#pragma once

#include <cuda/atomic>

#include <warpfit/parts/read/reader.hpp>
#include <warpfit/sizing/index_range.hpp>

#include "parts/hash/keys.hpp"

namespace warpfit::detail {

/// What the kernels of one call tell each other.
struct table_state {
  std::int64_t capacity;
  unsigned long long count;
  unsigned is_too_small;
  unsigned holds_buckets;    // the memory is no table just now, but factorize's key_buckets
  unsigned sampled_repeats;  // the keys of a sample that were in the table already
};

/// Where a key was found.
struct slot_found {
  std::int64_t slot;
  unsigned long long value;
  bool is_new;  // this thread has put it there
};

/// Among the active lanes with the same slot, only the lowest calls act(), and all get its result.
/// That keeps a frequent key from sending an atomic for each lane.
template <class Act>
__device__ __forceinline__ unsigned long long once_for_slot(std::int64_t slot, Act act) {
  const unsigned peers = __match_any_sync(__activemask(), slot);
  const int leader = __ffs(static_cast<int>(peers)) - 1;
  return __shfl_sync(peers, lane_in_warp() == leader ? act() : 0, leader);
}

struct hash_table {
  /// After so many probes, a table that could be larger is taken to be too small.
  static constexpr int most_probes = 512;

  hash_slot* slots;
  std::int64_t next_capacity;  // the largest that a later attempt could have; 0 if there is none
  table_state* state;

  /// Four slots for each entry are plenty.
  __device__ static std::int64_t useful_capacity(std::int64_t most, std::int64_t entries) {
    return cuda::std::min<std::int64_t>(most, 4 * entries + 2);
  }

  /// Makes it an empty table of so many slots. The whole grid calls it.
  __device__ void clear(std::int64_t capacity) const {
    if (blockIdx.x + threadIdx.x == 0) *state = {capacity, 0, 0, 0, 0};
    for (const std::int64_t slot : grid_stride(capacity + 2))
      slots[slot] = {hash_slot::unset, hash_slot::unset};
  }

  /// Finds or inserts the keys that `where` has. The whole warp calls it. It returns false in some
  /// lane if the table is too small.
  ///
  /// Most keys lie in the first pair of slots that they probe, and a thread has those loads in
  /// flight together. The warp lists the remaining keys in shared memory and shares them among its
  /// lanes, so that the longer searches keep all lanes busy. Wide keys all go on that list.
  template <bool Wide, int N, class Where>
  __device__ __forceinline__ bool insert(slot_found (&found)[N], const key_bits (&keys)[N],
                                         const key_columns& columns, const Where& where,
                                         std::int64_t capacity, open_search* searches) const {
    unsigned long long words[N];
    bool is_open[N];
#pragma unroll
    for (int k = 0; k < N; ++k) {
      const auto [word, slot] = open_search::of<Wide>(keys[k], capacity, where(k));
      words[k] = word;
      found[k] = {slot, 0, false};
      is_open[k] = where.has(k);
    }
    if constexpr (!Wide) {
#pragma unroll
      for (int k = 0; k < N; ++k) {
        const auto [first, second] = look_at(found[k].slot).at;
        const bool is_second = second.word == words[k];
        found[k].slot += is_second ? 1 : 0;
        if (is_open[k]) found[k].value = is_second ? second.value : first.value;
        is_open[k] &= !is_second & (first.word != words[k]);
      }
    }

    int places[N];
    int count = 0;
#pragma unroll
    for (int k = 0; k < N; ++k) {
      const unsigned lanes = __ballot_sync(all_lanes, is_open[k]);
      places[k] = count + __popc(lanes & ((1U << lane_in_warp()) - 1));
      count += __popc(lanes);
      if (is_open[k]) searches[places[k]] = {words[k], found[k].slot};
    }
    if (count == 0) return true;
    __syncwarp();
    bool fits = true;
#pragma unroll 1
    for (int own = lane_in_warp(); own < count; own += warp_lanes)
      fits &= search<Wide>(searches[own], columns, capacity);
    __syncwarp();
#pragma unroll
    for (int k = 0; k < N; ++k) {
      if (!is_open[k]) continue;
      const auto [value, slot] = searches[places[k]];
      found[k] = {slot < 0 ? ~slot : slot, value, slot < 0};
    }
    __syncwarp();
    return fits;
  }

  /// Probes until it finds or inserts one key. Afterwards `open.word` is the slot's value, and
  /// `open.slot` the slot, or ~slot if the key is new. If it gives up, it returns false and leaves
  /// the value 0, so that the caller neither waits for an id nor tries to lower a position.
  template <bool Wide>
  __device__ __forceinline__ bool search(open_search& open, const key_columns& columns,
                                         std::int64_t capacity) const {
    const unsigned long long own = open.word;
    const auto is_own = [&](unsigned long long word) {
      return word == own ||
             (Wide && hash_slot::hash_alike(word, own) &&
              columns.are_equal(hash_slot::position_in(word), hash_slot::position_in(own)));
    };
    std::int64_t slot = open.slot;
    const int most = capacity < next_capacity ? most_probes : -1;
#pragma unroll 1
    for (int probes = 0; probes != most; ++probes, slot = slot + 2 == capacity ? 0 : slot + 2) {
      const slot_pair pair = look_at(slot);
#pragma unroll
      for (int k = 0; k < 2; ++k) {
        hash_slot seen = pair.at[k];
        bool is_new = false;
        if (seen.word == hash_slot::unset) {
          seen.value = hash_slot::unset;
          seen.word = once_for_slot(slot + k, [&] {
            const unsigned long long before =
                atomicCAS(&slots[slot + k].word, hash_slot::unset, own);
            is_new = before == hash_slot::unset;
            return is_new ? own : before;
          });
        }
        if (!is_own(seen.word)) continue;
        open = {seen.value, is_new ? ~(slot + k) : slot + k};
        return true;
      }
    }
    open.word = 0;
    return false;
  }

  __device__ slot_pair look_at(std::int64_t slot) const {
    return {{look_at(slots + slot), look_at(slots + slot + 1)}};
  }

  /// Each field is loaded atomically, so a key is never torn. The load has block scope, which lets
  /// L1 answer it.
  __device__ static hash_slot look_at(const hash_slot* slot) {
    hash_slot seen;
    asm volatile("ld.relaxed.cta.global.v2.u64 {%0, %1}, [%2];"
                 : "=l"(seen.word), "=l"(seen.value)
                 : "l"(__cvta_generic_to_global(slot)));
    return seen;
  }

  /// Makes the key's value the lowest position so far. Where the lanes' positions rise, only the
  /// first lane at a slot makes an atomic.
  __device__ void keep_lowest(const slot_found& found, unsigned long long position) const {
    if (position >= found.value) return;
    if (found.is_new) return static_cast<void>(atomicMin(&slots[found.slot].value, position));
    const unsigned same = __match_any_sync(__activemask(), found.slot);
    if (position <= __shfl_sync(same, position, __ffs(static_cast<int>(same)) - 1))
      atomicMin(&slots[found.slot].value, position);
  }

  /// Sets the value of a key that this thread has inserted.
  __device__ void publish(slot_found& found, unsigned long long value) const {
    value_in(found.slot).store(found.value = value, cuda::memory_order_relaxed);
  }

  /// Waits until the thread that inserted the key has published its value. A warp must publish its
  /// own before it waits, so that warps cannot deadlock.
  __device__ void await_value(slot_found& found) const {
    while (found.value == hash_slot::unset)
      found.value = value_in(found.slot).load(cuda::memory_order_relaxed);
  }

  __device__ cuda::atomic_ref<unsigned long long, cuda::thread_scope_device> value_in(
      std::int64_t slot) const {
    return cuda::atomic_ref<unsigned long long, cuda::thread_scope_device>{slots[slot].value};
  }
};

}  // namespace warpfit::detail
