// How the work on segments is cut into equal tiles, whatever their lengths.
#pragma once

#include <warpfit/parts/balance/offsets.hpp>
#include <warpfit/runtime/dispatch/gpu_call.hpp>
#include <warpfit/sizing/warp.hpp>

namespace warpfit::detail {

/// A point in the work: the segments that have ended, and the next position to read.
struct segment_cut {
  std::int64_t segment;
  std::int64_t position;
};

/// The work is a path that steps over every position and every segment end, in order. A position
/// costs 1 and an end costs 2^-shift, so equal stretches of the path are equal work, whether they
/// hold part of one giant segment or thousands of empty ones. A stretch of cost c holds at most
/// c + 1 positions.
struct merge_path {
  segment_offsets offsets;
  int shift;
  std::int64_t tile_cost = 1;

  /// Enough tiles for offsets that cover the whole input. The path starts at the first offset, so
  /// if they cover less, the tiles at the end have nothing to do.
  std::int64_t tiles() const {
    const std::int64_t cost = offsets.limit + (offsets.count >> shift) + 1;
    return offsets.count == 0 ? 0 : cuda::ceil_div(cost, tile_cost);
  }

  /// The tile in which the segment before this one ends.
  WARPFIT_HOST_DEVICE std::int64_t first_tile_of(std::int64_t segment) const {
    if (segment == 0) return 0;
    const std::int64_t cost = offsets[segment] + ((segment - 1) >> shift) - offsets[0];
    return cost <= 0 ? 0 : (cost - 1) / tile_cost;
  }

  /// The tiles that the offsets do cover. Every later one starts at the end of the last segment.
  WARPFIT_HOST_DEVICE std::int64_t tiles_in_use() const {
    return (offsets.covered() + (offsets.count >> shift)) / tile_cost + 1;
  }

  /// Where a tile starts.
  WARPFIT_HOST_DEVICE segment_cut cut_of(std::int64_t tile) const {
    // Several probes at once shorten the chain of dependent loads.
    constexpr int probes = 3;
    return search<probes>(tile, [&](auto probe, auto is_past) {
      std::int64_t ends[probes];
      offsets.read(ends, [&](int k) { return probe(k) + 1; });
      int passed = probes;
      WARPFIT_UNROLL
      for (int k = probes - 1; k >= 0; --k) passed = is_past(k, ends[k]) ? k : passed;
      return passed;
    });
  }

#ifdef __CUDACC__
  static constexpr int searching_lanes = warp_lanes / 2;

  /// The same in fewer rounds, by half a warp. On bad offsets its cuts may differ from those, so a
  /// call uses only one of the two.
  __device__ __forceinline__ segment_cut cut_by_lanes(std::int64_t tile) const {
    const int own = lane_in_warp() % searching_lanes;
    const int first = lane_in_warp() - own;
    return search<searching_lanes - 1>(tile, [&](auto probe, auto is_past) {
      const bool stops = own == searching_lanes - 1 || is_past(own, offsets.raw(probe(own) + 1));
      return __ffs(static_cast<int>(__ballot_sync(0xffffU << first, stops) >> first)) - 1;
    });
  }

  /// The block's first warp writes where a tile starts and ends. The whole block calls it.
  __device__ __forceinline__ void find_both_cuts(std::int64_t tile, segment_cut* both) const {
    if (threadIdx.x >= warp_lanes) return;
    const segment_cut found = cut_by_lanes(tile + threadIdx.x / searching_lanes);
    if (threadIdx.x % searching_lanes == 0) both[threadIdx.x / searching_lanes] = found;
  }
#endif

  /// In each round, first_past(probe, is_past) gives the first k for which is_past(k, end) holds,
  /// where `end` is the end of segment probe(k); or `Probes`. Even on bad offsets the segment that
  /// is found never falls as the tile rises, so every offset belongs to exactly one tile and gets
  /// checked.
  WARPFIT_CALLS_EITHER_SIDE
  template <int Probes, class FirstPast>
  WARPFIT_HOST_DEVICE segment_cut search(std::int64_t tile, FirstPast first_past) const {
    std::int64_t ends[2];
    offsets.read(ends, [&](int k) { return k * offsets.count; });
    const std::int64_t cost = tile * tile_cost + within(ends[0], 0, offsets.limit);
    const std::int64_t last = within(ends[1], 0, offsets.limit);
    if (tile == 0) return {0, cost};
    if (cost >= last + (offsets.count >> shift)) return {offsets.count, last};

    std::int64_t low = 0;
    WARPFIT_KEEP_ROLLED
    for (std::int64_t high = offsets.count; low < high;) {
      const auto probe = [low, width = static_cast<std::uint64_t>(high - low)](int k) {
        return low + static_cast<std::int64_t>(width * (k + 1) / (Probes + 1));
      };
      const int passed = first_past(probe, [&](int k, std::int64_t end) {
        return within(end, 0, offsets.limit) + (probe(k) >> shift) > cost;
      });
      if (passed != Probes) high = probe(passed);
      if (passed != 0) low = probe(passed - 1) + 1;
    }
    offsets.read(ends, [&](int k) { return cuda::std::min(low + k, offsets.count); });
    return {low, within(cost - (low >> shift), within(ends[0], 0, offsets.limit),
                        within(ends[1], 0, offsets.limit))};
  }
};

/// Launches the kernel that finds each tile's cut, and sets `to_clear` to 0.
void find_cuts(gpu_call& gpu, const merge_path& path, segment_cut* cuts,
               span<std::uint64_t> to_clear = {});

#ifdef __CUDACC__
/// Asks for the values and the offsets between two cuts, up to `most` of each.
template <class Reader>
__device__ void prefetch_between(const Reader& reader, const segment_offsets& offsets,
                                 segment_cut from, segment_cut to, int most) {
  reader.prefetch(from.position, static_cast<int>(within(to.position - from.position, 0, most)));
  if (offsets.is_uniform()) return;
  offsets.array.prefetch(from.segment, static_cast<int>(cuda::std::min<std::int64_t>(
                                           to.segment - from.segment, most)));
}
#endif

}  // namespace warpfit::detail
