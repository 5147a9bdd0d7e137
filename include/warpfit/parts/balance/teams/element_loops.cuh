// The inner loops of the route `teams` on elements, one for each kind of reader.
#pragma once

#include <warpfit/parts/balance/teams/bag_loop.cuh>
#include <warpfit/parts/read/tile_loader.cuh>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

/// Entries of one segment that 2^ways_shift threads take in turn.
template <class Position>
struct shared_entries {
  Position segment;
  Position first;
  int count;
  Position index;  // of the first, counted from the start of its segment
  int ways_shift;

  __device__ int ways() const { return 1 << ways_shift; }
  __device__ int way() const { return static_cast<int>(threadIdx.x) & (ways() - 1); }

  /// This thread's share of so many items.
  __device__ int own_of(int items) const { return (items - way() + ways() - 1) >> ways_shift; }
};

/// For a few threads, which would ask for each cache line many times if they loaded single
/// elements. They load every aligned pack that overlaps their entries, and ignore what lies
/// outside. Those packs must lie within the input.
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

/// Elements in memory. Many threads load the aligned packs within their entries, and the few
/// elements before and after those one each.
template <int Batch, class T, class R, class Position>
__device__ __forceinline__ void take_stored(const padded_reader<T>& reader,
                                            folded_row<R, 1, true>& folded,
                                            const shared_entries<Position>& all) {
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

template <class Reader, class R, class Position>
__device__ __forceinline__ void take_viewed(const Reader& reader, bool is_aligned,
                                            folded_row<R, 1, true>& folded,
                                            const shared_entries<Position>& all,
                                            const fault_reporter& faults) {
  constexpr int n = Reader::pack_size;
  if (all.count <= 0) return;
  constexpr int batch = n * Reader::item_bytes <= widest_access ? 4 : 2;
  detail::take_view_packs<n, batch>(
      folded, all, static_cast<int>((all.first + reader.template phase<n>()) & (n - 1)),
      [&](auto size, int own, int distance, auto wanted, auto take) {
        decltype(detail::load<n>(reader, aligned_at{0})) values[decltype(size)::value];
        detail::load_packs(values, reader, is_aligned, static_cast<std::int64_t>(all.first) + own,
                           distance, wanted, faults);
#pragma unroll
        for (int k = 0; k < decltype(size)::value * n; ++k) {
          if (has_bit(values[k / n].present, k % n)) take(k / n, k % n, values[k / n].at[k % n]);
        }
      });
}

/// The segment is a row of a matrix, which is looked up once.
template <class Matrix, class R, class Position>
__device__ __forceinline__ void take_row(const cells_reader<Matrix>& cells,
                                         folded_row<R, 1, true>& folded,
                                         const shared_entries<Position>& all,
                                         const fault_reporter& faults) {
  if (all.count <= 0) return;
  const Matrix& matrix = cells.matrix;
  const auto row =
      matrix.template find<1>(aligned_at{static_cast<std::int64_t>(all.segment)}, faults).at[0];
  const auto take_packs = [&](auto items) {
    constexpr int n = decltype(items)::value;
    detail::take_view_packs<n, n == 1 ? 4 : 2>(
        folded, all, static_cast<int>(all.index & (n - 1)),
        [&](auto size, int own, int distance, auto wanted, auto take) {
          decltype(matrix.template start_pack<n>(row, 0)) started[decltype(size)::value] = {};
#pragma unroll
          for (int p = 0; p < decltype(size)::value; ++p) {
            if (wanted(p) != 0)
              started[p] = matrix.template start_pack<n>(
                  row, static_cast<std::int64_t>(all.index) + own + p * distance);
          }
#pragma unroll
          for (int p = 0; p < decltype(size)::value; ++p) {
            const auto values = matrix.template finish_pack<n>(started[p]);
#pragma unroll
            for (int k = 0; k < n; ++k) {
              if (has_bit(wanted(p), k)) take(p, k, values.at[k]);
            }
          }
        });
  };
  cells.has_packs ? take_packs(constant<cells_reader<Matrix>::pack_size>{})
                  : take_packs(constant<1>{});
}

/// Folds this thread's share of the entries. In bags and on single elements in memory, it has
/// `Batch` loads in flight. The loops over packs choose their own batch.
template <class Index, int Batch, class Reader, class R, class Sink, class Position>
__device__ __forceinline__ void take_share(const segments_call<Reader, R, Sink>& call,
                                           folded_row<R, 1, true>& folded,
                                           const shared_entries<Position>& all,
                                           [[maybe_unused]] const fault_reporter& faults) {
  if constexpr (is_bag<Reader> || is_loop<Reader>) {
    const own_entries<Position> own{all.first + all.way(), all.ways(), all.own_of(all.count), 0,
                                    all.index + all.way(), all.segment};
    detail::take_entries<Index, Batch>(call.reader, folded, own, faults);
  } else if constexpr (is_padded<Reader>) {
    detail::take_stored<Batch>(call.reader, folded, all);
  } else if constexpr (is_cells<Reader>) {
    detail::take_row(call.reader, folded, all, faults);
  } else {
    detail::take_viewed(call.reader, call.is_aligned, folded, all, faults);
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
