// The sum of all earlier tiles' counts, in the same pass (Merrill and Garland's decoupled
// look-back).
#pragma once

#include <cstdint>

#include <warpfit/sizing/warp.hpp>

namespace warpfit::detail {

/// A tile's status is 0 until it is known: then a count times four, plus one of these.
inline constexpr std::int64_t counts_own_tile = 1;
inline constexpr std::int64_t counts_all_so_far = 2;

/// One whole warp calls it. It reads 128 tiles at a step, since at full bandwidth about that many
/// start during one trip to L2.
__device__ inline std::int64_t look_back(volatile std::int64_t* statuses, std::int64_t tile,
                                         int count) {
  constexpr int depth = 4;
  const int lane = lane_in_warp();
  const auto status_of = [&](std::int64_t t) -> std::int64_t {
    return t < 0 ? std::int64_t{counts_all_so_far} : +statuses[t];
  };
  if (lane == 0) statuses[tile] = 4 * count + counts_own_tile;

  std::int64_t before = 0;
  unsigned complete = 0;
  for (std::int64_t nearest = tile - 1 - lane; complete == 0; nearest -= depth * warp_lanes) {
    std::int64_t seen[depth];
#pragma unroll
    for (int k = 0; k < depth; ++k) seen[k] = status_of(nearest - k * warp_lanes);
#pragma unroll
    for (int k = 0; k < depth; ++k) {
      if (complete != 0) break;
      while (seen[k] == 0) seen[k] = status_of(nearest - k * warp_lanes);
      complete = __ballot_sync(all_lanes, (seen[k] & counts_all_so_far) != 0);
      if ((complete & ((1U << lane) - 1)) == 0) before += seen[k] >> 2;
    }
  }
#pragma unroll
  for (int distance = warp_lanes / 2; distance > 0; distance /= 2) {
    before += __shfl_xor_sync(all_lanes, before, distance);
  }
  if (lane == 0) statuses[tile] = 4 * (before + count) + counts_all_so_far;
  return before;
}

}  // namespace warpfit::detail
