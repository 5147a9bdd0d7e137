#pragma once

#include <cstdint>
#include <cuda/std/cmath>
#include <cuda/std/limits>

#include <warpfit/core/config.hpp>

namespace bench {

/// Whether `actual` is within a relative error of `expected`. Zero matches only zero, and NaN
/// nothing.
WARPFIT_HOST_DEVICE inline bool is_close(double actual, double expected, double tolerance) {
  return cuda::std::fabs(actual - expected) <= tolerance * cuda::std::fabs(expected);
}

/// The relative error that `roundings` operations in T can leave in a result without cancellation.
template <class T>
double tolerance_after(double roundings) {
  return 2 * (roundings + 1) * cuda::std::numeric_limits<T>::epsilon();
}

/// The same for a sum of `count` values of one sign, added in blocks: it grows with the logarithm.
template <class T>
double sum_tolerance(std::int64_t count) {
  return tolerance_after<T>(16 * cuda::std::log2(static_cast<double>(count) + 2));
}

}  // namespace bench
