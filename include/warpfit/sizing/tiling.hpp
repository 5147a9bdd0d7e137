#pragma once

#include <ostream>

namespace warpfit {

enum class loop {
  grid_stride,   ///< block b takes tiles b, b + grid_blocks, ...
  block_stride,  ///< each block takes one contiguous run of tiles
};

/// How a hand-written kernel is launched; 0 means "choose for me". A tiling changes speed, never
/// which elements are processed. A kernel that cannot run one refuses it.
struct tiling {
  int block_threads = 0;
  int items_per_thread = 0;
  int grid_blocks = 0;
  warpfit::loop loop = warpfit::loop::grid_stride;

  friend constexpr bool operator==(const tiling& a, const tiling& b) {
    return a.block_threads == b.block_threads && a.items_per_thread == b.items_per_thread &&
           a.grid_blocks == b.grid_blocks && a.loop == b.loop;
  }
  friend constexpr bool operator!=(const tiling& a, const tiling& b) { return !(a == b); }
};

inline std::ostream& operator<<(std::ostream& out, loop kind) {
  return out << (kind == loop::block_stride ? "block_stride" : "grid_stride");
}

inline std::ostream& operator<<(std::ostream& out, const tiling& t) {
  return out << "{block_threads " << t.block_threads << ", items_per_thread " << t.items_per_thread
             << ", grid_blocks " << t.grid_blocks << ", " << t.loop << '}';
}

}  // namespace warpfit
