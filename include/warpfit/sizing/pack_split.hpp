#pragma once

#include <cstdint>

#include <warpfit/core/count.hpp>

namespace warpfit::detail {

/// A range split into an unaligned head, whole packs, and a tail. The head and the tail together
/// are called its edge.
struct pack_split {
  std::int64_t size;
  std::int64_t head;
  std::int64_t packs;
  std::int64_t packed_items;

  /// The same packs, as far as they lie within the first `count` elements.
  WARPFIT_HOST_DEVICE pack_split cut_to(std::int64_t count, int pack_items) const {
    const std::int64_t whole = within((count - head) / pack_items, 0, packs);
    return {count, cuda::std::min<std::int64_t>(head, count), whole, whole * pack_items};
  }

  WARPFIT_HOST_DEVICE std::int64_t edge_items() const { return size - packed_items; }
  WARPFIT_HOST_DEVICE std::int64_t edge_position(std::int64_t k) const {
    return k < head ? k : k + packed_items;
  }
};

/// `head` elements come before the first pack, and at least `tail` after the last.
constexpr pack_split split_into_packs(std::int64_t size, int pack_items, std::int64_t head,
                                      std::int64_t tail = 0) {
  const std::int64_t packs = cuda::std::max<std::int64_t>(size - head - tail, 0) / pack_items;
  return {size, cuda::std::min<std::int64_t>(head, size), packs, packs * pack_items};
}

}  // namespace warpfit::detail
