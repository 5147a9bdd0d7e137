#pragma once

#include <warpfit/core/pack.hpp>
#include <warpfit/parts/sources/checked_indices.hpp>
#include <warpfit/sizing/warp.hpp>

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

/// The whole warp calls it. Where many neighbouring lanes have the same row, the first of each run
/// gets all of its values, and the others' rows become absent.
template <class R, class Row, class T>
__device__ __forceinline__ void merge_equal_neighbours(Row& row, T& value) {
  constexpr int too_many_runs = 25;
  const int lane = lane_in_warp();
  const bool is_first = __shfl_up_sync(all_lanes, row, 1) != row || lane == 0;
  const unsigned firsts = __ballot_sync(all_lanes, is_first);
  if (__popc(firsts) >= too_many_runs) return;
  const int followers = __ffs(static_cast<int>((firsts >> 1 | 1U << 31) >> lane)) - 1;
#pragma unroll
  for (int distance = 1; distance < warp_lanes; distance *= 2) {
    const T later = __shfl_down_sync(all_lanes, value, distance);
    if (distance <= followers) value = R{}.merge(value, later);
  }
  if (!is_first) row = static_cast<Row>(absent);
}

}  // namespace warpfit::detail
