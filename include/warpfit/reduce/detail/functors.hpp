// What a whole-range reduction applies to its ranges.
#pragma once

#include <cstdint>
#include <cuda/std/tuple>
#include <type_traits>
#include <utility>

#include <warpfit/core/span.hpp>
#include <warpfit/parts/reducers/bind_reducer.hpp>

namespace warpfit::detail {

struct as_is {
  template <class T>
  WARPFIT_HOST_DEVICE T operator()(const T& value) const {
    return value;
  }
};

template <class Acc>
struct product {
  template <class X, class Y>
  WARPFIT_HOST_DEVICE Acc operator()(const X& x, const Y& y) const {
    return detail::wrapping_product(detail::convert<Acc>(x), detail::convert<Acc>(y));
  }
};

/// A __device__ lambda without a stated return type, whose result only device code can see.
template <class F>
inline constexpr bool hides_result =
#if defined(__NVCC__) && defined(__CUDACC_EXTENDED_LAMBDA__)
    __nv_is_extended_device_lambda_closure_type(F) &&
    !__nv_is_extended_device_lambda_with_preserved_return_type(F);
#else
    false;
#endif

/// What f returns for the columns. If it hides that, a number wide enough for the first column
/// and the output is assumed; void stands for unknown.
template <class F, class Out, class First, class... Rest>
constexpr auto choose_mapped(type_is<cuda::std::tuple<span<const First>, span<const Rest>...>>) {
  if constexpr (!hides_result<F>) {
    return type_is<std::decay_t<std::invoke_result_t<F&, const First&, const Rest&...>>>{};
  } else if constexpr (is_number<Out>) {
    return type_is<wider_t<First, Out>>{};
  } else {
    return type_is<First>{};
  }
}

template <class F, class Columns, class Out>
using mapped_t = typename decltype(detail::choose_mapped<F, Out>(type_is<Columns>{}))::type;

#ifdef __CUDACC__
/// Holds a lambda to the result type that was assumed for it.
template <class F, class Value>
struct assumed_result {
  F f;

  template <class... Ins>
  __device__ Value operator()(const Ins&... values) {
    static_assert(std::is_same_v<wider_t<decltype(f(values...)), Value>, arithmetic_t<Value>>,
                  "warpfit: state this __device__ lambda's return type, which the host cannot see");
    return detail::convert<Value>(f(values...));
  }
};
#endif

template <class Value, class Reducer, class F>
auto yielding(F f) {
#ifdef __CUDACC__
  if constexpr (hides_result<F> && is_tag<Reducer>) {
    return assumed_result<F, Value>{f};
  } else
#endif
  {
    return f;
  }
}

}  // namespace warpfit::detail
