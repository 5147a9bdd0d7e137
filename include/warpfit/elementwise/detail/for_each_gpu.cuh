#pragma once

#include <warpfit/elementwise/detail/for_each_call.hpp>

namespace warpfit::detail {

/// f at a position in the flattened domain.
template <int Rank, class F, class Position>
class flattened {
 public:
  explicit flattened(const for_each_call<Rank, F>& call)
      : f_{call.f}, by_x_{call.shape.x}, by_y_{call.shape.y} {}

  __device__ void operator()(Position position) {
    if constexpr (Rank == 1) {
      f_(std::int64_t{position});
    } else {
      const auto [line, x] = by_x_.divide(position);
      if constexpr (Rank == 2) {
        f_(std::int64_t{x}, std::int64_t{line});
      } else {
        const auto [z, y] = by_y_.divide(line);
        f_(std::int64_t{x}, std::int64_t{y}, std::int64_t{z});
      }
    }
  }

 private:
  F f_;
  divider<Position> by_x_;
  divider<Position> by_y_;
};

inline namespace WARPFIT_ABI {

// The domain is flattened, so every warp is full and coalesced however thin an axis is, and no
// grid limit applies. A tile is `items` positions for each thread, a block's width apart.
template <class Position, class Body>
__global__ void for_each_kernel(tile_schedule schedule, Position size, int items, Body body) {
  await_earlier_kernel();
  const auto threads = static_cast<Position>(blockDim.x);
  for (const std::int64_t tile : own_tiles(schedule)) {
    Position position = static_cast<Position>(tile) * threads * items + threadIdx.x;
    if (tile + 1 < schedule.tiles() && items % 4 == 0) {
#pragma unroll 1
      for (int done = 0; done < items; done += 4) {
#pragma unroll
        for (int k = 0; k < 4; ++k, position += threads) body(position);
      }
    } else {
#pragma unroll 1
      for (int k = 0; k < items && position < size; ++k, position += threads) body(position);
    }
  }
}

template <class Position, int Rank, class F>
void for_each_in_tiles(gpu_call& gpu, const for_each_call<Rank, F>& call) {
  using body = flattened<Rank, F, Position>;
  const auto kernel = for_each_kernel<Position, body>;
  const tiling chosen = gpu.choose_tiling(
      {{256, items_to_fill(gpu.device(), call.size / 8, 8)}, gpu.blocks_of(kernel)});
  gpu.overlapping_if_short(call.size).launch(
      kernel, gpu.size_launch(chosen, tiles_for(call.size, chosen)),
      static_cast<Position>(call.size), chosen.items_per_thread, body{call});
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
