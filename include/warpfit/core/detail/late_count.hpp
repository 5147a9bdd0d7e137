// The counts that wf::first puts on a call. They are read when its kernels run.
#pragma once

#include <cstdint>
#include <type_traits>

#include <warpfit/core/count.hpp>

namespace warpfit::detail {

/// Up to four integers in memory, the least of which limits a call's size. Without any, it limits
/// nothing.
class late_count {
 public:
  static constexpr int most = 4;

  late_count() = default;

  template <class Integer>
  explicit late_count(const Integer* count)
      : counts_{count},
        kinds_{(sizeof(Integer) == 8 ? wide : 0U) | (std::is_signed_v<Integer> ? has_sign : 0U)} {}

  WARPFIT_HOST_DEVICE bool is_set() const { return counts_[0] != nullptr; }

  /// Reads the counts, and returns how many of `bound` items are to be processed.
  WARPFIT_HOST_DEVICE std::int64_t cut(std::int64_t bound) const {
    if (!is_set()) return bound;
    auto entries = static_cast<std::uint64_t>(cuda::std::min<std::int64_t>(bound, entries_));
    // Nearly every kernel holds a copy of this loop, so it stays rolled. It shifts the counts
    // along, since an index that varies would move them to local memory.
    late_count rest = *this;
    WARPFIT_KEEP_ROLLED
    do {
      const std::uint64_t count = rest.take_first();
      entries = count < entries ? count : entries;
    } while (rest.is_set());
    return cuda::std::min<std::int64_t>(static_cast<std::int64_t>(entries) * each_ + extra_, bound);
  }

  /// The same count for a related array, which has `each` items for each of up to `entries`
  /// entries, and `extra` more. Offsets, for example, have one item for each segment and one more.
  late_count of_items(std::int64_t entries, std::int64_t each, int extra = 0) const {
    late_count items = *this;
    items.entries_ = cuda::std::min<std::int64_t>(entries_, entries);
    items.each_ = each_ * each;
    items.extra_ = extra_ * each + extra;
    return items;
  }

  void add(const late_count& other) {
    for (int from = 0; from < most && other.counts_[from] != nullptr; ++from) {
      int to = 0;
      while (to < most && counts_[to] != nullptr && counts_[to] != other.counts_[from]) ++to;
      if (to == most) refuse("first", "a call takes at most ", most, " different counts");
      counts_[to] = other.counts_[from];
      kinds_ |= other.kind(from) << 2 * to;
    }
  }

 private:
  static constexpr unsigned wide = 1;
  static constexpr unsigned has_sign = 2;

  WARPFIT_HOST_DEVICE unsigned kind(int k) const { return kinds_ >> 2 * k & (wide | has_sign); }

  /// Reads the first count, and removes it. A negative one counts as 0.
  WARPFIT_HOST_DEVICE std::uint64_t take_first() {
    const bool is_wide = (kind(0) & wide) != 0;
    const std::uint64_t bits = is_wide ? *static_cast<const any_wide*>(counts_[0])
                                       : *static_cast<const std::uint32_t*>(counts_[0]);
    const bool is_negative = ((kind(0) & has_sign) != 0) & (bits >> (is_wide ? 63 : 31) != 0);
    WARPFIT_UNROLL
    for (int k = 0; k < most; ++k) counts_[k] = k + 1 < most ? counts_[k + 1] : nullptr;
    kinds_ >>= 2;
    return is_negative ? 0 : bits;
  }

  using any_wide [[gnu::may_alias]] = std::uint64_t;  // long or long long

  const void* counts_[most] = {};
  unsigned kinds_ = 0;
  std::int64_t extra_ = 0;
  std::int64_t entries_ = largest_count;
  std::int64_t each_ = 1;
};

}  // namespace warpfit::detail
