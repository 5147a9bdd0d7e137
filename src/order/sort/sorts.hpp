// The sorts that wf::sort and wf::sort_segments are made of. Each takes one array of keys, and
// carries plain arrays of numbers.
#pragma once

#include <warpfit/order/sort.hpp>

#include "order/codes.hpp"

namespace warpfit::detail {

/// Elements of 1, 2, 4 or 8 bytes. Without `from`, they are the positions.
struct flat_array {
  const void* from;
  void* to;
  int bytes;
};

/// Reports a key that wf::bits rules out. By default there are no keys.
struct bits_check {
  integer_array keys = {};
  std::uint64_t most = 0;

  WARPFIT_HOST_DEVICE void operator()(std::int64_t i, const fault_reporter& faults) const {
    if (const std::int64_t key = keys[i]; static_cast<std::uint64_t>(key) > most)
      faults.report(fault_kind::bits, i, key, !keys.is_signed, 0, static_cast<std::int64_t>(most));
  }
};

struct flat_sort {
  static constexpr int most_carried = 4;

  key_column keys;
  bool is_descending;
  segment_offsets offsets;
  int count = 0;
  flat_array carried[most_carried] = {};
};

/// The shared memory of sort_in_one_block.
byte_count bytes_in_one_block(std::int64_t size, int key_bytes);

/// For a whole array of up to most_in_one_block keys, in one launch.
void sort_in_one_block(gpu_call& gpu, const flat_sort& sort, const bits_check& check);

/// For any segments.
void sort_by_merging(gpu_call& gpu, const flat_sort& sort);

/// For a whole array of up to INT32_MAX keys, and one carried array of 4 or 8 bytes at most. Only
/// the lowest `bits` of the codes may differ.
void sort_by_digits(gpu_call& gpu, const flat_sort& sort, int bits);

/// For anything, and all of the call.
void sort_on_host(host_call& host, const sort_request& request);

/// The arrays of a call's keys, to be moved like those that it carries.
inline carried_array as_carried(const key_column& keys, std::int64_t size) {
  const auto at = [&](const void* data) {
    return region{"keys", access::read, data, size, 1, 1, 1, keys.bytes, keys.bytes};
  };
  return {at(keys.keys), at(keys.out)};
}

/// The codes of a zip's arrays in one integer, with the first array's in the highest bits.
struct joined_codes {
  coded_keys<std::uint64_t> columns[largest_key];
  int count = 0;
  int bits = 0;

  explicit joined_codes(const sort_request& request) {
    for (const key_column& column : request.keys) {
      columns[count++] = {column, request.is_descending};
      bits += 8 * column.bytes;
    }
  }

  WARPFIT_HOST_DEVICE __uint128_t operator[](std::int64_t position) const {
    __uint128_t joined = 0;
    WARPFIT_KEEP_ROLLED
    for (int c = 0; c < count; ++c)
      joined = joined << 8 * columns[c].bytes() | columns[c][position];
    return joined;
  }
};

}  // namespace warpfit::detail
