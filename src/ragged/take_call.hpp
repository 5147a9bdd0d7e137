// gather_segments only moves bytes, so one set of kernels serves all element types.
#pragma once

#include <warpfit/ragged/gather_segments.hpp>

namespace warpfit::detail {

/// Writes where each taken segment ends.
struct taken_offsets {
  integer_output offsets;

  WARPFIT_HOST_DEVICE std::int64_t most() const {
    return offsets.width == 8 ? INT64_MAX : INT32_MAX;
  }

  WARPFIT_HOST_DEVICE void store(std::int64_t entry, std::int64_t start,
                                 std::int64_t length) const {
    offsets.store(entry + 1, start + length);
  }

  /// Whether this segment is the first whose end does not fit the offsets' type.
  WARPFIT_HOST_DEVICE bool fails(std::int64_t start, std::int64_t length) const {
    return start <= most() && length > most() - start;
  }

  WARPFIT_HOST_DEVICE void check(std::int64_t entry, std::int64_t start, std::int64_t length,
                                 const fault_reporter& faults) const {
    if (fails(start, length))
      faults.report(fault_kind::taken, entry, length, false, 0, most() - start);
  }
};

struct take_call {
  const char* name;
  span<const std::byte> in;
  segment_list list;
  std::byte* out;
  std::int64_t room;  // in elements
  std::int64_t element_bytes;
  taken_offsets made;

  std::int64_t work() const { return list.size(); }
  ranking rank(const thresholds& /*card*/) const {
    return ranking{}.then(routes::chunks).then(routes::cub_batched, list.size() <= INT32_MAX);
  }
  std::string signature() const {
    return concat('b', element_bytes, ",t", bits_of(in.size()), ",o", bits_of(room));
  }
};

void take_in_chunks(gpu_call& gpu, const take_call& call);

}  // namespace warpfit::detail
