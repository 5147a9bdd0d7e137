// How the work on segments is cut into equal tiles, whatever their lengths.
#pragma once

#include <warpfit/parts/balance/offsets.hpp>
#include <warpfit/runtime/dispatch/gpu_call.hpp>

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

  /// Where a tile starts.
  WARPFIT_HOST_DEVICE segment_cut cut_of(std::int64_t tile) const {
    if (tile == 0) return {0, offsets[0]};
    std::int64_t ends[2];
    offsets.read(ends, [&](int k) { return k * offsets.count; });
    const std::int64_t cost = tile * tile_cost + within(ends[0], 0, offsets.limit);
    const std::int64_t end = within(ends[1], 0, offsets.limit);
    if (cost >= end + (offsets.count >> shift)) return {offsets.count, end};
    return cut_at(cost, 0, offsets.count);
  }

  /// The cut at a cost, known to lie between two segments. Even on bad offsets its segment never
  /// falls as the cost rises, so every offset belongs to exactly one stretch and gets checked.
  WARPFIT_HOST_DEVICE segment_cut cut_at(std::int64_t cost, std::int64_t low,
                                         std::int64_t high) const {
    while (low < high) {
      // Several probes at once shorten the chain of dependent loads.
      constexpr int probes = 3;
      const std::int64_t width = high - low;
      const auto probe = [&](int k) { return low + width * (k + 1) / (probes + 1); };
      std::int64_t ends[probes];
      offsets.read(ends, [&](int k) { return probe(k) + 1; });
      int passed = probes;
      WARPFIT_UNROLL
      for (int k = probes - 1; k >= 0; --k) {
        if (within(ends[k], 0, offsets.limit) + (probe(k) >> shift) > cost) passed = k;
      }
      const std::int64_t next_low = passed == 0 ? low : probe(passed - 1) + 1;
      high = passed == probes ? high : probe(passed);
      low = next_low;
    }
    const std::int64_t end = offsets[cuda::std::min<std::int64_t>(low + 1, offsets.count)];
    return {low, within(cost - (low >> shift), offsets[low], end)};
  }
};

/// Launches the kernel that finds each tile's cut.
void find_cuts(gpu_call& gpu, const merge_path& path, segment_cut* cuts);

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
