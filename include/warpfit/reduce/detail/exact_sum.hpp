#pragma once

#include <warpfit/core/detail/late_count.hpp>
#include <warpfit/core/numeric.hpp>
#include <warpfit/core/span.hpp>
#include <warpfit/reduce/detail/exact_accumulator.hpp>
#include <warpfit/runtime/policy.hpp>

namespace warpfit::detail {

/// Where the sum goes. Exactly one pointer is set. An unrounded sum can be added to others without
/// error.
struct exact_output {
  float* as_float = nullptr;
  double* as_double = nullptr;
  exact_accumulator* unrounded = nullptr;

  explicit exact_output(float* out) : as_float{out} {}
  explicit exact_output(double* out) : as_double{out} {}
  explicit exact_output(exact_accumulator* out) : unrounded{out} {}

  WARPFIT_HOST_DEVICE void store(exact_accumulator& total) const {
    if (as_float != nullptr) *as_float = total.round<float>();
    if (as_double != nullptr) *as_double = total.round<double>();
    if (unrounded != nullptr) *unrounded = total;
  }
};

/// Instantiated in the core, so that a caller's fast-math flags cannot touch it.
template <class Policy, class T>
void precompiled_exact_sum(Policy policy, span<const T> in, const late_count& count,
                           exact_output out);

template <class Policy, class T, class Out>
void sum_exactly(Policy policy, span<const T> in, const late_count& count, Out* out) {
  static_assert(is_one_of<T, float, double> && is_one_of<Out, float, double, exact_accumulator>,
                "warpfit: exact_sum takes and gives float or double");
  detail::precompiled_exact_sum(policy, in, count, exact_output{out});
}

}  // namespace warpfit::detail
