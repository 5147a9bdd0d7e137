// The inner loop of embedding bags on the host. It lies in the library, which compiles it for the
// processor's vector instructions whatever flags the caller's file has.
#pragma once

#include <warpfit/parts/read/bag.hpp>

namespace warpfit::detail {

using float_bags = weighted_bag_reader<product<float>, broadcast_reader<float>, float, true>;

/// Some entries of one bag, in some columns of one head.
struct bag_part {
  std::int64_t begin;
  std::int64_t end;
  std::int64_t column;
  std::int64_t width;
};

/// Adds the entries to `totals`, one after another. The table's rows must be contiguous.
void add_rows_on_host(const float_bags& bags, const bag_part& part, float* totals,
                      const fault_reporter& faults);

}  // namespace warpfit::detail
