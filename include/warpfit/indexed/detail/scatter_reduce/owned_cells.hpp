// How the route `one_block` divides the output of a small reduce_by_index among blocks.
#pragma once

#include <optional>

#include <warpfit/runtime/tuning/thresholds.hpp>
#include <warpfit/sizing/divider.hpp>

namespace warpfit::detail {

/// The rows and columns of one block.
struct owned_cells {
  int rows;
  divider<int> by_width;
};

/// There is none for an empty call, and for one whose blocks would have too much to read or to
/// clear.
std::optional<owned_cells> divide_output(const thresholds& card, std::int64_t entries,
                                         std::int64_t rows, std::int64_t columns);

}  // namespace warpfit::detail
