#pragma once

#include <warpfit/core/pack.hpp>
#include <warpfit/parts/sources/checked_indices.hpp>

namespace warpfit::detail {

/// Holds back a thread's values while their row stays the same, which spares sorted and repeated
/// indices most of their atomics.
template <class R, class T, int N, class Row = std::int64_t>
struct held_row {
  Row row = absent;
  pack<T, N> values{};

  template <class Release>
  __device__ void add(Row next_row, const pack<T, N>& next, Release release) {
    const bool same = next_row == row;
    if (!same) flush(release);
#pragma unroll
    for (int k = 0; k < N; ++k)
      values.at[k] = same ? R{}.merge(values.at[k], next.at[k]) : next.at[k];
    row = next_row;
  }

  template <class Release>
  __device__ void flush(Release release) const {
    if (row != absent) release(row, values);
  }
};

}  // namespace warpfit::detail
