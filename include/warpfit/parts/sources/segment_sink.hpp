// Where each segment's result goes.
#pragma once

#include <warpfit/core/matrix.hpp>
#include <warpfit/parts/reducers/builtin_reducers.hpp>
#include <warpfit/parts/sources/source.hpp>

namespace warpfit::detail {

template <class Out>
struct segment_sink {
  strided<Out> out;

  /// If there are any, segment s is combined into row destinations[s], or dropped if that is
  /// negative. No two segments have the same destination.
  integer_array destinations = {};

  WARPFIT_CALLS_EITHER_SIDE
  template <class R>
  WARPFIT_HOST_DEVICE void store(const R& reducer, std::int64_t segment, std::int64_t column,
                                 const state_t<R>& state) const {
    if constexpr (takes_by_merging<R>) {
      if (destinations.size != 0) {
        segment = destinations[segment];
        if (segment >= 0)
          out(segment, column) = detail::combined(reducer, out(segment, column), state);
        return;
      }
    }
    out(segment, column) = detail::finish_as<Out>(reducer, state);
  }

#ifdef __CUDACC__
  /// Stores the `wanted` states, of which state k is for segment + k * segment_step and
  /// column + k * column_step.
  template <class R, int N>
  __device__ void store_each(const R& reducer, const state_t<R> (&states)[N], unsigned wanted,
                             std::int64_t segment, int segment_step, std::int64_t column,
                             int column_step) const {
    if (takes_by_merging<R> && destinations.size != 0) {
#pragma unroll 1
      for (int k = 0; k < N; ++k) {
        state_t<R> state = states[0];
#pragma unroll
        for (int i = 1; i < N; ++i) state = i == k ? states[i] : state;
        if (has_bit(wanted, k))
          store(reducer, segment + k * segment_step, column + k * column_step, state);
      }
      return;
    }
    Out* to = &out(segment, column);
    const std::int64_t step = segment_step * out.row_stride + column_step * out.column_stride;
#pragma unroll
    for (int k = 0; k < N; ++k, to += step) {
      if (has_bit(wanted, k)) *to = detail::finish_as<Out>(reducer, states[k]);
    }
  }
#endif
};

}  // namespace warpfit::detail
