// Checking a count that the host cannot see against the room that there is for it.
#pragma once

#include <cstdint>

#include <warpfit/core/detail/late_count.hpp>
#include <warpfit/core/integer_array.hpp>
#include <warpfit/runtime/errors/fault.hpp>

namespace warpfit::detail {

struct count_check {
  fault_kind kind;
  integer_array values;  // the count is the last of them
  std::int64_t most;
  late_count size = {};  // of the values

  WARPFIT_HOST_DEVICE void operator()(const fault_reporter& faults) const {
    const std::int64_t count = values[size.cut(values.size) - 1];
    if (count > most || (count < 0 && !values.is_signed))
      faults.report(kind, 0, count, !values.is_signed, 0, most);
  }
};

/// The check of a wf::first, small enough to ride on another kernel. By default it checks nothing.
struct bound_check {
  integer_array count = {};
  std::int64_t bound = 0;

#ifdef __CUDACC__
  /// Every thread may call it. The first one of the grid does the check.
  __device__ __forceinline__ void operator()(const fault_reporter& faults) const {
    if (count.data != nullptr && blockIdx.x + threadIdx.x == 0)
      count_check{fault_kind::count, {count.data, 1, count.width, count.is_signed}, bound}(faults);
  }
#endif
};

}  // namespace warpfit::detail
