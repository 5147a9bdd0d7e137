// The input of a whole-range reduction: f of one or more ranges.
#pragma once

#include <cstdint>
#include <cuda/std/tuple>
#include <string>
#include <type_traits>
#include <utility>

#include <warpfit/core/pack.hpp>
#include <warpfit/core/span.hpp>
#include <warpfit/parts/reducers/bind_reducer.hpp>
#include <warpfit/parts/sources/source.hpp>
#include <warpfit/runtime/detail/fault.hpp>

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
    return wrapping_product(convert<Acc>(x), convert<Acc>(y));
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
using mapped_t = typename decltype(choose_mapped<F, Out>(type_is<Columns>{}))::type;

#ifdef __CUDACC__
/// Holds a lambda to the result type that was assumed for it.
template <class F, class Value>
struct assumed_result {
  F f;

  template <class... Ins>
  __device__ Value operator()(const Ins&... values) {
    static_assert(std::is_same_v<wider_t<decltype(f(values...)), Value>, arithmetic_t<Value>>,
                  "warpfit: state this __device__ lambda's return type, which the host cannot see");
    return convert<Value>(f(values...));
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

template <class F, class... Ins>
struct range_source {
  static constexpr bool has_columns = false;
  static constexpr int item_bytes = (0 + ... + static_cast<int>(sizeof(Ins)));
  static constexpr int resident_blocks = 4;
  static constexpr int pack_size = pack_items<Ins...>;
  using each_input = std::index_sequence_for<Ins...>;

  cuda::std::tuple<const Ins*...> in;
  std::int64_t size;
  mutable F f;

  static std::string signature() {
    constexpr bool is_plain = std::is_same_v<F, as_is>;
    return is_plain ? type_names<Ins...>() : type_names<Ins..., F>();
  }

  /// The elements before the first pack, or -1 if the ranges are misaligned against each other.
  int common_head() const {
    const int head = items_to_alignment<pack_size>(cuda::std::get<0>(in));
    const auto agree = [&](auto*... column) {
      return ((items_to_alignment<pack_size>(column) == head) && ...);
    };
    return cuda::std::apply(agree, in) ? head : -1;
  }

  template <class R, std::size_t... I>
  state_t<R> take_on_host(const R& reducer, const state_t<R>& state, std::int64_t position,
                          std::index_sequence<I...> /*inputs*/) const {
    return reducer.take(state, f(cuda::std::get<I>(in)[position]...), position);
  }

#ifdef __CUDACC__
  /// The N values from `position` on, which must start a pack in every range.
  template <int N>
  __device__ auto fetch(std::int64_t position) const {
    return fetch<N>(position, each_input{});
  }

  // As a source of the segment kernel, which keeps the order.
  template <int N>
  __device__ int phase() const {
    return 0;
  }

  __device__ void prefetch(std::int64_t /*first*/, int /*count*/) const {}

  template <int N>
  __device__ auto run(std::int64_t first, unsigned wanted, const fault_reporter& /*faults*/) const {
    element_run<std::decay_t<decltype(fetch<1>(0).at[0])>, N> values{};
    values.present = wanted;
#pragma unroll
    for (int k = 0; k < N; ++k) {
      if (has_bit(wanted, k)) values.at[k] = fetch<1>(first + k).at[0];
    }
    return values;
  }

 private:
  template <int N, std::size_t... I>
  __device__ auto fetch(std::int64_t position, std::index_sequence<I...> /*inputs*/) const {
    return apply<N>(load_aligned<N>(cuda::std::get<I>(in) + position)...);
  }

  template <int N>
  __device__ auto apply(const pack<Ins, N>&... loaded) const {
    element_run<std::decay_t<decltype(f(loaded.at[0]...))>, N> values{};
#pragma unroll
    for (int k = 0; k < N; ++k) values.at[k] = f(loaded.at[k]...);
    return values;
  }
#endif
};

}  // namespace warpfit::detail
