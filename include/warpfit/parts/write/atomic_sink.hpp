// The sink that combines values into memory atomically; see sink.hpp.
#pragma once

#include <warpfit/core/matrix.hpp>
#include <warpfit/parts/reducers/builtin_reducers.hpp>

#ifdef __CUDACC__
#include <warpfit/parts/write/atomic_merge.cuh>
#endif

namespace warpfit::detail {

/// `Reducer` is a sum or an extreme in the type `Out`. Many threads may put values on one cell, so
/// it takes no finished results of reductions.
template <class Reducer, class Out>
struct atomic_sink {
  using value = Out;

  strided<Out> out;

  WARPFIT_HOST_DEVICE std::int64_t columns() const { return out.columns; }

  template <int N>
  bool can_pack() const {
    return N == 1 || detail::rows_are_packs<N>(out);
  }

#ifdef __CUDACC__
  template <int N>
  __device__ void put(std::int64_t row, std::int64_t column, const pack<Out, N>& values) const {
    detail::atomic_merge_pack(Reducer{}, &out(row, column), values);
  }

  /// Puts each values[k] that exists at the address target(k), with their looks in flight together.
  template <int N, int Items, class Exists, class Target>
  __device__ __forceinline__ void put_each(const pack<Out, N> (&values)[Items], Exists exists,
                                           Target target, bool has_few_repeats) const {
    detail::atomic_merge_each(Reducer{}, values, exists, target, has_few_repeats);
  }
#endif
};

}  // namespace warpfit::detail
