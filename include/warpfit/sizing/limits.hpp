#pragma once

#include <cstdint>

#include <warpfit/sizing/dims.hpp>

namespace warpfit {

/// What a launch may not exceed. The defaults are CUDA's own limits.
struct launch_limits {
  std::int64_t max_block_threads = 1024;
  block_dims max_block{1024, 1024, 64};
  grid_dims max_grid{2147483647, 65535, 65535};
  std::int64_t warp_size = 32;
};

namespace detail {

/// The first limit that the launch breaks, with both figures; empty if it breaks none.
std::string broken_limit(const launch_dims& dims, const launch_limits& limits);

}  // namespace detail
}  // namespace warpfit
