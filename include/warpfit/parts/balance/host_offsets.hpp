// Walking and checking offsets on the host.
#pragma once

#include <cstdint>
#include <utility>

#include <warpfit/parts/balance/offsets.hpp>
#include <warpfit/runtime/dispatch/host_call.hpp>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

/// Calls f(segment, begin, end) for the segments from `first` to `last` - 1.
template <class F>
void for_each_segment(const segment_offsets& offsets, std::int64_t first, std::int64_t last, F f) {
  const auto walk = [&](auto offset_at) {
    for (std::int64_t begin = offset_at(first); first < last; ++first) {
      const std::int64_t end = offset_at(first + 1);
      f(first, std::exchange(begin, end), end);
    }
  };
  if (offsets.array.is_int32() && !offsets.is_uniform())
    return walk([from = offsets.array.as<std::int32_t>()](std::int64_t i) {
      return std::int64_t{from[i]};
    });
  walk([offsets](std::int64_t i) { return offsets.raw(i); });
}

/// It throws for a bad one.
inline void check_offsets_on_host(host_call& host, const segment_offsets& offsets) {
  if (offsets.is_uniform() && offsets.count * offsets.length <= offsets.limit) return;
  const fault_reporter faults = host.faults();
  check_offset{offsets, faults}(0);
  detail::for_each_range(offsets.count, host_grain, [&](std::int64_t first, std::int64_t last) {
    if (first == last) return;
    detail::for_each_segment(
        offsets, first, last,
        [&, limit = offsets.limit](std::int64_t segment, std::int64_t begin, std::int64_t end) {
          if (end < begin || end > limit) offsets.check(segment + 1, begin, end, faults);
        });
  });
  host.throw_any_fault();
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
