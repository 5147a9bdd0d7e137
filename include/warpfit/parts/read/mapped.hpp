// The reader that applies a function to the values of other readers of one shape.
#pragma once

#include <cuda/std/tuple>
#include <type_traits>
#include <utility>

#include <warpfit/core/detail/reduced_zips.hpp>
#include <warpfit/parts/read/memory.hpp>
#include <warpfit/parts/reducers/builtin_reducers.hpp>

namespace warpfit::detail {

template <class F, class... Readers>
struct mapped_reader {
  static constexpr bool is_matrix = (Readers::is_matrix || ...);
  static constexpr int arrays = (0 + ... + Readers::arrays);
  static constexpr int item_bytes = (0 + ... + Readers::item_bytes);
  static constexpr int pack_size = std::min({widest_access, Readers::pack_size...});
  using each_input = std::index_sequence_for<Readers...>;

  cuda::std::tuple<Readers...> inputs;
  std::int64_t count;
  mutable F f;

  WARPFIT_HOST_DEVICE std::int64_t size() const { return count; }

  WARPFIT_HOST_DEVICE std::int64_t columns() const { return last().columns(); }

  /// A broadcast_reader has no width of its own, and so never comes last.
  WARPFIT_HOST_DEVICE const auto& last() const {
    return cuda::std::get<sizeof...(Readers) - 1>(inputs);
  }

  auto at(std::int64_t position, const fault_reporter& faults, std::int64_t column = 0) const {
    return cuda::std::apply(
        [&](const auto&... in) { return f(in.at(position, faults, column)...); }, inputs);
  }

  template <int N>
  bool can_pack() const {
    return cuda::std::apply([](const auto&... in) { return (in.template can_pack<N>() && ...); },
                            inputs);
  }

  /// The phase of the first input that reads an array in memory.
  template <int N, std::size_t K = 0>
  WARPFIT_HOST_DEVICE int phase() const {
    if constexpr (K == sizeof...(Readers)) {
      return 0;
    } else if constexpr (cuda::std::tuple_element_t<K, decltype(inputs)>::arrays == 0) {
      return phase<N, K + 1>();
    } else {
      return cuda::std::get<K>(inputs).template phase<N>();
    }
  }

  template <int N>
  bool is_aligned([[maybe_unused]] std::int64_t position) const {
    return cuda::std::apply(
        [&](const auto&... in) { return (in.template is_aligned<N>(position) && ...); }, inputs);
  }

#ifdef __CUDACC__
  __device__ void prefetch(std::int64_t first, int length) const {
    prefetch(first, length, each_input{});
  }

  template <int N, class Where>
  __device__ auto start(Where where, const fault_reporter& faults) const {
    return start<N>(where, faults, each_input{});
  }

  template <int N, class Started, class Where>
  __device__ auto finish(const Started& started, Where where, const fault_reporter& faults) const {
    return finish<N>(started, where, faults, each_input{});
  }

  template <int N, class Where>
  __device__ auto find(Where where, const fault_reporter& faults) const {
    return find<N>(where, faults, each_input{});
  }

  template <int N, class Rows>
  __device__ auto start_pack(const Rows& rows, std::int64_t column) const {
    return start_pack<N>(rows, column, each_input{});
  }

  template <int N, class Started>
  __device__ auto finish_pack(const Started& started) const {
    return finish_pack<N>(started, each_input{});
  }

 private:
  template <std::size_t... K>
  __device__ void prefetch(std::int64_t first, int length,
                           std::index_sequence<K...> /*all*/) const {
    (cuda::std::get<K>(inputs).prefetch(first, length), ...);
  }

  template <int N, class Where, std::size_t... K>
  __device__ auto start([[maybe_unused]] Where where, [[maybe_unused]] const fault_reporter& faults,
                        std::index_sequence<K...> /*all*/) const {
    return cuda::std::make_tuple(cuda::std::get<K>(inputs).template start<N>(where, faults)...);
  }

  template <int N, class Started, class Where, std::size_t... K>
  __device__ auto finish([[maybe_unused]] const Started& started, [[maybe_unused]] Where where,
                         [[maybe_unused]] const fault_reporter& faults,
                         std::index_sequence<K...> /*all*/) const {
    return apply<N>(
        cuda::std::get<K>(inputs).template finish<N>(cuda::std::get<K>(started), where, faults)...);
  }

  template <int N, class Where, std::size_t... K>
  __device__ auto find(Where where, const fault_reporter& faults,
                       std::index_sequence<K...> /*all*/) const {
    const auto found =
        cuda::std::make_tuple(cuda::std::get<K>(inputs).template find<N>(where, faults)...);
    fragment<cuda::std::tuple<typename Readers::row...>, N> rows{};
    rows.present = (cuda::std::get<K>(found).present & ...);
#pragma unroll
    for (int k = 0; k < N; ++k) rows.at[k] = {cuda::std::get<K>(found).at[k]...};
    return rows;
  }

  template <int N, class Rows, std::size_t... K>
  __device__ auto start_pack(const Rows& rows, std::int64_t column,
                             std::index_sequence<K...> /*all*/) const {
    return cuda::std::make_tuple(
        cuda::std::get<K>(inputs).template start_pack<N>(cuda::std::get<K>(rows), column)...);
  }

  /// The functors on matrices are the library's own, so f may see packs that were never loaded.
  template <int N, class Started, std::size_t... K>
  __device__ auto finish_pack(const Started& started, std::index_sequence<K...> /*all*/) const {
    const auto packs = cuda::std::make_tuple(
        cuda::std::get<K>(inputs).template finish_pack<N>(cuda::std::get<K>(started))...);
    pack<decltype(f(cuda::std::get<K>(packs).at[0]...)), N> values;
#pragma unroll
    for (int k = 0; k < N; ++k)
      detail::overwrite(values.at[k], f(cuda::std::get<K>(packs).at[k]...));
    return values;
  }

  /// A user's functor is called only for the values that are wanted.
  template <int N, class... Fragments>
  __device__ auto apply(const Fragments&... loaded) const {
    fragment<std::decay_t<decltype(f(loaded.at[0]...))>, N> values{};
    values.present = (((1U << N) - 1) & ... & loaded.present);
    if (N > 1 && values.present == (1U << N) - 1) {
#pragma unroll
      for (int k = 0; k < N; ++k) detail::overwrite(values.at[k], f(loaded.at[k]...));
      return values;
    }
#pragma unroll
    for (int k = 0; k < N; ++k) {
      if (has_bit(values.present, k)) detail::overwrite(values.at[k], f(loaded.at[k]...));
    }
    return values;
  }
#endif
};

template <class F, class... Readers>
struct reader_value<mapped_reader<F, Readers...>>
    : type_is<std::decay_t<std::invoke_result_t<F&, const reader_value_t<Readers>&...>>> {};

template <class Reader>
inline constexpr bool is_mapped_reader = false;
template <class F, class... Readers>
inline constexpr bool is_mapped_reader<mapped_reader<F, Readers...>> = true;

/// f of arrays.
template <class F, class... Ts>
using mapped_arrays = mapped_reader<F, memory_reader<Ts>...>;

/// Output O of `Count`, from what the functor returned.
WARPFIT_CALLS_EITHER_SIDE
template <class T, std::size_t O, std::size_t Count, class Result>
WARPFIT_HOST_DEVICE T output_of(const Result& result) {
  if constexpr (Count == 1) {
    return detail::convert<T>(result);
  } else {
    using cuda::std::get;
    return detail::convert<T>(get<O>(result));
  }
}

/// A product in the type Acc, for weights and for dot products.
template <class Acc>
struct product {
  template <class X, class Y>
  WARPFIT_HOST_DEVICE Acc operator()(const X& x, const Y& y) const {
    return detail::wrapping_product(detail::convert<Acc>(x), detail::convert<Acc>(y));
  }
};

struct as_is {
  template <class T>
  WARPFIT_HOST_DEVICE T operator()(const T& value) const {
    return value;
  }
};

template <class F>
inline constexpr bool is_own_functor = is_one_of<F, as_is, as_tuple>;
template <class Acc>
inline constexpr bool is_own_functor<product<Acc>> = true;

}  // namespace warpfit::detail
