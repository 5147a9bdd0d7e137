// Where each listed segment starts when they are all concatenated. The library path and the host
// use this to divide the positions evenly.
#pragma once

#include <algorithm>
#include <vector>

#include <warpfit/parts/balance/segment_list.hpp>
#include <warpfit/runtime/dispatch/gpu_call.hpp>
#include <warpfit/runtime/dispatch/host_call.hpp>

namespace warpfit::detail {

/// The layout of the concatenated segments, in the call's scratch. Entries past the count of a
/// wf::first are empty.
struct concatenation {
  std::int64_t size;
  const std::int64_t* starts;  // in the concatenation, followed by the last one's end
  const std::int64_t* begins;  // in the input

  /// The entry whose segment holds `place`, which must lie before the last end.
  WARPFIT_HOST_DEVICE std::int64_t entry_at(std::int64_t place) const {
    return segment_offsets{{starts, size + 1, sizeof *starts}, size, 0, largest_count}.segment_at(
        place);
  }
};

concatenation concatenate_with_cub(gpu_call& gpu, const segment_list& list);

/// The same layout on the host. To save memory, it stores only the start of every 1,024th entry.
class host_concatenation {
 public:
  static constexpr std::int64_t block = 1024;

  /// Throws index_error for a bad segment number or a bad offset.
  host_concatenation(host_call& host, const segment_list& list);

  /// Calls f(entry, segment, start) for every entry, in parallel.
  template <class F>
  WARPFIT_LOCAL void for_each_entry(F f) const {
    detail::for_each_range(list_.size(), 16 * block, [&](std::int64_t entry, std::int64_t end) {
      for (std::int64_t start = starts_.data()[entry / block]; entry < end; ++entry) {
        const listed_segment segment = list_.at(entry, faults_);
        f(entry, segment, std::exchange(start, start + segment.length));
      }
    });
  }

  /// Calls f(part, place) for parts of segments that cover the first `room` places, in parallel.
  /// The threads get equal numbers of places, `grain` at a time.
  template <class F>
  WARPFIT_LOCAL void for_each_part(std::int64_t room, std::int64_t grain, F f) const {
    const auto walk = [&](std::int64_t first, std::int64_t end) {
      const auto holder = std::upper_bound(starts_.begin(), starts_.end(), first) - 1;
      std::int64_t entry = (holder - starts_.begin()) * block;
      for (std::int64_t start = *holder; start < end; ++entry) {
        const auto [number, begin, length] = list_.at(entry, faults_);
        const std::int64_t from = cuda::std::max<std::int64_t>(start, first);
        const std::int64_t to = cuda::std::min<std::int64_t>(start + length, end);
        if (from < to) f(listed_segment{number, begin + from - start, to - from}, from);
        start += length;
      }
    };
    detail::for_each_range(cuda::std::min<std::int64_t>(starts_.back(), room), grain, walk);
  }

 private:
  segment_list list_;
  fault_reporter faults_;
  std::vector<std::int64_t> starts_;
};

}  // namespace warpfit::detail
