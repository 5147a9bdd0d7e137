// The inner loops of the route `teams` on elements: take_in_turn, for each kind of reader.
#pragma once

#include <warpfit/parts/balance/teams/row_loops.cuh>
#include <warpfit/parts/balance/view_adaptors.hpp>
#include <warpfit/parts/read/tile_loader.cuh>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

/// Entries of one segment that 2^ways_shift threads take in turn.
template <class Position>
struct shared_entries {
  Position segment;
  Position first;
  int count;
  Position index;  // of the first, in its segment
  int ways_shift;

  __device__ int ways() const { return 1 << ways_shift; }
  __device__ int way() const { return static_cast<int>(threadIdx.x) & (ways() - 1); }

  /// This thread's share of so many items.
  __device__ int own_of(int items) const { return (items - way() + ways() - 1) >> ways_shift; }
};

template <class Index, int Batch, class T, class Weighting, class R, class Position>
__device__ __forceinline__ void take_in_turn(const bag_source<T, Weighting, false>& reader,
                                             folded_row<R, 1, true>& folded,
                                             const shared_entries<Position>& all,
                                             const fault_reporter& faults) {
  const own_entries<Position> own{all.first + all.way(), all.ways(), all.own_of(all.count), 0,
                                  all.index + all.way()};
  detail::take_entries<Index, Batch>(reader, folded, own, faults);
}

/// A few threads that took single elements would ask for each cache line many times. So they take
/// every pack that has some of their elements, and leave out the others. Those packs must lie in
/// the input.
template <class T, class R, class Position>
__device__ __forceinline__ void take_covering_packs(const T* from, folded_row<R, 1, true>& folded,
                                                    const shared_entries<Position>& all) {
  constexpr int n = pack_items<T>;
  const int before = detail::misalignment<n>(from) / int{sizeof(T)};
  const int own = all.way() * n - before;
  const int packs =
      all.count == 0 ? 0 : static_cast<int>(static_cast<unsigned>(before + all.count + n - 1) / n);
  detail::for_each_pack<n, 4>(folded, from + own, all.ways() * n, all.own_of(packs),
                              [&](const pack<T, n>& values, int entry) {
#pragma unroll
                                for (int k = 0; k < n; ++k) {
                                  const auto index =
                                      static_cast<unsigned>(own + entry * all.ways() * n + k);
                                  if (index < static_cast<unsigned>(all.count))
                                    folded.take(0, values.at[k], all.index + index);
                                }
                              });
}

/// Enough threads take whole packs, and the few elements around them one each.
template <class Index, int Batch, class T, class R, class Position>
__device__ __forceinline__ void take_in_turn(const element_source<T>& reader,
                                             folded_row<R, 1, true>& folded,
                                             const shared_entries<Position>& all,
                                             const fault_reporter& /*faults*/) {
  constexpr int n = pack_items<T>;
  const int way = all.way();
  const T* from = reader.data() + all.first + all.segment * reader.padding();
  const auto take_packs = [&](auto items, int first, int count) {
    constexpr int size = decltype(items)::value;
    const int own = first + way * size;
    detail::for_each_pack<size, size == 1 ? Batch : 4>(
        folded, from + own, all.ways() * size, all.own_of(count),
        [&](const pack<T, size>& values, int entry) {
#pragma unroll
          for (int k = 0; k < size; ++k)
            folded.take(0, values.at[k], all.index + own + entry * all.ways() * size + k);
        });
  };
  if constexpr (n > 1 && Batch == 4) {
    const bool is_inside = reader.padding() == 0 && all.first >= n &&
                           all.first + all.count + n <= static_cast<Position>(reader.size());
    if (all.ways() < warp_lanes && is_inside) return detail::take_covering_packs(from, folded, all);
  }
  if constexpr (n > 1 && Batch >= 4) {
    if (all.ways() >= n && all.count > Batch * all.ways()) {
      const int head = detail::items_to_alignment<n>(from);
      const int packs = static_cast<unsigned>(all.count - head) / n;
      const int last = head + packs * n + way;
      const T before = from[min(way, head)];
      const T after = from[min(last, all.count - 1)];
      if (uses_index<R> && way < head) folded.take(0, before, all.index + way);
      take_packs(constant<n>{}, head, packs);
      if (!uses_index<R> && way < head) folded.take(0, before, 0);
      if (last < all.count) folded.take(0, after, all.index + last);
      return;
    }
  }
  take_packs(constant<1>{}, 0, all.count);
}

/// A view is read in the packs that cover the entries, which start `before` ahead of the first.
/// load_packs(size, own, distance, wanted, take) reads a batch of them, `distance` apart from entry
/// `own` on, and calls take(p, k, value) for each bit k of wanted(p).
template <int N, int Batch, class R, class Position, class LoadPacks>
__device__ __forceinline__ void take_view_packs(folded_row<R, 1, true>& folded,
                                                const shared_entries<Position>& all, int before,
                                                LoadPacks load_packs) {
  const int distance = all.ways() * N;
  const int packs =
      all.own_of(static_cast<int>(static_cast<unsigned>(before + all.count + N - 1) / N));
  folded.template in_batches<Batch>(packs, [&](auto size, int left) {
    const int own = all.way() * N - before + (packs - left) * distance;
    load_packs(
        size, own, distance,
        [&](int p) { return bits_between<N>(-own - p * distance, all.count - own - p * distance); },
        [&](int p, int k, const auto& value) {
          folded.take(0, value, all.index + own + p * distance + k);
        });
  });
}

template <class Index, int Batch, class Reader, class R, class Position>
__device__ __forceinline__ void take_in_turn(const viewed_elements<Reader>& reader,
                                             folded_row<R, 1, true>& folded,
                                             const shared_entries<Position>& all,
                                             const fault_reporter& faults) {
  constexpr int n = Reader::pack_size;
  if (all.count <= 0) return;
  const auto first = static_cast<std::int64_t>(all.first);
  constexpr int batch = n * Reader::item_bytes <= widest_access ? 4 : 2;
  detail::take_view_packs<n, batch>(
      folded, all, static_cast<int>((all.first + reader.template phase<n>()) % n),
      [&](auto size, int own, int distance, auto wanted, auto take) {
        decltype(detail::load<n>(reader, aligned_at{0})) values[decltype(size)::value];
        detail::load_packs(values, reader, reader.are_aligned, first + own, distance, wanted,
                           faults);
#pragma unroll
        for (int k = 0; k < decltype(size)::value * n; ++k) {
          if (has_bit(values[k / n].present, k % n)) take(k / n, k % n, values[k / n].at[k % n]);
        }
      });
}

/// A segment is a row, whose place in each table is looked up once.
template <class Index, int Batch, class Cells, class R, class Position>
__device__ __forceinline__ void take_in_turn(const row_cells<Cells>& reader,
                                             folded_row<R, 1, true>& folded,
                                             const shared_entries<Position>& all,
                                             const fault_reporter& faults) {
  if (all.count <= 0) return;
  const auto rows = reader.rows_at(static_cast<std::int64_t>(all.segment), faults);
  const auto take_packs = [&](auto items) {
    constexpr int n = decltype(items)::value;
    detail::take_view_packs<n, n == 1 ? 4 : 2>(
        folded, all, static_cast<int>(all.index % n),
        [&](auto size, int own, int distance, auto wanted, auto take) {
          typename Cells::template packs<n> loaded[decltype(size)::value] = {};
#pragma unroll
          for (int p = 0; p < decltype(size)::value; ++p) {
            if (wanted(p) != 0)
              loaded[p] = reader.template packs_at<n>(
                  rows, static_cast<std::int64_t>(all.index) + own + p * distance);
          }
#pragma unroll
          for (int k = 0; k < decltype(size)::value * n; ++k) {
            if (has_bit(wanted(k / n), k % n))
              take(k / n, k % n, reader.template apply<n>(loaded[k / n]).at[k % n]);
          }
        });
  };
  reader.are_packs ? take_packs(constant<Cells::pack_size>{}) : take_packs(constant<1>{});
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
