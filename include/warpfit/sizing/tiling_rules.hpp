// Which tilings a kernel accepts.
#pragma once

#include <cstdint>

#include <warpfit/sizing/tiling.hpp>
#include <warpfit/sizing/warp.hpp>

namespace warpfit::detail {

/// The multiples of `step` up to `most`.
struct accepted_values {
  int step = 1;
  int most = 1;
};

constexpr accepted_values exactly(int value) { return {value, value}; }

inline constexpr accepted_values any_block{1, largest_block};
inline constexpr accepted_values whole_warps{warp_lanes, largest_block};
inline constexpr accepted_values any_items{1, 65536};

struct tiling_rules {
  tiling defaults;
  accepted_values block_threads = any_block;
  accepted_values items_per_thread = any_items;
};

/// A path or tiling that cannot do this call, though another can.
class path_refused : public argument_error {
 public:
  using argument_error::argument_error;
};

/// The request with its block and items filled in from the defaults. Throws path_refused.
tiling complete_tiling(const char* operation, const tiling& request, const tiling_rules& rules);

constexpr std::int64_t tiles_for(std::int64_t items, const tiling& chosen) {
  return cuda::ceil_div(items, std::int64_t{chosen.block_threads} * chosen.items_per_thread);
}

}  // namespace warpfit::detail
