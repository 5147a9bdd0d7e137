// Where the segments of a scan's tile start. A segment's first position is its head.
#pragma once

#include <warpfit/parts/balance/segments_call.hpp>
#include <warpfit/parts/block/block_scan.cuh>

namespace warpfit::detail {

/// A bitmap in shared memory that marks the heads among a tile's positions. The whole block calls
/// each function, with a barrier before and after mark(). A thread has at most 32 positions.
template <int MostThreads>
class tile_heads {
 public:
  __device__ void clear() { words_[threadIdx.x] = 0; }

  /// Marks the heads of segments `first` to `last` that lie from base + begin up to base + end, and
  /// checks those segments' offsets. Empty segments are skipped: they share the next segment's
  /// head, and atomics on one word queue up.
  __device__ __forceinline__ void mark(const segment_offsets& offsets, std::int64_t first,
                                       std::int64_t last, std::int64_t base, int begin, int end,
                                       const fault_reporter& faults) {
    if (!offsets.is_uniform() && offsets.array.is_int32() && offsets.limit <= INT32_MAX) {
      mark<int, 4>(offsets, first, last, base, begin, end, faults, [&](auto& starts, auto which) {
        const int* from = offsets.array.as<int>() + first;
#pragma unroll
        for (int k = 0; k < 4; ++k) starts[k] = from[which(k)];
      });
    } else {
      mark<std::int64_t, 2>(offsets, first, last, base, begin, end, faults,
                            [&](auto& starts, auto which) {
                              offsets.read(starts, [&](int k) { return first + which(k); });
                            });
    }
  }

  template <class Offset, int Batch, class Read>
  __device__ __forceinline__ void mark(const segment_offsets& offsets, std::int64_t first,
                                       std::int64_t last, std::int64_t base, int begin, int end,
                                       const fault_reporter& faults, Read read) {
    using bits = std::make_unsigned_t<Offset>;
    constexpr int batch = Batch;
    constexpr int per_warp = warp_lanes - 1;  // the last lane only reads where a segment ends
    const std::int64_t until = cuda::std::min<std::int64_t>(last, offsets.count - 1);
    const auto count =
        static_cast<int>(cuda::std::min<std::int64_t>(until + 1 - first, INT32_MAX / 2));
    const int step = static_cast<int>(blockDim.x) / warp_lanes * per_warp;
    bool all_valid = true;
#pragma unroll 1
    for (int of_warp = warp_in_block() * per_warp; of_warp < count; of_warp += batch * step) {
      Offset starts[batch];
      read(starts, [&](int k) { return min(of_warp + k * step + lane_in_warp(), count); });
#pragma unroll
      for (const Offset start : starts) {
        const Offset next = __shfl_down_sync(all_lanes, start, 1);
        all_valid &=
            (start <= next) & (static_cast<bits>(start) <= static_cast<bits>(offsets.limit));
        const bits place = static_cast<bits>(start) - static_cast<bits>(base);
        if (start != next && place - begin < static_cast<unsigned>(end - begin))
          atomicOr(&words_[static_cast<unsigned>(place) / 32], 1U << place % 32);
      }
    }
    if (__all_sync(all_lanes, all_valid) != 0) return;
#pragma unroll 1
    for (int own = lane_in_warp(); own < count; own += warp_lanes)
      offsets.checked_ends(first + own, faults);
  }

  /// The bits of `count` positions, from `place` on.
  __device__ unsigned from(unsigned place, int count) const {
    const unsigned bits =
        __funnelshift_r(words_[place / 32], words_[(place + count - 1) / 32], place);
    return bits & (~0U >> (32 - count));
  }

  /// The index of a thread's first position within the segment that reaches it from earlier
  /// threads. `own` has the thread's bits, and `open_start` is where the tile's first segment
  /// starts.
  __device__ __forceinline__ static std::int64_t index_at(int place, unsigned own,
                                                          std::int64_t open_start) {
    const int head =
        detail::before_thread(extreme_reducer<int, int, true>{},
                              own == 0 ? -1 : place + 31 - __clz(static_cast<int>(own)),
                              [](int /*total*/) { return -1; });
    return place - (head >= 0 ? head : open_start);
  }

 private:
  unsigned words_[MostThreads];
};

}  // namespace warpfit::detail
