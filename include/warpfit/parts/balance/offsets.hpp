// Where segments start and end.
#pragma once

#include <cstdint>

#include <warpfit/core/detail/view_types.hpp>
#include <warpfit/runtime/errors/fault.hpp>
#include <warpfit/runtime/tuning/fitted.hpp>

namespace warpfit::detail {

/// The caller's offsets, or the multiples of one length.
struct segment_offsets {
  integer_array array;
  std::int64_t count;   // of segments
  std::int64_t length;  // of each, where there is no array
  std::int64_t limit;   // the size of the input

  // With these, `count` and `limit` are bounds, until cut() has been called.
  late_count late_segments = {};
  late_count late_entries = {};
  bool is_whole = false;  // one segment, which ends where the input does

  static segment_offsets given(const integer_array& array, std::int64_t limit) {
    return {array, cuda::std::max<std::int64_t>(array.size - 1, 0), 0, limit};
  }
  static segment_offsets uniform(std::int64_t count, std::int64_t length) {
    return {{}, count, length, count * length};
  }

  static segment_offsets whole(std::int64_t size, const late_count& entries) {
    return {{}, 1, size, size, {}, entries, true};
  }

  WARPFIT_HOST_DEVICE bool is_late() const {
    return late_segments.is_set() || late_entries.is_set();
  }

  /// Whether the bounds may be far above the work, so that the device should size it.
  bool may_cover_little() const {
    using fit = fitted::segments;
    return is_late() ||
           (!is_uniform() && limit >= fit::doubted_entries && limit / fit::doubted_mean >= count);
  }

  WARPFIT_HOST_DEVICE segment_offsets cut() const {
    const std::int64_t entries = late_entries.cut(limit);
    return {array, late_segments.cut(count), is_whole ? entries : length, entries};
  }

  /// No segment has more entries.
  std::int64_t longest() const { return is_uniform() ? length : limit; }

  WARPFIT_HOST_DEVICE bool is_uniform() const { return array.size == 0; }
  WARPFIT_HOST_DEVICE std::int64_t raw(std::int64_t i) const {
    return is_uniform() ? i * length : array[i];
  }

  /// Offset i, forced into the input so that bad offsets touch nothing outside it.
  WARPFIT_HOST_DEVICE std::int64_t operator[](std::int64_t i) const {
    return within(raw(i), 0, limit);
  }

  template <int N, class Position>
  WARPFIT_HOST_DEVICE void read(std::int64_t (&values)[N], Position position) const {
    if (!is_uniform()) return array.read(values, position);
    WARPFIT_UNROLL
    for (int k = 0; k < N; ++k) values[k] = position(k) * length;
  }

  /// The entries from the first offset to the last.
  WARPFIT_HOST_DEVICE std::int64_t covered() const {
    std::int64_t ends[2];
    read(ends, [this](int k) { return k * count; });
    return cuda::std::max<std::int64_t>(within(ends[1], 0, limit) - within(ends[0], 0, limit), 0);
  }

  /// The segment that holds a position; `count` after the last, and 0 before the first.
  WARPFIT_HOST_DEVICE std::int64_t segment_at(std::int64_t position) const {
    std::int64_t low = 0;
    WARPFIT_KEEP_ROLLED
    for (std::int64_t high = count; low < high;) {
      const std::int64_t middle = low + (high - low) / 2;
      if (raw(middle + 1) <= position) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  /// Reports offset i unless it lies between the one before it, or 0, and the end of the input.
  WARPFIT_HOST_DEVICE void check(std::int64_t i, std::int64_t before, std::int64_t value,
                                 const fault_reporter& faults) const {
    if (value >= before && value <= limit) return;
    faults.report(fault_kind::offset, i, value, !array.is_signed, before, limit);
  }

  struct ends {
    std::int64_t begin;
    std::int64_t end;
  };

  /// A segment's, forced into the input. Calls for all segments check all of the offsets.
  WARPFIT_HOST_DEVICE ends checked_ends(std::int64_t segment, const fault_reporter& faults) const {
    std::int64_t around[2];
    read(around, [segment](int k) { return segment + k; });
    const auto [begin, end] = around;
    if (begin >= 0 && begin <= end && end <= limit) return {begin, end};
    // Only the first bad offset counts, and every start but the first is also an end.
    const bool blames_start = segment == 0 && (begin < 0 || begin > limit);
    check(blames_start ? 0 : segment + 1, blames_start ? 0 : begin, blames_start ? begin : end,
          faults);
    return {within(begin, 0, limit), within(end, within(begin, 0, limit), limit)};
  }
};

/// Checks offset i against the one before it.
struct check_offset {
  segment_offsets offsets;
  fault_reporter faults;

  WARPFIT_HOST_DEVICE void operator()(std::int64_t i) const {
    std::int64_t around[2];
    offsets.read(around, [i](int k) { return i == 0 ? 0 : i - 1 + k; });
    offsets.check(i, i == 0 ? 0 : around[0], around[1], faults);
  }
};

class gpu_call;

/// Launches check_offset for every offset.
void check_offsets(gpu_call& gpu, const segment_offsets& offsets);

template <class Offsets>
std::int64_t segments_in(const Offsets& offsets) {
  return cuda::std::max<std::int64_t>(offsets.size() - 1, 0);
}

/// The offsets of wf::equal_segments. It refuses them if they pass the end of the input.
segment_offsets equal_offsets_within(const char* operation, std::int64_t count, std::int64_t length,
                                     std::int64_t size);

/// A call's `offsets`, over an input of `size` entries that is cut to `entries`. Offsets are
/// searched, so a view of them goes into `views`, unless it is wf::equal_segments.
template <class Views, class Offsets>
segment_offsets offsets_of([[maybe_unused]] const char* operation, [[maybe_unused]] Views& views,
                           const Offsets& offsets, std::int64_t size, const late_count& entries) {
  const late_count segments = detail::count_of(offsets);
  segment_offsets found{};
  if constexpr (std::is_same_v<uncounted_t<Offsets>, equal_offsets>) {
    found = equal_offsets_within(operation, offsets.size() - 1, detail::uncounted(offsets).f.step,
                                 size);
  } else {
    found = segment_offsets::given(detail::integers_of(views.stored(offsets, segments, 1)), size);
  }
  found.late_segments = segments;
  found.late_entries = entries;
  return found;
}

}  // namespace warpfit::detail
