#pragma once

#include <warpfit/parts/read/positions.hpp>

namespace warpfit::detail {

/// The blocks stride over `size` positions, in tiles of `Items` for each of their `Threads`. This
/// calls f(where) with a thread's part of each tile of its block.
template <int Threads, int Items, class F>
__device__ __forceinline__ void for_each_own_tile(std::int64_t size, F f) {
  constexpr std::int64_t tile = Threads * Items;
  for (std::int64_t first = blockIdx.x * tile; first < size; first += gridDim.x * tile) {
    f(spaced_at<std::int64_t>{first, static_cast<int>(threadIdx.x), Threads,
                              static_cast<int>(size - first < tile ? size - first : tile)});
  }
}

}  // namespace warpfit::detail
