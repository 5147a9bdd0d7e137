// The arithmetic of scale, add, triad and nstream.
#pragma once

#include <type_traits>

#include <warpfit/core/detail/checked_value.hpp>
#include <warpfit/core/region.hpp>
#include <warpfit/elementwise/detail/transform_call.hpp>

namespace warpfit::detail {

/// A value, or where to read it when the kernel runs.
template <class T>
struct scalar {
  using value_type = T;

  T value;
  const T* pointer;

  WARPFIT_HOST_DEVICE arithmetic_t<T> get() const {
    return detail::convert<arithmetic_t<T>>(pointer != nullptr ? *pointer : value);
  }
  std::array<region, 1> memory() const {
    return detail::apart(
        std::array{detail::reads("s", span<const T>{pointer, pointer != nullptr ? 1 : 0})});
  }
};

/// A value takes the output's precision, unless that would cut a fraction off.
template <class Out, class S>
auto scalar_of(const char* operation, const S& s) {
  if constexpr (is_range<const S>) {
    const auto range = detail::input_span(s);
    check_size(operation, "s", range.size(), "a scalar", 1);
    if (range.data() == nullptr) refuse(operation, "s is a null pointer but is not empty");
    return scalar<typename decltype(range)::value_type>{{}, range.data()};
  } else {
    constexpr bool keeps_own = std::is_integral_v<Out> || !is_number<Out>;
    using type = std::conditional_t<keeps_own, arithmetic_t<S>, arithmetic_t<Out>>;
    return scalar<type>{detail::checked_value<type>(operation, "s", s), nullptr};
  }
}

/// An input in the type that arithmetic is done in: the wider of its own and the output's.
template <class Out, class T>
WARPFIT_HOST_DEVICE auto operand(T value) {
  return detail::convert<std::common_type_t<arithmetic_t<Out>, arithmetic_t<T>>>(value);
}

template <class Out, class S>
struct scale_functor {
  scalar<S> s;

  template <class X>
  WARPFIT_HOST_DEVICE Out operator()(X x) const {
    return detail::convert<Out>(s.get() * detail::operand<Out>(x));
  }
};

template <class Out>
struct add_functor {
  template <class X, class Y>
  WARPFIT_HOST_DEVICE Out operator()(X x, Y y) const {
    return detail::convert<Out>(detail::operand<Out>(x) + detail::operand<Out>(y));
  }
};

template <class Out, class S>
struct triad_functor {
  scalar<S> s;

  template <class X, class Y>
  WARPFIT_HOST_DEVICE Out operator()(X x, Y y) const {
    return detail::convert<Out>(detail::operand<Out>(x) + s.get() * detail::operand<Out>(y));
  }
};

template <class Out, class S>
struct nstream_functor {
  scalar<S> s;

  template <class X, class Y>
  WARPFIT_HOST_DEVICE Out operator()(X x, Y y, Out out) const {
    return detail::convert<Out>(detail::operand<Out>(out) +
                                (detail::operand<Out>(x) + s.get() * detail::operand<Out>(y)));
  }
};

template <class... Ts>
using arrays = type_list<memory_reader<Ts>...>;

template <class T>
using scale_call = transform_call<scale_functor<T, T>, arrays<T>, type_list<T>>;
template <class T>
using add_call = transform_call<add_functor<T>, arrays<T, T>, type_list<T>>;
template <class T>
using triad_call = transform_call<triad_functor<T, T>, arrays<T, T>, type_list<T>>;
template <class T>
using nstream_call = transform_call<nstream_functor<T, T>, arrays<T, T, T>, type_list<T>>;

template <class T>
using stream_calls = type_list<scale_call<T>, add_call<T>, triad_call<T>, nstream_call<T>>;

template <class F, class Inputs, class T>
inline constexpr bool is_precompiled<transform_call<F, Inputs, type_list<T>>> =
    is_listed<T, stock_streams> &&
    is_listed<transform_call<F, Inputs, type_list<T>>, stream_calls<T>>;

}  // namespace warpfit::detail
