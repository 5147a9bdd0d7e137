// Division by a divisor that is known before the launch, as a multiplication and a shift.
#pragma once

#include <cstdint>
#include <limits>

#include <warpfit/core/count.hpp>

namespace warpfit::detail {

/// Exact for dividends from 0 to the largest value of `Signed`: the multiplier is 2^(bits - 1 + s)
/// over the divisor, rounded up, where 2^s is the next power of two (Granlund and Montgomery).
template <class Signed>
class divider {
  using word = std::make_unsigned_t<Signed>;
  __extension__ using wide = unsigned __int128;
  static constexpr int bits = 8 * sizeof(Signed);

 public:
  struct result {
    Signed quotient;
    Signed remainder;
  };

  divider() = default;

  /// The divisor is clamped to the valid range. One that is 0 or too large comes only from an empty
  /// shape, for which nothing is divided.
  explicit divider(std::int64_t divisor)
      : divisor_{static_cast<Signed>(within(divisor, 1, std::numeric_limits<Signed>::max()))} {
    if (divisor_ == 1) return;
    const int s = bits_of(divisor_ - 1);
    using product = std::conditional_t<bits == 32, std::uint64_t, wide>;
    const auto d = static_cast<product>(divisor_);
    multiplier_ = static_cast<word>(((product{1} << (bits - 1 + s)) + d - 1) / d);
    shift_ = s - 1;
  }

  WARPFIT_HOST_DEVICE Signed divisor() const { return divisor_; }

  WARPFIT_HOST_DEVICE result divide(Signed n) const {
    const Signed quotient =
        divisor_ == 1 ? n : static_cast<Signed>(high_product(static_cast<word>(n)) >> shift_);
    return {quotient, n - quotient * divisor_};
  }

 private:
  WARPFIT_HOST_DEVICE word high_product(word n) const {
    if constexpr (bits == 32) {
      return static_cast<word>(std::uint64_t{n} * multiplier_ >> bits);
    } else {
#ifdef __CUDA_ARCH__
      return __umul64hi(n, multiplier_);
#else
      return static_cast<word>(wide{n} * multiplier_ >> bits);
#endif
    }
  }

  Signed divisor_ = 1;
  word multiplier_ = 0;
  int shift_ = 0;
};

/// Calls f with `size` as 32 bits, which are cheaper to divide, if that leaves room for a last tile
/// beyond it; else as 64.
template <class F>
void with_position_for(std::int64_t size, F f) {
  if (size <= INT32_MAX / 2) return f(static_cast<std::int32_t>(size));
  f(size);
}

}  // namespace warpfit::detail
