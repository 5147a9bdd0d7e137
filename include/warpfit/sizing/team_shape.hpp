#pragma once

#include <cstdint>

#include <warpfit/sizing/divider.hpp>

namespace warpfit::detail {

/// A block as `teams` of `lanes` threads, which lie across the cells of a row. A row that is wider
/// than a team may be is cut into equal strips.
struct team_shape {
  int lanes;
  int teams;
  divider<std::int64_t> by_strips;
};

inline team_shape shape_teams(std::int64_t cells, int threads, int most_lanes) {
  const std::int64_t strips = divide_up(cells, most_lanes);
  const auto lanes = static_cast<int>(divide_up(cells, strips));
  return {lanes, threads / lanes, divider<std::int64_t>{strips}};
}

}  // namespace warpfit::detail
