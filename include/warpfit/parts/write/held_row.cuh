#pragma once

#include <warpfit/core/pack.hpp>
#include <warpfit/parts/read/checked_indices.hpp>
#include <warpfit/sizing/warp.hpp>

namespace warpfit::detail {

/// Merges a thread's consecutive values in registers while their row stays the same, and calls
/// release(row, values) when it changes. That saves most of the atomics for sorted or repeated
/// indices.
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

/// Merges the values of lanes that have the same row as the lane `stride` before them. The first
/// lane of each such run gets the run's total, and the rows of the others become absent. It returns
/// false and changes nothing if too few lanes repeat to pay for the shuffles. The whole warp calls
/// it.
template <class R, class Row, class T, int N>
__device__ __forceinline__ bool merge_equal_neighbours(Row& row, pack<T, N>& values,
                                                       int stride = 1) {
  constexpr int too_many_runs = 25;
  const int lane = lane_in_warp();
  const bool is_first = __shfl_up_sync(all_lanes, row, stride) != row || lane < stride;
  const unsigned firsts = __ballot_sync(all_lanes, is_first);
  if (__popc(firsts) >= too_many_runs) return false;
  // A lane's bit says that its run goes on for `distance` more lanes.
  unsigned goes_on = ~firsts >> stride;
#pragma unroll
  for (int step = 0; step < 5 && goes_on != 0; ++step) {
    const int distance = stride << step;
#pragma unroll
    for (int i = 0; i < N; ++i) {
      const T later = __shfl_down_sync(all_lanes, values.at[i], distance);
      if ((goes_on >> lane & 1) != 0) values.at[i] = R{}.merge(values.at[i], later);
    }
    goes_on &= goes_on >> distance;
  }
  if (!is_first) row = static_cast<Row>(absent);
  return true;
}

/// Guesses the distance at which rows repeat across lanes. Entries often come in groups, such as
/// the corners of a cell, and the next group then has the same rows. The guess is the nearest of
/// lanes 1 to 16 that has lane 0's row, or 1 if none has. The whole warp calls it.
template <class Row>
__device__ __forceinline__ int likely_stride(Row row) {
  const unsigned same = __ballot_sync(all_lanes, __shfl_sync(all_lanes, row, 0) == row);
  return max(__ffs(static_cast<int>(same >> 1 & 0xffff)), 1);
}

/// Applies merge_equal_neighbours to each of the threads' first `count` entries. If too few of the
/// first entries repeat, the others are not tried. The whole warp calls it.
template <class R, class Row, class T, int N, int Items>
__device__ __forceinline__ void merge_across_warp(Row (&rows)[Items], pack<T, N> (&values)[Items],
                                                  int count = Items) {
  const int stride = detail::likely_stride(rows[0]);
  if (!detail::merge_equal_neighbours<R>(rows[0], values[0], stride)) return;
#pragma unroll
  for (int k = 1; k < Items; ++k) {
    if (k >= count) break;
    if (__any_sync(all_lanes, rows[k] != static_cast<Row>(absent)))
      detail::merge_equal_neighbours<R>(rows[k], values[k], stride);
  }
}

}  // namespace warpfit::detail
