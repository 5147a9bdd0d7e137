// How a thread of the route `teams` folds its entries in batches, which all of the inner loops
// share, and the inner loops on rows in memory and on a functor. That of bags is in bag_loop.cuh.
//
// A loop's speed is the number of loads that a thread has in flight, and whatever else is live
// around it takes registers from those. So it counts in 32 bits, and rare work waits until it ends.
#pragma once

#include <warpfit/parts/balance/segments_call.hpp>
#include <warpfit/parts/balance/teams/owners.cuh>

namespace warpfit::detail {

template <int Value>
using constant = std::integral_constant<int, Value>;

/// A batch has `Most` entries if it `IsFull`, and otherwise from 1 to that many.
template <int Most, bool IsFull>
struct batch_size : constant<Most> {
  /// Whether it has an entry k, if it starts with `left` entries to go.
  __device__ static bool has(int k, int left) { return IsFull || k == 0 || k < left; }
};

/// The entries that one thread takes: `count` of them, `step` apart, from position `first` on.
template <class Position>
struct own_entries {
  Position first;
  int step;
  int count;
  Position column;
  Position index;        // of the first entry, counted from the start of its segment
  Position segment = 0;  // only if the reader needs_segment

  /// How far from the first lies entry k of the batch that starts with `left` entries to go.
  __device__ int distance_to(int left, int k) const { return (count - left + k) * step; }
};

template <class Reader>
inline constexpr bool needs_segment = is_loop<Reader> || has_scores<Reader>;

/// A thread's states for N columns. Unless it `MayBeLong`, it is given a few thousand entries at
/// most, and never parks; see in_batches.
template <class R, int N, bool MayBeLong>
struct folded_row {
  using states = bundle<state_t<R>, N>;

  const R& reducer;
  states& parked;  // the thread's own, in shared memory
  states held = identities();
  bool expects_singles = false;  // only unless it `MayBeLong`

  __device__ states identities() const {
    states all;
#pragma unroll
    for (int k = 0; k < N; ++k) all.at[k] = reducer.identity();
    return all;
  }

  template <class Value>
  __device__ void take(int column, const Value& value, std::int64_t index) {
    held.at[column] = reducer.take(held.at[column], value, index);
  }

  __device__ void append(const states& later) {
#pragma unroll
    for (int k = 0; k < N; ++k) held.at[k] = reducer.merge(held.at[k], later.at[k]);
  }

  /// Cuts `count` entries into batches, and calls take(size, left) for each, where `left` entries
  /// are still to go. `size` is a batch_size. Where segments mostly have one entry, batches have
  /// two at most, which spares the tests of the others.
  ///
  /// A float that has grown large rounds small terms away. So a long fold moves its states into
  /// `parked` now and then, and starts again from nothing.
  template <int Batch, class Take>
  __device__ __forceinline__ void in_batches(int count, Take take) {
    if constexpr (!MayBeLong && Batch > 2) {
      if (expects_singles) return in_batches<2>(count, take);
    }
    constexpr int between_parks = 512;
    const bool parks = MayBeLong && count > between_parks;
    if (parks) parked = identities();
#pragma unroll 1
    for (;;) {
      const int until = parks ? max(count - between_parks, 0) + Batch : Batch;
#pragma unroll 1
      for (; count >= until; count -= Batch) take(batch_size<Batch, true>{}, count);
      if (!parks) break;
      asm volatile("" ::: "memory");
      const states later = held;
      held = parked;
      append(later);
      if (count < Batch) break;
      parked = held;
      held = identities();
    }
    if constexpr (Batch > 1) {
      if (count > 0) take(batch_size<Batch - 1, false>{}, count);
    }
  }
};

/// Calls take(pack, k) for `count` packs of N values, `distance` elements apart.
template <int N, int Batch, class Folded, class T, class Take>
__device__ __forceinline__ void for_each_pack(Folded& folded, const T* from, std::int64_t distance,
                                              int count, Take take) {
  folded.template in_batches<Batch>(count, [&](auto size, int left) {
    constexpr int most = decltype(size)::value;
    pack<T, N> loaded[most] = {};
#pragma unroll
    for (int b = 0; b < most; ++b, from = detail::pinned(from + distance)) {
      if (size.has(b, left)) loaded[b] = detail::load_aligned<N>(from);
    }
#pragma unroll
    for (int b = 0; b < most; ++b) {
      if (size.has(b, left)) take(loaded[b], count - left + b);
    }
  });
}

/// Folds a thread's entries of a matrix in memory, `Batch` at a time.
template <class Index, int Batch, class T, class R, int N, bool Long, class Position>
__device__ __forceinline__ void take_entries(const memory_reader<T, true>& matrix,
                                             folded_row<R, N, Long>& folded,
                                             const own_entries<Position>& own,
                                             const fault_reporter& /*faults*/) {
  const T* from = matrix.template in_row<N>(matrix.row_at(own.first), own.column);
  detail::for_each_pack<N, Batch>(folded, from, own.step * matrix.values.row_stride, own.count,
                                  [&](const pack<T, N>& row, int entry) {
#pragma unroll
                                    for (int k = 0; k < N; ++k)
                                      folded.take(k, row.at[k], own.index + entry * own.step);
                                  });
}

/// Folds a thread's calls of a functor. Those of a batch have their loads in flight together.
template <class Index, int Batch, class F, class T, bool IsMatrix, class R, bool Long,
          class Position>
__device__ __forceinline__ void take_entries(const loop_reader<F, T, IsMatrix>& loop,
                                             folded_row<R, 1, Long>& folded,
                                             const own_entries<Position>& own,
                                             const fault_reporter& /*faults*/) {
  if (own.count <= 0) return;
  const segment_origin origin = loop.origin_of(own.segment);
  std::int64_t position = own.first + origin.shift;
  folded.template in_batches<Batch>(own.count, [&](auto size, int left) {
    constexpr int most = decltype(size)::value;
    loose_items<T, most> values{};
#pragma unroll
    for (int b = 0; b < most; ++b) {
      if (size.has(b, left))
        detail::overwrite<T>(values.at[b], loop.f(origin.number, position + b * own.step));
    }
    position += most * own.step;
#pragma unroll
    for (int b = 0; b < most; ++b) {
      if (size.has(b, left)) folded.take(0, values.at[b], own.index + own.distance_to(left, b));
    }
  });
}

}  // namespace warpfit::detail
