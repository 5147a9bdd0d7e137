// Which positions and segments each tile of a segmented scan takes.
#pragma once

#include <cuda/std/utility>

#include <warpfit/parts/balance/merge_path/path.hpp>

namespace warpfit::detail {

/// Where the merge path of positions and segment ends crosses from tile to tile. With many tiles, a
/// kernel finds all those cuts beforehand. With few, each block searches for its own, which saves
/// that launch.
class tile_cuts {
 public:
  static bool are_found_first(const gpu_call& gpu, const merge_path& path) {
    return path.tiles() > 4 * gpu.device().multiprocessors;
  }

  /// If so, that kernel also sets `to_clear` to 0.
  tile_cuts(gpu_call& gpu, const merge_path& path, span<std::uint64_t> to_clear)
      : tiles_{path.tiles()}, tile_cost_{path.tile_cost}, shift_{path.shift} {
    if (!are_found_first(gpu, path)) return;
    found_ = std::get<0>(gpu.scratch(room_for<segment_cut>{tiles_ + 1}));
    find_cuts(gpu, path, found_, to_clear);
  }

  __device__ std::int64_t tiles_in_use(const segment_offsets& offsets) const {
    return merge_path{offsets, shift_, tile_cost_}.tiles_in_use();
  }

  /// The cuts at the start and the end of a tile. The whole block calls it, and it is a barrier.
  __device__ __forceinline__ cuda::std::pair<segment_cut, segment_cut> around(
      const segment_offsets& offsets, unsigned tile) const {
    __shared__ segment_cut own[2];
    if (found_ != nullptr) {
      if (threadIdx.x < 2) own[threadIdx.x] = found_[tile + threadIdx.x];
    } else {
      merge_path{offsets, shift_, tile_cost_}.find_both_cuts(tile, own);
    }
    __syncthreads();
    return {own[0], own[1]};
  }

  template <class Reader>
  __device__ void prefetch(const Reader& reader, const segment_offsets& offsets, std::int64_t tile,
                           int most) const {
    if (found_ != nullptr && tile < tiles_)
      detail::prefetch_between(reader, offsets, found_[tile], found_[tile + 1], most);
  }

 private:
  std::int64_t tiles_;
  std::int64_t tile_cost_;
  int shift_;
  segment_cut* found_ = nullptr;
};

}  // namespace warpfit::detail
