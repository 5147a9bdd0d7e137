// A factorize after its checks, and its routes.
#pragma once

#include <warpfit/indexed/factorize.hpp>

#include "parts/hash/keys.hpp"

namespace warpfit::detail {

struct factorize_call {
  const char* name;
  key_columns keys;
  late_count count;
  integer_output ids;
  std::int64_t room;
  integer_output found;
  bool is_ordered;

  /// A route may give up if it finds more distinct keys than this, so its table need not hold more.
  /// The ids are then garbage, and the count is only a lower bound, which exceeds this limit.
  std::int64_t most_keys = largest_count;
  bool* may_give_up = nullptr;  // a host flag; the route sets it if it may give up

  WARPFIT_HOST_DEVICE std::int64_t size() const { return count.cut(ids.size); }
  WARPFIT_HOST_DEVICE bool has_room_for(std::int64_t id) const { return id < room; }
  WARPFIT_HOST_DEVICE void keep(std::int64_t position, std::int64_t id) const {
    if (has_room_for(id)) keys.copy(position, id);
  }

  std::int64_t work() const { return ids.size; }

  // For the route `one_block`: its table, and with that each key's slot.
  std::int64_t slots_in_block() const { return 7 * work() / 4 + 1; }
  byte_count bytes_in_block() const { return byte_count{4 * slots_in_block() + 2 * work()}; }

  ranking rank(const thresholds& card) const {
    constexpr std::int64_t static_shared = 4 << 10;
    const bool is_small = work() <= most_in_one_block &&
                          bytes_in_block().value() + static_shared <= card.shared_bytes;
    return ranking{}.prefer(routes::one_block, is_small).then(routes::hash).then(routes::cub_sort);
  }
  std::string signature() const {
    return concat(keys.count, 'b', keys.bytes, is_ordered ? "" : ",unordered");
  }
};

/// A bit for each position at which a key first appears. A key's id is the number of bits before
/// its own.
struct first_appearances {
  unsigned long long* bits;
  std::int64_t* before;  // the bits that are set before each word

  WARPFIT_HOST_DEVICE static std::int64_t words_for(std::int64_t size) { return size / 64 + 1; }

#ifdef __CUDACC__
  __device__ void mark(std::int64_t position) const {
    atomicOr(bits + position / 64, 1ULL << position % 64);
  }
  __device__ bool has(std::int64_t position) const {
    return (bits[position / 64] >> position % 64 & 1) != 0;
  }
  __device__ std::int64_t id_at(std::int64_t position) const {
    return before[position / 64] + __popcll(bits[position / 64] & ((1ULL << position % 64) - 1));
  }
#endif
};

void factorize_on_host(const factorize_call& call);
void factorize_in_one_block(gpu_call& gpu, const factorize_call& call);
void factorize_by_hashing(gpu_call& gpu, const factorize_call& call);
void factorize_by_sorting(gpu_call& gpu, const factorize_call& call);

}  // namespace warpfit::detail
