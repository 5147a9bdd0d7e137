// Where each segment's result goes.
#pragma once

#include <warpfit/core/matrix.hpp>
#include <warpfit/parts/read/reader.hpp>
#include <warpfit/parts/reducers/builtin_reducers.hpp>

namespace warpfit::detail {

template <class Out>
struct segment_sink {
  strided<Out> out;

  /// Whether results are combined with what `out` holds. Then an empty segment touches nothing.
  /// A reducer that does not take by merging overwrites all the same.
  bool combines = false;

  /// If there are any, segment s is combined into row destinations[s]. No two segments with entries
  /// have the same one.
  integer_array destinations = {};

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
    held = result(reducer, held, state);
  }

  /// Whether store_row can take N columns.
  template <int N>
  bool can_pack() const {
    return pack_items<Out> > 1 ? detail::rows_are_packs<N>(out) : detail::has_contiguous_rows(out);
  }

#ifdef __CUDACC__
  /// Starts to fetch what a result will be combined with.
  __device__ void touch(std::int64_t segment) const {
    if (combines && destinations.size == 0) detail::touch(&out(segment, 0));
  }

  /// Stores the states of N neighbouring columns.
  template <int N, class R>
  __device__ __forceinline__ void store_row(const R& reducer, std::int64_t segment,
                                            std::int64_t column,
                                            const bundle<state_t<R>, N>& states) const {
    Out* to = row_for(segment) + (N == 1 ? column * out.column_stride : column);
    if constexpr (N > 1 && pack_items<Out> > 1) {
      pack<Out, N> results{};
      if (takes_by_merging<R> && combines) results = detail::load_aligned<N>(to);
#pragma unroll
      for (int k = 0; k < N; ++k) results.at[k] = result(reducer, results.at[k], states.at[k]);
      detail::store_aligned(to, results);
    } else {
#pragma unroll
      for (int k = 0; k < N; ++k) to[k] = result(reducer, to[k], states.at[k]);
    }
  }

  /// Stores the `wanted` states of one column, of which state k is for segment + k * step.
  template <class R, int N>
  __device__ __forceinline__ void store_each(const R& reducer, const state_t<R> (&states)[N],
                                             unsigned wanted, std::int64_t segment,
                                             int step) const {
    if constexpr (takes_by_merging<R>) {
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
    if (!takes_by_merging<R> && destinations.size != 0) {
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
    if constexpr (takes_by_merging<R>) {
      if (combines) return detail::combined(reducer, held, state);
    }
    return detail::finish_as<Out>(reducer, state);
  }
};

}  // namespace warpfit::detail
