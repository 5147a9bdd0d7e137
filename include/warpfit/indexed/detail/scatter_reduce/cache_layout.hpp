#pragma once

#include <warpfit/runtime/tuning/thresholds.hpp>
#include <warpfit/sizing/warp.hpp>

namespace warpfit::detail {

/// A cell is one pack of one output row. Copied slots have a copy for each lane, as far as there is
/// room, so that lanes never contend. If all cells fit, they have fixed slots of that kind.
/// Otherwise a cell tries a copied slot and then a single one, and goes to global memory if both
/// are taken. A slot stays with the first cell that reaches it twice running, which favours hot
/// ones.
struct cache_layout {
  unsigned copied_slots = 0;
  unsigned single_slots = 0;
  int copy_shift = 0;
  unsigned cells_per_row = 0;
  int shared_bytes = 0;

  WARPFIT_HOST_DEVICE bool is_hashed() const { return single_slots != 0; }
  WARPFIT_HOST_DEVICE unsigned copies() const { return copied_slots << copy_shift; }
  WARPFIT_HOST_DEVICE unsigned values() const { return copies() + single_slots; }
};

/// `entries` is the number of cells that one block adds to.
cache_layout lay_out_cache(const thresholds& card, std::int64_t rows, std::int64_t cells_per_row,
                           std::int64_t cell_bytes, std::int64_t entries);

}  // namespace warpfit::detail
