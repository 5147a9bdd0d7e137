// The built-in reducers, for an accumulator type Acc and the type Result that they hand back.
#pragma once

#include <cmath>
#include <cstdint>
#include <cuda/std/limits>
#include <type_traits>

#include <warpfit/core/count.hpp>
#include <warpfit/core/numeric.hpp>
#include <warpfit/core/pack.hpp>
#include <warpfit/core/reducers.hpp>
#include <warpfit/parts/reducers/reducer_traits.hpp>

namespace warpfit::detail {

/// The type in which arithmetic on T wraps instead of overflowing.
template <class T, bool = is_integer<T>>
struct wrapping {
  using type = T;
};
template <class T>
struct wrapping<T, true> {
  using type = std::common_type_t<std::make_unsigned_t<T>, unsigned>;
};

WARPFIT_CALLS_EITHER_SIDE
template <class T>
WARPFIT_HOST_DEVICE T wrapping_sum(const T& a, const T& b) {
  using word = typename wrapping<T>::type;
  return static_cast<T>(static_cast<word>(a) + static_cast<word>(b));
}

WARPFIT_CALLS_EITHER_SIDE
template <class T>
WARPFIT_HOST_DEVICE T wrapping_product(const T& a, const T& b) {
  using word = typename wrapping<T>::type;
  return static_cast<T>(static_cast<word>(a) * static_cast<word>(b));
}

template <class T>
WARPFIT_HOST_DEVICE bool is_nan([[maybe_unused]] T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return value != value;
  } else {
    return false;
  }
}

/// convert, but an integer that does not fit becomes the nearest one that does.
template <class To, class From>
WARPFIT_HOST_DEVICE To saturate(From value) {
  if constexpr (is_integer<To> && is_integer<From> && !std::is_same_v<To, From>) {
    using limits = cuda::std::numeric_limits<To>;
    if constexpr (std::is_signed_v<From>) {
      if (value < 0)
        return static_cast<To>(
            cuda::std::max<std::int64_t>(value, static_cast<std::int64_t>(limits::min())));
    }
    if (static_cast<std::uint64_t>(value) > static_cast<std::uint64_t>(limits::max())) {
      return limits::max();
    }
  }
  return detail::convert<To>(value);
}

template <class Acc>
struct sum_reducer : builtin_reducer {
  static constexpr const char* name = "sum";

  /// The start of a floating sum. It is +0, except that neutral() makes it -0 for a sum that is
  /// added to an existing output: adding +0 would turn an output's -0 into +0.
  std::conditional_t<std::is_floating_point_v<Acc>, Acc, char> zero = 0;

  WARPFIT_HOST_DEVICE Acc identity() const {
    if constexpr (std::is_floating_point_v<Acc>) {
      return zero;
    } else {
      return Acc{};
    }
  }
  template <class Value>
  WARPFIT_HOST_DEVICE Acc take(Acc state, const Value& value, std::int64_t /*index*/) const {
    return merge(state, detail::convert<Acc>(value));
  }
  WARPFIT_HOST_DEVICE Acc merge(Acc a, Acc b) const { return detail::wrapping_sum(a, b); }
  WARPFIT_HOST_DEVICE Acc finish(Acc state) const { return state; }
};

template <class Acc>
struct product_reducer : builtin_reducer {
  static constexpr const char* name = "product";

  WARPFIT_HOST_DEVICE Acc identity() const { return 1; }
  template <class Value>
  WARPFIT_HOST_DEVICE Acc take(Acc state, const Value& value, std::int64_t /*index*/) const {
    return merge(state, detail::convert<Acc>(value));
  }
  WARPFIT_HOST_DEVICE Acc merge(Acc a, Acc b) const { return detail::wrapping_product(a, b); }
  WARPFIT_HOST_DEVICE Acc finish(Acc state) const { return state; }
};

template <class Acc, class Result, bool Greatest>
struct extreme_reducer : builtin_reducer {
  static constexpr bool only_compares = true;
  static constexpr const char* name = Greatest ? "maximum" : "minimum";

  /// Whether `a` is strictly more extreme. NaN is the most extreme of all.
  WARPFIT_HOST_DEVICE static bool beats(Acc a, Acc b) {
    return !(Greatest ? a <= b : a >= b) && !is_nan(b);
  }

  WARPFIT_HOST_DEVICE Acc identity() const {
    using limits = cuda::std::numeric_limits<Acc>;
    if constexpr (limits::has_infinity) {
      return Greatest ? -limits::infinity() : limits::infinity();
    } else {
      return Greatest ? limits::lowest() : limits::max();
    }
  }
  template <class Value>
  WARPFIT_HOST_DEVICE Acc take(Acc state, const Value& value, std::int64_t /*index*/) const {
    return merge(state, detail::convert<Acc>(value));
  }
  WARPFIT_HOST_DEVICE Acc merge(Acc a, Acc b) const { return beats(b, a) ? b : a; }
  WARPFIT_HOST_DEVICE Result finish(Acc state) const { return detail::saturate<Result>(state); }
};

/// Whether the state is just a converted value, so that take() is a merge() with that value.
template <class Reducer>
inline constexpr bool takes_by_merging = false;
template <class Acc>
inline constexpr bool takes_by_merging<sum_reducer<Acc>> = true;
template <class Acc, class Result, bool Greatest>
inline constexpr bool takes_by_merging<extreme_reducer<Acc, Result, Greatest>> = true;

/// Whether combined() can merge its state into what an output holds.
template <class Reducer>
inline constexpr bool can_combine = takes_by_merging<Reducer>;

/// A copy of the reducer whose identity can be merged into any output without changing its bits.
template <class R>
WARPFIT_HOST_DEVICE R neutral(R reducer) {
  return reducer;
}

template <class Acc>
WARPFIT_HOST_DEVICE sum_reducer<Acc> neutral(sum_reducer<Acc> reducer) {
  reducer.zero = static_cast<decltype(reducer.zero)>(-0.0);
  return reducer;
}

/// Whether a total loses digits that matter when tens of thousands of values are added one by one.
template <class R>
inline constexpr bool drifts = std::is_same_v<R, sum_reducer<float>>;

/// From Hopper on, one atomic adds four floats.
template <class Reducer>
WARPFIT_HOST_DEVICE constexpr bool has_wide_atomic(int architecture) {
  return std::is_same_v<Reducer, sum_reducer<float>> && architecture >= 900;
}

/// The new value of an output that holds `held`, once the state of a sum, a minimum or a maximum is
/// merged into it.
template <class Out, class Acc>
WARPFIT_HOST_DEVICE Out combined(sum_reducer<Acc> reducer, const Out& held, const Acc& state) {
  return detail::convert<Out>(reducer.merge(detail::convert<Acc>(held), state));
}

/// The state's type may be too narrow for `held`, so they are compared in the output's.
template <class Out, class Acc, bool Greatest>
WARPFIT_HOST_DEVICE Out combined(extreme_reducer<Acc, Out, Greatest> reducer, Out held, Acc state) {
  using number = arithmetic_t<Out>;
  return detail::convert<Out>(extreme_reducer<number, number, Greatest>{}.merge(
      detail::convert<number>(held), detail::convert<number>(reducer.finish(state))));
}

template <class Acc, class Result, bool Greatest>
struct arg_reducer : builtin_reducer {
  static constexpr bool only_compares = true;
  using state = indexed_value<Acc>;
  using extreme = extreme_reducer<Acc, Result, Greatest>;
  static constexpr bool uses_index = true;
  static constexpr const char* name = Greatest ? "argmax" : "argmin";

  WARPFIT_HOST_DEVICE state identity() const { return {-1, extreme{}.identity()}; }
  template <class Value>
  WARPFIT_HOST_DEVICE state take(state best, const Value& value, std::int64_t index) const {
    const Acc next = detail::convert<Acc>(value);
    return best.index < 0 || extreme::beats(next, best.value) ? state{index, next} : best;
  }
  WARPFIT_HOST_DEVICE state merge(state a, state b) const {
    // The identity's index is -1, which as unsigned comes after every real index.
    const bool b_is_first =
        static_cast<std::uint64_t>(b.index) < static_cast<std::uint64_t>(a.index);
    return (b_is_first ? !extreme::beats(a.value, b.value) : extreme::beats(b.value, a.value)) ? b
                                                                                               : a;
  }
  WARPFIT_HOST_DEVICE indexed_value<Result> finish(state best) const {
    return {best.index, detail::saturate<Result>(best.value)};
  }
};

/// An argmin or argmax that gives the index alone.
template <class Acc, bool Greatest>
struct index_reducer : arg_reducer<Acc, Acc, Greatest> {
  WARPFIT_HOST_DEVICE std::int64_t finish(indexed_value<Acc> best) const { return best.index; }
};

template <class Acc, class Result>
struct minmax_reducer : builtin_reducer {
  static constexpr bool only_compares = true;
  using state = minmax_result<Acc>;
  using least = extreme_reducer<Acc, Result, false>;
  using greatest = extreme_reducer<Acc, Result, true>;
  static constexpr const char* name = "minmax";

  WARPFIT_HOST_DEVICE state identity() const { return {least{}.identity(), greatest{}.identity()}; }
  template <class Value>
  WARPFIT_HOST_DEVICE state take(state range, const Value& value, std::int64_t /*index*/) const {
    return merge(range, {detail::convert<Acc>(value), detail::convert<Acc>(value)});
  }
  WARPFIT_HOST_DEVICE state merge(state a, state b) const {
    return {least{}.merge(a.min, b.min), greatest{}.merge(a.max, b.max)};
  }
  WARPFIT_HOST_DEVICE minmax_result<Result> finish(state range) const {
    return {detail::saturate<Result>(range.min), detail::saturate<Result>(range.max)};
  }
};

template <class Acc>
struct mean_reducer : builtin_reducer {
  struct state {
    std::int64_t count;
    Acc total;
  };
  static constexpr const char* name = "mean";

  WARPFIT_HOST_DEVICE state identity() const { return {0, 0}; }
  template <class Value>
  WARPFIT_HOST_DEVICE state take(state s, const Value& value, std::int64_t /*index*/) const {
    return {s.count + 1, s.total + detail::convert<Acc>(value)};
  }
  WARPFIT_HOST_DEVICE state merge(state a, state b) const {
    return {a.count + b.count, a.total + b.total};
  }
  WARPFIT_HOST_DEVICE Acc finish(state s) const {
    return s.count == 0 ? cuda::std::numeric_limits<Acc>::quiet_NaN()
                        : s.total / static_cast<Acc>(s.count);
  }
};

/// Mean and variance by the update of Chan, Golub and LeVeque, which never subtracts two large
/// sums. The update needs the difference of two means, and a float near 1e7 has no digits after the
/// point. So the state keeps each mean as a leading part and a remainder.
template <class Acc, class Result>
struct moments_reducer : builtin_reducer {
  struct state {
    std::int64_t count;
    Acc mean;
    Acc mean_rest;  // what `mean` has no digits for

    /// The sum of squared distances from the mean. That sum can overflow although the variance does
    /// not. It is then stored in units of large_unit^2, and negated to mark that.
    Acc squares;
  };
  static constexpr const char* name = "moments";

  WARPFIT_HOST_DEVICE state identity() const { return {0, 0, 0, 0}; }
  template <class Value>
  WARPFIT_HOST_DEVICE state take(state s, const Value& value, std::int64_t /*index*/) const {
    if constexpr (has_more_digits<Value>) {
      const Value rest = value % 2048;  // the other 53 bits fit a double
      return merge(s, {1, static_cast<Acc>(value - rest), static_cast<Acc>(rest), 0});
    } else {
      const Acc x = detail::convert<Acc>(value);
      return merge(s, {1, x, 0, std::fabs(x * 0)});  // an infinity has no variance
    }
  }
  /// Takes N values with one merge, which saves the divisions of the others. Their distances from
  /// the first value are small enough to add directly. If their squares overflow, it takes them one
  /// by one.
  template <class Value, int N>
  WARPFIT_HOST_DEVICE state take_all(state s, const array_of<Value, N>& values) const {
    if constexpr (N > 1 && !has_more_digits<Value>) {
      state own{N, detail::convert<Acc>(values[0]), 0, 0};
      const auto distance = [&](int k) { return detail::convert<Acc>(values[k]) - own.mean; };
      WARPFIT_UNROLL
      for (int k = 1; k < N; ++k) own.mean_rest += distance(k);
      own.mean_rest /= N;
      WARPFIT_UNROLL
      for (int k = 0; k < N; ++k)
        own.squares += (distance(k) - own.mean_rest) * (distance(k) - own.mean_rest);
      if (own.squares <= cuda::std::numeric_limits<Acc>::max()) return merge(s, own);
    }
    WARPFIT_UNROLL
    for (int k = 0; k < N; ++k) s = take(s, values[k], 0);
    return s;
  }
  WARPFIT_HOST_DEVICE state merge(state a, state b) const {
    if (a.count == 0) return b;
    if (b.count == 0) return a;
    const std::int64_t count = a.count + b.count;
    const Acc share = static_cast<Acc>(b.count) / static_cast<Acc>(count);
    const Acc weight = share * static_cast<Acc>(a.count);
    const Acc delta = (b.mean - a.mean) + (b.mean_rest - a.mean_rest);
    const Acc step = a.mean_rest + delta * share;
    const Acc mean = a.mean + step;
    state both{count, mean, step - (mean - a.mean),
               a.squares + b.squares + delta * (delta * weight)};
    if (both.squares <= cuda::std::numeric_limits<Acc>::max() && a.squares >= 0 && b.squares >= 0)
      return both;

    const Acc distance = delta * (1 / large_unit);
    both.squares = -(in_large_units(a) + in_large_units(b) + distance * (distance * weight));
    if (delta * 0 == 0) return both;
    return {count, a.mean * (1 - share) + b.mean * share, 0, both.squares};
  }
  WARPFIT_HOST_DEVICE moments_result<Result> finish(state s) const {
    const Acc nothing = cuda::std::numeric_limits<Acc>::quiet_NaN();
    const Acc variance = std::fabs(s.squares) /
                         static_cast<Acc>(cuda::std::max<std::int64_t>(s.count, 1)) *
                         (s.squares < 0 ? large_unit * large_unit : 1);
    return {s.count, detail::convert<Result>(s.count == 0 ? nothing : s.mean + s.mean_rest),
            detail::convert<Result>(s.count == 0 ? nothing : variance)};
  }

 private:
  template <class Value>
  static constexpr bool has_more_digits = is_integer<Value> && sizeof(Value) == 8;

  /// The square of this exceeds any count, so a finite variance gives a finite sum in these units.
  static constexpr Acc large_unit = 0x1p32;

  WARPFIT_HOST_DEVICE static Acc in_large_units(state s) {
    return s.squares * (s.squares < 0 ? -1 : 1 / (large_unit * large_unit));
  }
};

template <class Reducer>
inline constexpr bool has_take_all = false;
template <class Acc, class Result>
inline constexpr bool has_take_all<moments_reducer<Acc, Result>> = true;

/// The sum of exp(x - max) beside the maximum, so that nothing overflows.
template <class Acc>
struct log_sum_exp_reducer : builtin_reducer {
  struct state {
    Acc max;
    Acc sum;
  };
  static constexpr const char* name = "log_sum_exp";

  WARPFIT_HOST_DEVICE state identity() const {
    return {-cuda::std::numeric_limits<Acc>::infinity(), 0};
  }
  template <class Value>
  WARPFIT_HOST_DEVICE state take(state s, const Value& value, std::int64_t /*index*/) const {
    return merge(s, {detail::convert<Acc>(value), 1});
  }
  /// Equal maxima are treated apart, because the difference of two infinities would be NaN. A NaN
  /// in either state still reaches the sum.
  WARPFIT_HOST_DEVICE state merge(state a, state b) const {
    return merge_scaled(a, b, std::exp(a.max == b.max ? 0 : -std::fabs(a.max - b.max)));
  }
  /// `scale` is exp(smaller maximum - larger maximum).
  WARPFIT_HOST_DEVICE static state merge_scaled(state a, state b, Acc scale) {
    const state high = a.max < b.max ? b : a;
    const Acc lower_sum = a.max < b.max ? a.sum : b.sum;
    return {high.max, high.sum + lower_sum * scale};
  }
  WARPFIT_HOST_DEVICE Acc finish(state s) const { return s.max + std::log(s.sum); }
};

}  // namespace warpfit::detail
