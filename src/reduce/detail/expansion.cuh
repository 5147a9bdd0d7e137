// A thread's running exact sum, in registers.
#pragma once

#include <warpfit/reduce/detail/exact_accumulator.hpp>

namespace warpfit::detail {

__device__ inline void add_to_limb(std::int64_t& limb, std::int64_t amount) {
  atomicAdd(reinterpret_cast<unsigned long long*>(&limb), static_cast<unsigned long long>(amount));
}

__device__ __noinline__ inline void deposit(exact_accumulator* total, double value) {
  exact_accumulator::split(
      value, [&](int limb, std::int64_t amount) { add_to_limb(total->limbs[limb], amount); });
}

/// A sum kept exactly as three doubles. Knuth's two-sum gives the rounding error of each addition,
/// which is added to the next term. An error that is left after the last term goes to the
/// accumulator, and that happens only for data that spans more than about 150 bits.
struct expansion {
  static constexpr int size = 3;
  double terms[size] = {};

  __device__ void add(double value, exact_accumulator* total) {
    // Larger values could overflow a term, and infinities and NaN would poison it.
    if (fabs(value) < 0x1p960) {
#pragma unroll
      for (double& term : terms) {
        const double sum = __dadd_rn(term, value);
        const double taken = __dsub_rn(sum, term);
        value = __dadd_rn(__dsub_rn(term, __dsub_rn(sum, taken)), __dsub_rn(value, taken));
        term = sum;
        if (value == 0) return;
      }
    }
    deposit(total, value);
  }

  __device__ void flush(exact_accumulator* total) const {
#pragma unroll
    for (const double term : terms) {
      if (term != 0) deposit(total, term);
    }
  }
};

}  // namespace warpfit::detail
