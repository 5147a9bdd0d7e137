// What a whole-range reduction applies to its ranges.
#pragma once

#include <cuda/std/tuple>
#include <type_traits>

#include <warpfit/core/detail/view_types.hpp>
#include <warpfit/core/span.hpp>
#include <warpfit/parts/read/mapped.hpp>
#include <warpfit/parts/reducers/bind_reducer.hpp>

namespace warpfit::detail {

/// What f returns for the columns. If it hides that, a number wide enough for the first column
/// and the output is assumed; void stands for unknown.
template <class F, class Out, class First, class... Rest>
constexpr auto choose_mapped(type_is<cuda::std::tuple<First, Rest...>>) {
  if constexpr (!hides_result<F>) {
    return type_is<
        std::decay_t<std::invoke_result_t<F&, const value_of<First>&, const value_of<Rest>&...>>>{};
  } else if constexpr (is_number<Out>) {
    return type_is<wider_t<value_of<First>, Out>>{};
  } else {
    return type_is<value_of<First>>{};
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
  if constexpr (hides_result<F> && needs_binding<Reducer>) {
    return assumed_result<F, Value>{f};
  } else
#endif
  {
    return f;
  }
}

}  // namespace warpfit::detail
