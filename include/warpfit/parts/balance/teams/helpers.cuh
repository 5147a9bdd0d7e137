// How a helper block of the route `teams` finds its entries; see division.hpp.
#pragma once

#include <warpfit/parts/balance/teams/owners.cuh>

namespace warpfit::detail {

/// A helper's stretch, and the long segment in which it starts.
template <class Position>
struct helped_segment {
  bool exists;
  Position segment;
  Position start;
  Position end;
  Position position;       // of the stretch
  Position first_covered;  // where the first stretch of all starts
  unsigned stretch;        // its length

  __device__ bool is_first() const { return position - start < stretch; }

  // The entries that this stretch's team takes.
  __device__ Position first() const { return is_first() ? start : position; }
  __device__ int count() const {
    return exists ? static_cast<int>(min(end, position + stretch) - first()) : 0;
  }
};

/// Finds the long segment in which each stretch of a helper starts. The whole block calls it, each
/// thread with the number of its team's stretch. False if there is none for any of them.
///
/// Each thread looks at a pair of offsets, and the block's pairs cover a range of segments. If no
/// pair that overlaps the helper's entries lies far enough apart, the range has no long segment.
/// 1. The block tries the range where even lengths would put its stretches. That mostly settles it.
/// 2. Otherwise it starts from all segments, and narrows the range until that stops shrinking.
/// 3. Each team finishes with a binary search of its own.
/// Bad offsets may lead to any segment, but never to entries outside those that are covered.
template <int Threads, class Position>
__device__ __forceinline__ bool find_helped(const team_offsets<Position>& offsets,
                                            const segment_division& division, int helper,
                                            int own_stretch, helped_segment<Position>& found) {
  __shared__ Position probed[Threads + 1];
  const int thread = static_cast<int>(threadIdx.x);
  const auto count = offsets.count();
  Position low = 0;
  int shift = division.search_shift;
  const auto probe = [&](Position k) { return min(low + (k << shift), count); };
  const auto guess =
      static_cast<Position>(fmaxf(fmaf(helper, division.guess_step, division.guess_start), 0));
  const auto guessed = [&](Position k) {
    return min(min(guess, count) + (k << division.guess_shift), count);
  };
  Position seen[6];
  offsets.read(seen, [&](int k) {
    return k < 2 ? probe(thread + k) : k < 4 ? guessed(thread + k - 2) : (k - 4) * count;
  });
  const covered_entries covered{offsets, seen[4], seen[5]};
  const unsigned stretch = division.stretch_for(covered.size());
  const unsigned longest_short = division.longest_short(covered.size());
  const Position first =
      covered.begin + static_cast<Position>(helper * division.stretches) * stretch;
  const Position last = first + static_cast<Position>(division.stretches - 1) * stretch;

  Position around[2] = {seen[2], seen[3]};
  const auto is_long = [&] {
    return (covered.begin <= around[0]) & (around[0] < around[1]) & (around[1] <= covered.end) &
           (around[1] - around[0] > longest_short);
  };
  const auto may_help = [&] { return (around[0] <= last) & (around[1] > first) & is_long(); };
  const bool guess_falls_short =
      (thread == 0 && around[0] > first) |
      (thread == Threads - 1 && around[1] <= last && around[1] < covered.end);
  if (__syncthreads_or(may_help() | guess_falls_short) == 0) return false;

  around[0] = seen[0];
  around[1] = seen[1];
  int before = 0;
  int until = 0;
#pragma unroll 1
  for (;;) {
    if (__syncthreads_or(may_help()) == 0) return false;
    before = __syncthreads_count(around[1] <= first);
    until = __syncthreads_count(around[0] <= last);
    const int finer = max(shift + 32 - __clz(max(until - before, 1) - 1) - __popc(Threads - 1), 0);
    if (finer == shift) break;
    low = probe(before);
    shift = finer;
    offsets.read(around, [&](int k) { return probe(thread + k); });
  }
  probed[thread + 1] = around[1];
  if (thread == 0) probed[0] = around[0];
  __syncthreads();

  const Position position = first + static_cast<Position>(own_stretch) * stretch;
  for (int later = until - 1; before < later;) {
    const int middle = (before + later) >> 1;
    const bool is_past = probed[middle + 1] <= position;
    before = is_past ? middle + 1 : before;
    later = is_past ? later : middle;
  }
  low = probe(before);
  around[0] = probed[before];
  around[1] = probed[before + 1];
#pragma unroll 1
  while (shift > 0 && is_long()) {
    --shift;
    Position middle[1];
    offsets.read(middle, [&](int /*only*/) { return probe(1); });
    const bool is_past = middle[0] <= position;
    if (is_past) low = probe(1);
    around[0] = is_past ? middle[0] : around[0];
    around[1] = is_past ? around[1] : middle[0];
  }
  const bool exists = own_stretch < division.stretches && is_long() && around[0] <= position &&
                      position < around[1] && low < count;
  found = {exists, low, around[0], around[1], position, covered.begin, stretch};
  return true;
}

}  // namespace warpfit::detail
