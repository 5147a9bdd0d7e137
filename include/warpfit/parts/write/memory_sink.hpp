// The sink that stores results in memory; see sink.hpp.
#pragma once

#include <warpfit/core/detail/outputs.hpp>
#include <warpfit/parts/read/reader.hpp>
#include <warpfit/parts/reducers/either_extreme.hpp>
#include <warpfit/parts/write/row_sink.hpp>

namespace warpfit::detail {

template <class T>
WARPFIT_HOST_DEVICE void store_result(T& to, const T& result) {
  to = result;
}

/// It writes the padding too. L2 would otherwise have to read each sector before it writes it back.
template <class T, std::enable_if_t<sizeof(T) == 4 && std::is_arithmetic_v<T>, int> = 0>
WARPFIT_HOST_DEVICE void store_result(indexed_value<T>& to, const indexed_value<T>& result) {
#ifdef __CUDA_ARCH__
  detail::store_pack(
      &to.index,
      pack<std::int64_t, 2>{{result.index, detail::from_bits<std::uint32_t>(result.value)}});
#else
  to = result;
#endif
}

/// Unless it `IsMatrix`, put() takes the output for a contiguous array.
template <class Out, bool IsMatrix = true>
struct memory_sink {
  using value = Out;
  static constexpr bool is_matrix = IsMatrix;

  strided<Out> out;

  // The next two are for a planned scatter_reduce, and concern only the results of reductions. They
  // are run-time matters, so that it shares the kernels of gather_reduce.

  /// Whether a sum or an extreme is combined with what `out` holds. An empty segment then leaves
  /// its row alone, whatever the reducer.
  bool combines = false;
  /// If there are any, the result of segment s goes to row destinations[s]. No two segments with
  /// entries have the same destination.
  integer_array destinations = {};

  WARPFIT_HOST_DEVICE std::int64_t columns() const { return out.columns; }

  template <int N>
  WARPFIT_HOST_DEVICE void put(std::int64_t row, [[maybe_unused]] std::int64_t column,
                               const pack<Out, N>& values) const {
    if constexpr (IsMatrix) {
      detail::store_whole(
          out.data + row * out.row_stride + (N == 1 ? column * out.column_stride : column), values);
    } else {
      detail::store_whole(out.data + row, values);
    }
  }

  WARPFIT_HOST_DEVICE bool takes(bool is_empty) const { return !is_empty || !combines; }

  /// Where a segment's results start.
  WARPFIT_HOST_DEVICE Out* row_for(std::int64_t segment) const {
    if (destinations.size != 0) {
      segment = destinations.width == 4 ? destinations.as<std::int32_t>()[segment]
                                        : destinations.as<std::int64_t>()[segment];
    }
    return out.data + segment * out.row_stride;
  }

  WARPFIT_CALLS_EITHER_SIDE
  template <class R>
  WARPFIT_HOST_DEVICE void store(const R& reducer, std::int64_t segment, std::int64_t column,
                                 const state_t<R>& state) const {
    Out& held = row_for(segment)[column * out.column_stride];
    detail::store_result(held, result(reducer, held, state));
  }

  template <int N>
  bool can_pack() const {
    return N == 1 || (pack_items<Out> > 1 ? detail::rows_are_packs<N>(out)
                                          : detail::has_contiguous_rows(out));
  }

#ifdef __CUDACC__
  /// Starts to fetch what a result will be combined with.
  __device__ void touch(std::int64_t segment) const {
    if (combines && destinations.size == 0) detail::touch(&out(segment, 0));
  }

  template <int N, class R>
  __device__ __forceinline__ void store_pack(const R& reducer, std::int64_t segment,
                                             std::int64_t column,
                                             const bundle<state_t<R>, N>& states) const {
    Out* to = row_for(segment) + (N == 1 ? column * out.column_stride : column);
    if constexpr (N > 1 && pack_items<Out> > 1) {
      pack<Out, N> results{};
      if (can_combine<R> && combines) results = detail::load_aligned<N>(to);
#pragma unroll
      for (int k = 0; k < N; ++k) results.at[k] = result(reducer, results.at[k], states.at[k]);
      detail::store_aligned(to, results);
    } else {
#pragma unroll
      for (int k = 0; k < N; ++k) detail::store_result(to[k], result(reducer, to[k], states.at[k]));
    }
  }

  /// Where it combines, all of its loads start before it waits for any.
  template <class R, int N>
  __device__ __forceinline__ void store_each(const R& reducer, const state_t<R> (&states)[N],
                                             unsigned wanted, std::int64_t segment,
                                             int step) const {
    if constexpr (can_combine<R>) {
      if (combines) {
        Out* to[N];
        array_of<Out, N> held = {};
#pragma unroll
        for (int k = 0; k < N; ++k)
          to[k] = has_bit(wanted, k) ? row_for(segment + k * step) : nullptr;
#pragma unroll
        for (int k = 0; k < N; ++k) {
          if (has_bit(wanted, k)) held[k] = *to[k];
        }
#pragma unroll
        for (int k = 0; k < N; ++k) {
          if (has_bit(wanted, k)) *to[k] = detail::combined(reducer, held[k], states[k]);
        }
        return;
      }
    }
    if (!can_combine<R> && destinations.size != 0) {
#pragma unroll
      for (int k = 0; k < N; ++k) {
        if (has_bit(wanted, k)) store(reducer, segment + k * step, 0, states[k]);
      }
      return;
    }
    Out* to = &out(segment, 0);
#pragma unroll
    for (int k = 0; k < N; ++k, to += step * out.row_stride) {
      if (has_bit(wanted, k)) *to = detail::finish_as<Out>(reducer, states[k]);
    }
  }
#endif

 private:
  WARPFIT_CALLS_EITHER_SIDE
  template <class R>
  WARPFIT_HOST_DEVICE Out result(const R& reducer, [[maybe_unused]] const Out& held,
                                 const state_t<R>& state) const {
    if constexpr (can_combine<R>) {
      if (combines) return detail::combined(reducer, held, state);
    }
    return detail::finish_as<Out>(reducer, state);
  }
};

template <class Output>
WARPFIT_HOST_DEVICE auto sink_of(const Output& out) {
  if constexpr (is_into_rows<Output>) {
    return row_sink<Output>{{}, out};
  } else if constexpr (is_into<Output>) {
    return functor_sink<Output>{{}, out};
  } else {
    return memory_sink<value_of<Output>>{out};
  }
}

template <class Output>
using sink_t = decltype(detail::sink_of(std::declval<Output>()));

}  // namespace warpfit::detail
