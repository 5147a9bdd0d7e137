// How owners and helpers find their entries in a segment_division.
#pragma once

#include <warpfit/parts/balance/teams/division.hpp>
#include <warpfit/sizing/warp.hpp>

namespace warpfit::detail {

/// The kernels count in unsigned, which makes them far shorter, or else in std::uint64_t. A
/// negative offset then lies past the input, and so does one that does not fit. Only the second
/// form reads counts.
inline bool counts_in_32_bits(const segment_offsets& offsets) {
  return offsets.limit <= INT32_MAX && offsets.count <= INT32_MAX && offsets.array.width >= 4 &&
         !offsets.is_late();
}

/// values[k] = offset number which(k).
template <int N, class Which>
__device__ __forceinline__ void read_offsets(const segment_offsets& offsets, unsigned (&values)[N],
                                             Which which) {
  if (offsets.array.data == nullptr) {
#pragma unroll
    for (int k = 0; k < N; ++k) values[k] = which(k) * static_cast<unsigned>(offsets.length);
  } else if (offsets.array.width == 4) {
#pragma unroll
    for (int k = 0; k < N; ++k) values[k] = __ldg(offsets.array.as<unsigned>() + which(k));
  } else {
    uint2 halves[N];
#pragma unroll
    for (int k = 0; k < N; ++k) halves[k] = __ldg(offsets.array.as<uint2>() + which(k));
#pragma unroll
    for (int k = 0; k < N; ++k) values[k] = halves[k].y == 0 ? halves[k].x : UINT32_MAX;
  }
}

template <int N, class Which>
__device__ __forceinline__ void read_offsets(const segment_offsets& offsets,
                                             std::uint64_t (&values)[N], Which which) {
  std::int64_t raw[N];
  offsets.read(raw, [&](int k) { return static_cast<std::int64_t>(which(k)); });
#pragma unroll
  for (int k = 0; k < N; ++k) values[k] = raw[k];
}

/// For that second form: calls work(block) for this block, and if it is an owner, for those that
/// are not launched. With counts, the launch has a few waves of them whatever the bound.
template <class Work>
__device__ __forceinline__ void for_own_blocks(const segment_offsets& offsets,
                                               const segment_division& division,
                                               std::uint64_t block, Work work) {
  const bool helps = block < division.helpers;
  while (helps || (block - division.helpers) * division.block_segments < offsets.count) {
    work(block);
    if (helps) return;
    block += division.owners;
    __syncthreads();
  }
}

/// From the first offset to the last, forced into the input.
template <class Position>
struct covered_entries {
  Position end;
  Position begin;

  __device__ covered_entries(const segment_offsets& offsets, Position first, Position last)
      : end{min(last, static_cast<Position>(offsets.limit))}, begin{min(first, end)} {}

  __device__ Position size() const { return end - begin; }
};

template <class Position>
struct owned_segment {
  Position start;
  int length;  // -1 if it is long or has a bad offset

  __device__ bool is_own() const { return length >= 0; }
};

/// It reports bad offsets.
template <class Position>
__device__ __forceinline__ owned_segment<Position> find_owned(const segment_offsets& offsets,
                                                              const segment_division& division,
                                                              Position segment,
                                                              const fault_reporter& faults) {
  Position around[2];
  detail::read_offsets(offsets, around, [&](int k) { return segment + k; });
  const Position length = around[1] - around[0];
  const bool is_valid =
      (around[0] <= around[1]) & (around[1] <= static_cast<Position>(offsets.limit));
  const owned_segment<Position> whole{around[0], static_cast<int>(length)};
  if (is_valid & (length <= static_cast<unsigned>(division.always_short))) return whole;
  if (is_valid) {
    Position ends[2];
    detail::read_offsets(offsets, ends,
                         [&](int k) { return k * static_cast<Position>(offsets.count); });
    if (length <= division.longest_short(covered_entries{offsets, ends[0], ends[1]}.size()))
      return whole;
  } else {
    // Only the first bad offset counts, and every start but the first is also an end.
    const bool is_start = segment == 0 && around[0] > static_cast<Position>(offsets.limit);
    check_offset{offsets, faults}(is_start ? 0 : segment + 1);
  }
  return {0, -1};
}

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

/// The whole block calls it, each thread with the number of its team's stretch. False if none of
/// the block's stretches starts in a long segment.
///
/// Each thread looks at one stride of the offsets. The first look is where even lengths would put
/// the stretches, and mostly shows that no stride there is long enough. Otherwise the block narrows
/// down from all the offsets, and then each team goes on alone. Bad offsets may give any segment,
/// but only entries that are covered.
template <int Threads, class Position>
__device__ __forceinline__ bool find_helped(const segment_offsets& offsets,
                                            const segment_division& division, int helper,
                                            int own_stretch, helped_segment<Position>& found) {
  __shared__ Position probed[Threads + 1];
  const int thread = static_cast<int>(threadIdx.x);
  const auto count = static_cast<Position>(offsets.count);
  Position low = 0;
  int shift = division.search_shift;
  const auto probe = [&](Position k) { return min(low + (k << shift), count); };
  const auto guess =
      static_cast<Position>(fmaxf(fmaf(helper, division.guess_step, division.guess_start), 0));
  const auto guessed = [&](Position k) {
    return min(min(guess, count) + (k << division.guess_shift), count);
  };
  Position seen[6];
  detail::read_offsets(offsets, seen, [&](int k) {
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
    detail::read_offsets(offsets, around, [&](int k) { return probe(thread + k); });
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
    detail::read_offsets(offsets, middle, [&](int /*only*/) { return probe(1); });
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
