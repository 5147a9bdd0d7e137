// Indices into an output whose size is a count on the device.
//
// Most kernels check indices against a size that the host knows. This pass goes before them. It
// checks against the count, and leaves only indices below it, or else `otherwise`.
#pragma once

#include <warpfit/parts/read/checked_indices.hpp>
#include <warpfit/runtime/policy.hpp>

namespace warpfit::detail {

struct limiting_request {
  const char* name;
  checked_indices indices;
  late_count count;  // of the indices
  late_count slots;
  std::int64_t otherwise;
  integer_output out;
};

void store_limited(gpu_policy policy, const limiting_request& request);
void store_limited(host_policy policy, const limiting_request& request);

}  // namespace warpfit::detail
