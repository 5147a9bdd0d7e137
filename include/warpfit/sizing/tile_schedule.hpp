// Which of a kernel's tiles each block takes.
#pragma once

#include <cstdint>

#include <warpfit/core/count.hpp>
#include <warpfit/sizing/index_range.hpp>
#include <warpfit/sizing/tiling.hpp>

namespace warpfit::detail {

class tile_schedule {
 public:
  WARPFIT_HOST_DEVICE tile_schedule(std::int64_t tiles, std::int64_t blocks, loop kind)
      : tiles_{at_least_zero(tiles)}, blocks_{static_cast<unsigned>(blocks)} {
    if (kind == loop::block_stride && blocks > 0) {
      spacing_ = length_ = cuda::ceil_div(tiles_, decltype(tiles_){blocks_});
      step_ = 1;
    }
  }

  WARPFIT_HOST_DEVICE std::int64_t tiles() const { return static_cast<std::int64_t>(tiles_); }
  WARPFIT_HOST_DEVICE std::int64_t blocks() const { return blocks_; }

  WARPFIT_HOST_DEVICE index_range of_block(unsigned block) const {
    const std::uint64_t first = block * spacing_;
    return {first, first + length_ < tiles_ ? first + length_ : tiles_, step_};
  }

 private:
  std::uint64_t tiles_;
  unsigned blocks_;
  unsigned step_ = blocks_;        // between a block's tiles
  std::uint64_t spacing_ = 1;      // between the first tiles of neighbouring blocks
  std::uint64_t length_ = tiles_;  // of the stretch that a block's tiles lie in
};

}  // namespace warpfit::detail
