// The inner loops of the route `teams`: one thread's entries, from each kind of reader.
//
// take_entries<Index, Batch>(reader, folded, entries, faults) takes the thread's columns of the
// entries, `Batch` at a time. Whatever else is live around such a loop takes registers from the
// loads in flight. So each type of index has a kernel of its own, and rare work waits until the
// loop ends.
#pragma once

#include <warpfit/parts/balance/teams/finding.cuh>
#include <warpfit/parts/read/gathered.hpp>
#include <warpfit/parts/reducers/bind_reducer.hpp>

namespace warpfit::detail {

template <int Value>
using constant = std::integral_constant<int, Value>;

/// `count` entries that lie `step` apart.
template <class Position>
struct own_entries {
  Position first;
  int step;
  int count;
  Position column;
  Position index;  // of the first, in its segment

  /// Of entry k of the batch that starts with `left` to go.
  __device__ int distance_to(int left, int k) const { return (count - left + k) * step; }
};

/// A thread's states for N columns. Unless it `MayBeLong`, it takes a few thousand entries at most.
template <class R, int N, bool MayBeLong>
struct folded_row {
  using states = bundle<state_t<R>, N>;

  const R& reducer;
  states& parked;  // the thread's own, in shared memory
  states held = identities();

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

  /// Calls take(size, left) for each batch of `count` entries, with `left` to go. `size` is a
  /// constant: `Batch`, and one less for a last batch that is not full. A long fold parks its
  /// states now and then, so that a floating sum does not stall.
  template <int Batch, class Take>
  __device__ __forceinline__ void in_batches(int count, Take take) {
    constexpr int between_parks = 512;
    const bool parks = MayBeLong && count > between_parks;
    if (parks) parked = identities();
#pragma unroll 1
    for (;;) {
      const int until = parks ? max(count - between_parks, 0) + Batch : Batch;
#pragma unroll 1
      for (; count >= until; count -= Batch) take(constant<Batch>{}, count);
      if (!parks) break;
      asm volatile("" ::: "memory");
      const states later = held;
      held = parked;
      append(later);
      if (count < Batch) break;
      parked = held;
      held = identities();
    }
    if (count > 0) take(constant<Batch - 1>{}, count);
  }
};

/// Whether a batch of this size has an entry k.
template <int Batch, int Size>
__device__ bool is_in_batch(constant<Size> /*size*/, int k, int left) {
  return Size == Batch || k == 0 || k < left;
}

/// Calls take(pack, k) for `count` packs of N values, `distance` elements apart.
template <int N, int Batch, class Folded, class T, class Take>
__device__ __forceinline__ void for_each_pack(Folded& folded, const T* from, std::int64_t distance,
                                              int count, Take take) {
  folded.template in_batches<Batch>(count, [&](auto size, int left) {
    constexpr int most = decltype(size)::value;
    pack<T, N> loaded[most] = {};
#pragma unroll
    for (int b = 0; b < most; ++b, from = detail::pinned(from + distance)) {
      if (detail::is_in_batch<Batch>(size, b, left)) loaded[b] = detail::load_aligned<N>(from);
    }
#pragma unroll
    for (int b = 0; b < most; ++b) {
      if (detail::is_in_batch<Batch>(size, b, left)) take(loaded[b], count - left + b);
    }
  });
}

template <class Index, int Batch, class T, class R, int N, bool Long, class Position>
__device__ __forceinline__ void take_entries(const row_source<T>& reader,
                                             folded_row<R, N, Long>& folded,
                                             const own_entries<Position>& own,
                                             const fault_reporter& /*faults*/) {
  const strided<const T>& rows = reader.rows;
  const T* from =
      rows.data + own.first * rows.row_stride + own.column * (N == 1 ? rows.column_stride : 1);
  detail::for_each_pack<N, Batch>(folded, from, own.step * rows.row_stride, own.count,
                                  [&](const pack<T, N>& row, int entry) {
#pragma unroll
                                    for (int k = 0; k < N; ++k)
                                      folded.take(k, row.at[k], own.index + entry * own.step);
                                  });
}

/// Any indices, into any table.
template <int Batch, class Reader, class Folded, class Position>
__device__ __forceinline__ void take_by_any_index(const Reader& reader, Folded& folded,
                                                  const own_entries<Position>& own,
                                                  const fault_reporter& faults) {
  const std::int64_t head = reader.weighting.head_of(own.column);
  folded.template in_batches<Batch>(own.count, [&](auto size, int left) {
    constexpr int most = decltype(size)::value;
    const auto first = static_cast<std::int64_t>(own.first + own.distance_to(left, 0));
    const auto values =
        reader.template load_column<most>(first, own.step, left, own.column, head, faults);
#pragma unroll
    for (int b = 0; b < most; ++b) {
      if (has_bit(values.present, b))
        folded.take(0, values.at[b], own.index + own.distance_to(left, b));
    }
  });
}

/// The lean way to a table's rows. It clamps every index, and only remembers whether one needed
/// that.
template <class T, class Weighting, bool Rows, int N>
class table_reader {
 public:
  __device__ table_reader(const bag_source<T, Weighting, Rows>& reader, unsigned column)
      : source_{reader},
        row_packs_{Rows ? static_cast<unsigned>(reader.table.row_stride) / N : 1},
        own_pack_{N == 1 ? column * static_cast<unsigned>(reader.table.column_stride)
                         : column / N} {}

  /// Starts the load of an entry, if it exists; else its index must be 0. True if it is to be
  /// taken.
  __device__ __forceinline__ bool start(pack<T, N>& loaded, int index, bool exists) {
    const int row = max(min(index, source_.last_row), 0);
    highest_ = max(highest_, static_cast<unsigned>(index));
    if (exists)
      loaded = detail::load_aligned<N>(source_.table.data +
                                       std::size_t{row * row_packs_ + own_pack_} * N);
    if constexpr (std::is_same_v<Weighting, plain_lookup<T>>) return exists;
    return exists & (static_cast<unsigned>(index) <= source_.highest_taken);
  }

  /// Reports the first bad index, `step` apart from `first` on, if there was any.
  template <class Index>
  __device__ __forceinline__ void finish(unsigned first, int step,
                                         const fault_reporter& faults) const {
    if (highest_ > source_.last_row && source_.indices.mode == bounds_mode::report)
      source_.indices.template report_first_from<Index>(first, step, faults);
  }

 private:
  const bag_source<T, Weighting, Rows>& source_;
  // The table is counted in packs, so that a row's address is one multiplication.
  unsigned row_packs_;
  unsigned own_pack_;
  unsigned highest_ = 0;
};

template <class Index, int Batch, class T, class Weighting, bool Rows, class R, int N, bool Long>
__device__ __forceinline__ void take_by_index(const bag_source<T, Weighting, Rows>& reader,
                                              folded_row<R, N, Long>& folded,
                                              const own_entries<unsigned>& own,
                                              const fault_reporter& faults) {
  // A long batch of elements uses up its cache lines at once. A short one comes back to them.
  constexpr bool reads_once = !Rows && Batch > 4;
  table_reader<T, Weighting, Rows, N> table{reader, own.column};
  const Index* indices = detail::pinned(reader.indices.values.template as<Index>() + own.first);
  auto weights = reader.weighting.cursor_at(own.first, own.column);

  folded.template in_batches<Batch>(own.count, [&](auto size, int left) {
    constexpr int most = decltype(size)::value;
    const auto exists = [&](int b) { return detail::is_in_batch<Batch>(size, b, left); };
    Index raw[most] = {};
#pragma unroll
    for (int b = 0; b < most; ++b, indices += Rows ? 1 : own.step) {
      if (exists(b)) raw[b] = reads_once ? __ldcs(indices) : __ldg(indices);
    }
    typename Weighting::factor factors[most];
    if constexpr (!Rows)
      reader.weighting.template read<reads_once>(factors, weights, own.step, exists);
    bool is_wanted[most];
    pack<T, N> loaded[most] = {};
#pragma unroll
    for (int b = 0; b < most; ++b)
      is_wanted[b] = table.start(loaded[b], saturated(raw[b]), exists(b));
    if constexpr (Rows) reader.weighting.template read<false>(factors, weights, 1, exists);
#pragma unroll
    for (int b = 0; b < most; ++b) {
      if (!is_wanted[b]) continue;
#pragma unroll
      for (int k = 0; k < N; ++k) {
        folded.take(k, Weighting::apply(factors[b], loaded[b].at[k]),
                    own.index + own.distance_to(left, b));
      }
    }
  });
  table.template finish<Index>(own.first, own.step, faults);
}

template <class Index, int Batch, class T, class Weighting, bool Rows, class Folded, class Position>
__device__ __forceinline__ void take_entries(const bag_source<T, Weighting, Rows>& reader,
                                             Folded& folded, const own_entries<Position>& own,
                                             const fault_reporter& faults) {
  if constexpr (std::is_void_v<Index>) {
    detail::take_by_any_index<4>(reader, folded, own, faults);
  } else {
    detail::take_by_index<Index, Batch>(reader, folded, own, faults);
  }
}

/// Brings into L1 the offsets of a block's segments from `first` on, N for each thread, and what
/// they point at. An owner that takes turns then waits once, and not in every turn.
template <int N, class Call, class Position>
__device__ __forceinline__ void touch_segments(const Call& call, Position first, int count) {
  const Position last = min(first + count, static_cast<Position>(call.offsets.count)) - 1;
  Position starts[N];
  detail::read_offsets(call.offsets, starts,
                       [&](int k) { return min(first + threadIdx.x + k * blockDim.x, last); });
#pragma unroll
  for (const Position start : starts) {
    if (start < static_cast<Position>(call.offsets.limit)) call.reader.touch(start);
  }
}

/// Each kernel has a lean form for each `Index` of 32 and 64 bits, and one for everything else,
/// whose `Index` is void. A reader without indices has only the first of the lean ones.
template <class Index>
using position_for = std::conditional_t<std::is_void_v<Index>, std::uint64_t, unsigned>;

template <class Call>
bool has_lean_form(const Call& call, [[maybe_unused]] int columns_each) {
  if constexpr (has_indices<decltype(call.reader)>) {
    if (!call.reader.is_lean(columns_each)) return false;
  }
  return counts_in_32_bits(call.offsets) && call.sink.out.columns <= INT32_MAX;
}

/// Calls launch(type_is<Index>{}) for the lean form that reads the reader.
template <class Reader, class Launch>
void with_lean_index([[maybe_unused]] const Reader& reader, Launch launch) {
  if constexpr (has_indices<Reader>) {
    if (reader.indices.values.width == 8) return launch(type_is<std::int64_t>{});
  }
  launch(type_is<std::int32_t>{});
}

}  // namespace warpfit::detail
