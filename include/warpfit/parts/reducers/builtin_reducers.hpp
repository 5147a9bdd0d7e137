// The built-in reducers, for an accumulator type Acc and the type Result that they hand back.
#pragma once

#include <cmath>
#include <cstdint>
#include <cuda/std/limits>
#include <type_traits>

#include <warpfit/core/count.hpp>
#include <warpfit/core/numeric.hpp>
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
        return static_cast<To>(greater(value, static_cast<std::int64_t>(limits::min())));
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

  /// Where a floating sum starts. Only -0 leaves both zeros as they are, so that is the start of a
  /// sum that is added to an output.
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

/// Reducers whose state is just a converted value.
template <class Reducer>
inline constexpr bool takes_by_merging = false;
template <class Acc>
inline constexpr bool takes_by_merging<sum_reducer<Acc>> = true;
template <class Acc, class Result, bool Greatest>
inline constexpr bool takes_by_merging<extreme_reducer<Acc, Result, Greatest>> = true;

/// The reducer, with an identity that changes nothing that it is combined into.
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

/// What an output that holds `held` becomes when such a reducer's state is combined into it.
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
    // As unsigned, the index of nothing comes after every other.
    const bool b_is_first =
        static_cast<std::uint64_t>(b.index) < static_cast<std::uint64_t>(a.index);
    return (b_is_first ? !extreme::beats(a.value, b.value) : extreme::beats(b.value, a.value)) ? b
                                                                                               : a;
  }
  WARPFIT_HOST_DEVICE indexed_value<Result> finish(state best) const {
    return {best.index, detail::saturate<Result>(best.value)};
  }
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

/// Chan, Golub and LeVeque's update, which never subtracts two large sums.
template <class Acc, class Result>
struct moments_reducer : builtin_reducer {
  struct state {
    std::int64_t count;
    Acc mean;
    Acc squares;  // of the distances from the mean
  };
  static constexpr const char* name = "moments";

  WARPFIT_HOST_DEVICE state identity() const { return {0, 0, 0}; }
  template <class Value>
  WARPFIT_HOST_DEVICE state take(state s, const Value& value, std::int64_t /*index*/) const {
    const Acc x = detail::convert<Acc>(value);
    return merge(s, {1, x, x * 0});  // an infinity has no variance
  }
  WARPFIT_HOST_DEVICE state merge(state a, state b) const {
    if (a.count == 0) return b;
    if (b.count == 0) return a;
    const std::int64_t count = a.count + b.count;
    const Acc share = static_cast<Acc>(b.count) / static_cast<Acc>(count);
    const Acc delta = b.mean - a.mean;
    const bool is_finite = delta * 0 == 0;
    return {count, is_finite ? a.mean + delta * share : a.mean * (1 - share) + b.mean * share,
            a.squares + b.squares + delta * (delta * (share * static_cast<Acc>(a.count)))};
  }
  WARPFIT_HOST_DEVICE moments_result<Result> finish(state s) const {
    const Acc nothing = cuda::std::numeric_limits<Acc>::quiet_NaN();
    return {
        s.count, detail::convert<Result>(s.count == 0 ? nothing : s.mean),
        detail::convert<Result>(s.count == 0 ? nothing : s.squares / static_cast<Acc>(s.count))};
  }
};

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
  /// Equal infinities have no difference. A NaN on either side reaches the sum.
  WARPFIT_HOST_DEVICE state merge(state a, state b) const {
    return merge_scaled(a, b, std::exp(a.max == b.max ? 0 : -std::fabs(a.max - b.max)));
  }
  /// `scale` is exp() of the lesser maximum less the greater.
  WARPFIT_HOST_DEVICE static state merge_scaled(state a, state b, Acc scale) {
    const state high = a.max < b.max ? b : a;
    const Acc lower_sum = a.max < b.max ? a.sum : b.sum;
    return {high.max, high.sum + lower_sum * scale};
  }
  WARPFIT_HOST_DEVICE Acc finish(state s) const { return s.max + std::log(s.sum); }
};

}  // namespace warpfit::detail
