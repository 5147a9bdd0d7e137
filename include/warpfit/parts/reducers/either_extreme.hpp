// A minimum and a maximum as one type of reducer, so that the two share their kernels.
//
// Scans and the library path of segments use it. The hand-written kernels of segments do not: they
// are bound by instructions, and lose up to 15% to one more for each value.
#pragma once

#include <warpfit/parts/reducers/builtin_reducers.hpp>

namespace warpfit::detail {

/// A maximum is the minimum of the values with their order reversed, and one exclusive or reverses
/// it: that of an integer's every bit, or of a floating number's sign. The state holds a reversed
/// value. A test of the direction would cost more, and lets the compiler copy each loop.
template <class T>
class either_extreme : public builtin_reducer {
 public:
  static constexpr bool only_compares = true;

  explicit either_extreme(bool greatest)
      : flip_{!greatest                     ? 0
              : std::is_floating_point_v<T> ? INT32_MIN
                                            : -1} {}

  WARPFIT_HOST_DEVICE T identity() const { return least{}.identity(); }
  template <class Value>
  WARPFIT_HOST_DEVICE T take(T state, const Value& value, std::int64_t /*index*/) const {
    return merge(state, reversed(detail::convert<T>(value)));
  }
  WARPFIT_HOST_DEVICE T merge(T a, T b) const { return least{}.merge(a, b); }
  WARPFIT_HOST_DEVICE T finish(T state) const { return reversed(state); }

 private:
  using least = extreme_reducer<T, T, false>;

  WARPFIT_HOST_DEVICE T reversed(T value) const {
    if constexpr (std::is_integral_v<T>) {
      return value ^ static_cast<T>(flip_);
    } else {
      using bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
      const bits sign = bits{static_cast<std::uint32_t>(flip_)} << (8 * sizeof(T) - 32);
      return detail::from_bits<T>(detail::from_bits<bits>(value) ^ sign);
    }
  }

  std::int32_t flip_;
};

template <class T>
inline constexpr bool can_combine<either_extreme<T>> = true;

template <class T>
WARPFIT_HOST_DEVICE T combined(const either_extreme<T>& reducer, T held, T state) {
  return reducer.finish(reducer.merge(reducer.take(reducer.identity(), held, 0), state));
}

/// The reducer to compile a kernel for. Only the types that the archive holds gain from sharing.
template <class R>
R for_kernels(const R& reducer) {
  return reducer;
}

template <class T, bool Greatest,
          std::enable_if_t<is_one_of<T, float, double, std::int32_t, std::int64_t>, int> = 0>
either_extreme<T> for_kernels(extreme_reducer<T, T, Greatest> /*extreme*/) {
  return either_extreme<T>{Greatest};
}

}  // namespace warpfit::detail
