// One short error for values that a built-in reducer cannot take, such as a sum of float4.
#pragma once

#include <type_traits>
#include <utility>

#include <warpfit/core/numeric.hpp>

namespace warpfit::detail {

template <class To, class From>
using cast_t = decltype(static_cast<To>(std::declval<const From&>()));

template <class T>
using plus_t = decltype(std::declval<T>() + std::declval<T>());

template <class R>
inline constexpr bool is_adding_tag = is_one_of<R, sum, mean>;

/// Whether R can reduce Values into an Out. A sum or mean takes any type that converts to the
/// output's and has operator+ there. The reducers that compare take only numbers.
template <class R, class Value, class Out>
constexpr bool can_reduce() {
  if constexpr (is_adding_tag<R>) {
    return is_valid<plus_t, arithmetic_t<Out>> &&
           is_valid<cast_t, arithmetic_t<Out>, arithmetic_t<Value>>;
  } else if constexpr (std::is_same_v<R, warpfit::product>) {
    return is_number<Value> && is_number<Out>;
  } else if constexpr (is_one_of<R, minimum, maximum, argmin, argmax, minmax>) {
    return is_number<Value>;
  } else {
    return !is_tag<R> || is_valid<cast_t, float, arithmetic_t<Value>>;
  }
}

namespace argument {

/// For are_accepted: values of that type, reduced by R into an output of type Out.
template <class R, class Value, class Out>
struct reduced {
  static constexpr mistake found = std::is_same_v<Value, refused>        ? mistake::reported
                                   : detail::can_reduce<R, Value, Out>() ? mistake::none
                                                                         : mistake::other;
  static constexpr void complain() {
    static_assert(found != mistake::other || !is_adding_tag<R>,
                  "warpfit: these values cannot be added in the output's type; give it an "
                  "operator+, or for a vector such as float4 pass a wf::matrix of its components");
    static_assert(found != mistake::other || is_adding_tag<R>,
                  "warpfit: this built-in reducer needs numbers; write a reducer for other types");
  }
};

}  // namespace argument
}  // namespace warpfit::detail
