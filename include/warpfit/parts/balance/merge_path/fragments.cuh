// How a thread of the route `merge_path` loads its fragment, which is N consecutive elements.
#pragma once

#include <warpfit/parts/read/bag.hpp>
#include <warpfit/parts/read/cells.hpp>
#include <warpfit/parts/read/tile_loader.cuh>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

/// The usual case of a bag: a whole warp's indices are aligned, in range, and have up to 32 bits.
/// If not, it returns false.
///
/// The table's loads leave L2 no requests to spare. So the warp reads indices and weights
/// coalesced, in groups of four, and only then shuffles the values into each thread's fragment.
template <class Bag, class Value, int N>
__device__ __forceinline__ bool load_by_warp(const Bag& reader, Value (&values)[N],
                                             std::int64_t first) {
  const auto bag = detail::parts_of(reader);
  const integer_array& indices = bag.indices.values;
  constexpr int groups = N / 4;
  const int lane = lane_in_warp();
  const std::int64_t warp_first = first - lane * N;
  if (indices.width > 4 || warp_first < 0 || warp_first + warp_lanes * N > indices.size)
    return false;
  const auto position = [&](int g) { return warp_first + 4 * (g * warp_lanes + lane); };

  unsigned rows[N];
  indices.with_unsigned(indices.data, [&](const auto* all) {
    if constexpr (sizeof *all <= 4) {
#pragma unroll
      for (int g = 0; g < groups; ++g) {
        const auto four = detail::load_once<4>(all + position(g));
#pragma unroll
        for (int k = 0; k < 4; ++k) rows[4 * g + k] = four.at[k];
      }
    }
  });
  unsigned largest = 0;
#pragma unroll
  for (const unsigned row : rows) largest = max(largest, row);
  if (!__all_sync(all_lanes, largest < bag.indices.bound)) return false;

  typename decltype(bag)::entry entries[N];
  typename decltype(bag)::factor factors[groups][4];
#pragma unroll
  for (int k = 0; k < N; ++k) entries[k] = bag.table.data()[rows[k]];
#pragma unroll
  for (int g = 0; g < groups; ++g) bag.factors.read_four(factors[g], position(g));
#pragma unroll
  for (int k = 0; k < N; ++k) {
    const Value own = bag.weigh(factors[k / 4][k % 4], entries[k]);
#pragma unroll
    for (int g = 0; g < groups; ++g) {
      const auto passed =
          static_cast<Value>(__shfl_sync(all_lanes, own, (lane * groups + g) % warp_lanes));
      if (lane * groups / warp_lanes == k / 4) values[4 * g + k % 4] = passed;
    }
  }
  return true;
}

/// The whole warp calls it. The fragment starts where the reader's first array has a pack of N, and
/// `is_aligned` says whether a view's other arrays do too.
template <int N, class Reader>
__device__ __forceinline__ auto load_fragment(const Reader& reader, bool is_aligned,
                                              masked_at where, const fault_reporter& faults) {
  if constexpr (is_cells<Reader>) {
    return detail::load<N>(reader, where, faults);
  } else {
    constexpr int n = N < Reader::pack_size ? N : Reader::pack_size;
    using value = std::decay_t<decltype(detail::load<n>(reader, where).at[0])>;
    const auto wanted = [&](int p) { return where.wanted >> p * n & ((1U << n) - 1); };
    fragment<value, N> values{};
    fragment<value, n> packs[N / n];
    if constexpr (is_bag<Reader>) {
      if constexpr (N >= 8 && std::is_arithmetic_v<value>) {
        values.present = where.wanted;
        if (__any_sync(all_lanes, where.wanted != 0) &&
            detail::load_by_warp(reader, values.at, where.first))
          return values;
        values.present = 0;
      }
      // One pack after another, since the indices of all would not fit the registers.
#pragma unroll
      for (int p = 0; p < N / n; ++p)
        packs[p] = detail::load<n>(reader, masked_at{where.first + p * n, wanted(p)}, faults);
    } else {
      detail::load_packs(packs, reader, is_aligned, where.first, n, wanted, faults);
    }
#pragma unroll
    for (int k = 0; k < N; ++k) detail::overwrite(values.at[k], packs[k / n].at[k % n]);
#pragma unroll
    for (int p = 0; p < N / n; ++p) values.present |= packs[p].present << p * n;
    return values;
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
