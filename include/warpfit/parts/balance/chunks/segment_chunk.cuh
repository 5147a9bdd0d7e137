// How a block finds the segment that holds a place, and the place's rank in that segment.
#pragma once

#include <warpfit/parts/balance/chunks/plan.hpp>

namespace warpfit::detail {

/// The stretch of one chunk that a block visits: all of it, or some of its pieces. Sizes count
/// places.
struct chunk_job {
  static constexpr int far = 1 << 29;

  std::int64_t position;  // at which the chunk starts
  std::int64_t start;     // the same as a place
  std::int64_t total;     // of the chunk
  std::int64_t offset;    // of the stretch in the chunk
  std::int64_t piece;     // the chunk's first, if it is heavy
  int piece_size;
  int size;
  int segments;  // that are not empty
  int strip;

  __device__ std::int64_t first() const { return start + offset; }

  /// Converts a place in the chunk to an offset from the stretch's first place. Far places are
  /// clamped, so that the result fits an int.
  __device__ int relative(std::int64_t place) const {
    return static_cast<int>(within(cuda::std::min<std::int64_t>(place, total) - offset, -far, far));
  }
};

/// A chunk's segments in shared memory. Empty ones are left out, so the place after a given one
/// lies in the same segment or in the next. A place minus its segment's start is its rank in the
/// segment. A `Note` is whatever the operation keeps for each segment.
template <class Note, int Each>
struct segment_chunk {
  static constexpr int largest_chunk = chunk_threads * Each;

  alignas(widest_access) int starts[largest_chunk + 1];  // relative; past the last, the largest int
  array_of<Note, largest_chunk> notes;

  /// The whole block calls it, and a barrier must follow.
  __device__ void clear() {
    pack<int, Each> past;
#pragma unroll
    for (int& start : past.at) start = INT32_MAX;
    detail::store_aligned(starts + own_thread() * Each, past);
    if (threadIdx.x == 0) starts[largest_chunk] = INT32_MAX;
  }

  /// The segment that holds a place, by binary search. The search counts in bytes, so that each
  /// step is only a load, a comparison and an addition.
  __device__ __forceinline__ int find(int place, int segments) const {
    unsigned bytes = 0;
    const auto step_down = [&](int from, int to) {
#pragma unroll
      for (int step = from; step >= to; step /= 2) {
        const int start =
            *reinterpret_cast<const int*>(reinterpret_cast<const char*>(starts + step) + bytes);
        if (start <= place) bytes += step * sizeof(int);
      }
    };
    if (segments > 16) {
      if (segments > 128) step_down(largest_chunk / 2, 128);
      step_down(64, 16);
    }
    step_down(8, 1);
    return static_cast<int>(bytes / sizeof(int));
  }
};

/// The number of elements between the start of a cache line and `element`. A block that begins its
/// stores that far back keeps them aligned, and leaves no sector half written.
template <class T>
__device__ int items_into_line(const T* element) {
  return static_cast<int>(reinterpret_cast<std::uintptr_t>(element) % 128 / sizeof(T));
}

}  // namespace warpfit::detail
