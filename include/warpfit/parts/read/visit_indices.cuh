// A block's pass over a tile of indices, in any order.
#pragma once

#include <cuda/std/bit>

#include <warpfit/parts/read/checked_indices.hpp>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

inline constexpr int counted_items = 8;  // of each thread, in one tile

/// Narrow indices are bound by instructions, so a thread takes
/// 16 bytes at a time, and loads its next ones meanwhile.
template <class Narrow, class Visit>
__device__ __forceinline__ void visit_narrow_as(const checked_indices& indices, std::int64_t first,
                                                int size, const fault_reporter& faults,
                                                Visit visit) {
  constexpr int n = pack_items<Narrow>;
  const Narrow* from = indices.values.as<Narrow>() + first;
  const int head = min((n - detail::misalignment<n>(from) / int{sizeof(Narrow)}) % n, size);
  const int end = head + (size - head) / n * n;
  const auto limit = static_cast<unsigned>(
      cuda::std::min<std::int64_t>(indices.limit, indices.values.largest() + 1));
  const int step = static_cast<int>(blockDim.x) * n;
  int at = head + own_thread() * n;
  const bool skips = indices.mode == bounds_mode::skip;
  bool are_valid = true;
  pack<unsigned, 4> next{};
  const auto fetch = [&](int place) {
    if (place < end) next = detail::load_once<4>(reinterpret_cast<const unsigned*>(from + place));
  };
#pragma unroll 1
  for (fetch(at); at < end; at += step) {
    const auto held = cuda::std::bit_cast<pack<Narrow, n>>(next);
    fetch(at + step);
#pragma unroll
    for (const unsigned row : held.at) {
      if (row < limit) visit(row);
      if (row >= limit && skips) visit(absent);
      are_valid &= row < limit;
    }
  }

  // What is left: the few around the packs, and those out of range.
  const int around = own_thread() < head ? own_thread() : own_thread() - head + end;
  if (around < size) visit(indices.at(first + around, faults));
  if (are_valid || skips) return;
#pragma unroll 1
  for (at = head + own_thread() * n; at < end; at += step) {
#pragma unroll 1
    for (int k = at; k < at + n; ++k) {
      if (from[k] >= limit) visit(indices.at(first + k, faults));
    }
  }
}

/// Like visit_indices, but faster for those of one or two bytes, and for any number of them.
template <class Visit>
__device__ __forceinline__ void visit_narrow(const checked_indices& indices, std::int64_t first,
                                             int size, const fault_reporter& faults, Visit visit) {
  indices.values.width == 1
      ? detail::visit_narrow_as<std::uint8_t>(indices, first, size, faults, visit)
      : detail::visit_narrow_as<std::uint16_t>(indices, first, size, faults, visit);
}

/// The whole block calls it. It calls visit(row) for the `size` indices from `first` on, which are
/// at most a tile. The row may be `absent`.
template <class Indices, class Visit>
__device__ __forceinline__ void visit_indices(const Indices& indices, std::int64_t first, int size,
                                              const fault_reporter& faults, Visit visit) {
  const auto threads = static_cast<int>(blockDim.x);
  if constexpr (std::is_same_v<Indices, checked_indices>) {
    pack<std::int32_t, 4> rows[counted_items / 4];
    // A warp stays together, since the ways share out its indices differently.
    const std::int64_t of_warp = first + warp_in_block() * warp_lanes * counted_items;
    if (size == threads * counted_items && indices.values.is_usual(first) &&
        __all_sync(all_lanes,
                   indices.read_usual(rows, of_warp + 4 * lane_in_warp(), 4 * warp_lanes))) {
#pragma unroll
      for (int k = 0; k < counted_items; ++k) visit(rows[k / 4].at[k % 4]);
      return;
    }
  }
  constexpr int batch = std::is_same_v<Indices, checked_indices> ? 4 : counted_items;
#pragma unroll 1
  for (int done = 0; done < counted_items; done += batch) {
    const spaced_at<std::int64_t> where{
        first, (warp_in_block() * counted_items + done) * warp_lanes + lane_in_warp(), warp_lanes,
        size};
    const auto rows = detail::load<batch>(indices, where, faults);
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      if (where.has(k)) visit(rows.at[k]);
    }
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
