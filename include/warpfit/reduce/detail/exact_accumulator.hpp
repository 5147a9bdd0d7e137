// A fixed-point number wide enough to hold any sum of doubles exactly.
#pragma once

#include <cstdint>
#include <cstring>
#include <cuda/std/cmath>
#include <cuda/std/limits>

#include <warpfit/core/count.hpp>

namespace warpfit::detail {

/// Limb i has the weight 2^(24 i - 1074). A limb has 64 bits for digits of 24, so 2^39 values can
/// be added before any carry has to move. Accumulators add limb by limb, in any order.
struct exact_accumulator {
  static constexpr int digit_bits = 24;
  static constexpr int digits = 92;
  static constexpr int lowest_exponent = -1074;
  static constexpr std::int64_t digit_mask = (1 << digit_bits) - 1;
  // Three more limbs count the values that are not finite.
  static constexpr int plus_infinities = digits;
  static constexpr int minus_infinities = digits + 1;
  static constexpr int nans = digits + 2;
  static constexpr int size = digits + 3;

  std::int64_t limbs[size];

  void add(const exact_accumulator& other) {
    for (int limb = 0; limb < size; ++limb) limbs[limb] += other.limbs[limb];
  }

  /// Calls add(limb, amount) for each limb that the value touches.
  WARPFIT_CALLS_EITHER_SIDE
  template <class Add>
  WARPFIT_HOST_DEVICE static void split(double value, Add add) {
    constexpr int fraction_bits = 52;
    constexpr int not_finite = 0x7ff;
    std::uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    const bool negative = bits >> 63 != 0;
    const int exponent = static_cast<int>(bits >> fraction_bits) & not_finite;
    std::uint64_t mantissa = bits & ((std::uint64_t{1} << fraction_bits) - 1);
    if (exponent == not_finite) {
      return add(mantissa != 0 ? nans : negative ? minus_infinities : plus_infinities, 1);
    }
    if (exponent != 0) mantissa |= std::uint64_t{1} << fraction_bits;
    const int position = exponent == 0 ? 0 : exponent - 1;
    int shift = position % digit_bits;
    for (int limb = position / digit_bits; mantissa != 0; ++limb) {
      const std::int64_t digit = static_cast<std::int64_t>(mantissa << shift) & digit_mask;
      if (digit != 0) add(limb, negative ? -digit : digit);
      mantissa >>= digit_bits - shift;
      shift = 0;
    }
  }

  /// The sum, rounded to nearest with ties to even. This overwrites the limbs, so call it only
  /// once.
  template <class T>
  WARPFIT_HOST_DEVICE T round() {
    using limits = cuda::std::numeric_limits<T>;
    const bool plus = limbs[plus_infinities] != 0;
    const bool minus = limbs[minus_infinities] != 0;
    if (limbs[nans] != 0 || (plus && minus)) return limits::quiet_NaN();
    if (plus || minus) return plus ? limits::infinity() : -limits::infinity();

    const bool negative = carry(1);
    if (negative) carry(-1);
    int top = digits - 1;
    while (top > 0 && limbs[top] == 0) --top;
    int length = top * digit_bits;
    for (std::int64_t rest = limbs[top]; rest != 0; rest >>= 1) ++length;

    const int subnormal_unit = limits::min_exponent - limits::digits - lowest_exponent;
    const int unit =
        static_cast<int>(cuda::std::max<std::int64_t>(length - limits::digits, subnormal_unit));
    std::int64_t mantissa = 0;
    for (int position = length - 1; position >= unit; --position) {
      mantissa = 2 * mantissa + (bit(position) ? 1 : 0);
    }
    if (unit > 0 && bit(unit - 1) && (mantissa % 2 != 0 || any_bit_below(unit - 1))) ++mantissa;
    const double magnitude =
        cuda::std::ldexp(static_cast<double>(mantissa), unit + lowest_exponent);
    const T rounded = magnitude > limits::max() ? limits::infinity() : static_cast<T>(magnitude);
    return negative ? -rounded : rounded;
  }

 private:
  /// Multiplies by `sign` and propagates the carries, so that each limb holds one digit of a two's
  /// complement number. Returns true if that number is negative.
  WARPFIT_HOST_DEVICE bool carry(int sign) {
    std::int64_t rest = 0;
    for (int i = 0; i < digits; ++i) {
      rest += sign * limbs[i];
      limbs[i] = rest & digit_mask;
      rest >>= digit_bits;
    }
    return rest < 0;
  }

  WARPFIT_HOST_DEVICE bool bit(int position) const {
    return (limbs[position / digit_bits] >> (position % digit_bits) & 1) != 0;
  }

  WARPFIT_HOST_DEVICE bool any_bit_below(int position) const {
    std::int64_t found = limbs[position / digit_bits] & ((1 << (position % digit_bits)) - 1);
    for (int i = 0; i < position / digit_bits; ++i) found |= limbs[i];
    return found != 0;
  }
};

}  // namespace warpfit::detail
