// The segments that a ragged operation visits: all of them, or those that an order names.
#pragma once

#include <warpfit/parts/balance/offsets.hpp>
#include <warpfit/parts/read/checked_indices.hpp>

namespace warpfit::detail {

/// The largest valid offset. It is low enough that one 64-bit word holds both the sum of a chunk's
/// lengths and the count of its segments.
inline constexpr std::int64_t largest_offset = std::int64_t{1} << 42;

/// A segment with a bad number or a bad offset is empty.
struct listed_segment {
  std::int64_t number;
  std::int64_t begin;
  std::int64_t length;
};

struct segment_list {
  segment_offsets offsets;
  bool is_ordered = false;
  checked_indices order = {};
  late_count late_order = {};

  /// The number of entries. With a count on the device, this is only a bound until cut() has read
  /// the count.
  WARPFIT_HOST_DEVICE std::int64_t size() const {
    return is_ordered ? order.size() : offsets.count;
  }
  bool is_late() const { return late_order.is_set() || offsets.late_segments.is_set(); }

  /// The list with its device counts read and applied.
  WARPFIT_HOST_DEVICE segment_list cut() const {
    segment_list known{offsets.cut(), is_ordered, order};
    known.order.values.size = late_order.cut(order.size());
    known.order.limit = known.offsets.count;
    return known;
  }

  WARPFIT_HOST_DEVICE bool are_ends(std::int64_t begin, std::int64_t end) const {
    return (begin >= 0) & (begin <= end) & (end <= offsets.limit);
  }

  WARPFIT_HOST_DEVICE listed_segment at(std::int64_t entry, const fault_reporter& faults) const {
    const std::int64_t number = is_ordered ? order.at(entry, faults) : entry;
    if (number == absent) return {number, 0, 0};
    const std::int64_t begin = offsets.raw(number);
    const std::int64_t end = offsets.raw(number + 1);
    if (are_ends(begin, end)) return {number, begin, end - begin};
    // Without an order, every start but the first has been checked as an end.
    const bool is_start = (is_ordered || number == 0) && !are_ends(begin, begin);
    offsets.check(is_start ? number : number + 1, is_start ? 0 : begin, is_start ? begin : end,
                  faults);
    return {number, within(begin, 0, offsets.limit), 0};
  }

#ifdef __CUDACC__
  /// Does at() for `count` entries from `first` on, with all their loads in flight together.
  /// `count` is from 1 to N.
  template <bool Ordered, int N>
  __device__ __forceinline__ void read(listed_segment (&found)[N], std::int64_t first, int count,
                                       const fault_reporter& faults) const {
    std::int64_t numbers[N];
    std::int64_t ends[2 * N];
    bool all_valid = true;
    if constexpr (Ordered) {
      order.values.read(numbers, [&](int k) { return first + min(k, count - 1); });
#pragma unroll
      for (std::int64_t& number : numbers) {
        all_valid &= order.in_range(number) || order.mode != bounds_mode::report;
        if (!order.in_range(number)) number = order.replacement(number);
      }
      if (offsets.count != 0)
        offsets.read(
            ends, [&](int k) { return cuda::std::max<std::int64_t>(numbers[k / 2], 0) + k % 2; });
      all_valid &= offsets.count != 0;
    } else {
      std::int64_t starts[N + 1];
      offsets.read(starts, [&](int k) { return first + min(k, count); });
#pragma unroll
      for (int k = 0; k < 2 * N; ++k) ends[k] = starts[(k + 1) / 2];
#pragma unroll
      for (int k = 0; k < N; ++k) numbers[k] = first + k;
    }
#pragma unroll
    for (int k = 0; k < N; ++k) {
      const bool exists = !Ordered || (k < count && numbers[k] != absent);
      const bool is_valid = are_ends(ends[2 * k], ends[2 * k + 1]);
      all_valid &= is_valid || !exists;
      found[k] = {numbers[k], ends[2 * k], exists && is_valid ? ends[2 * k + 1] - ends[2 * k] : 0};
    }
    if (all_valid) return;
    found[0].begin = within(found[0].begin, 0, offsets.limit);
#pragma unroll 1
    for (int k = 0; k < count; ++k) at(first + k, faults);
  }
#endif
};

}  // namespace warpfit::detail
