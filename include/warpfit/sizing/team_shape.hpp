#pragma once

#include <cstdint>

#include <warpfit/sizing/divider.hpp>

namespace warpfit::detail {

/// A block divided into `teams` of `lanes` threads. The threads of a team take neighbouring cells
/// of one row. A row that is wider than the largest team is cut into equal strips.
struct team_shape {
  int lanes;
  int teams;
  divider<std::int64_t> by_strips;
};

inline team_shape shape_teams(std::int64_t cells, int threads, int most_lanes) {
  const std::int64_t strips = cuda::ceil_div(cells, most_lanes);
  const auto lanes = static_cast<int>(cuda::ceil_div(cells, strips));
  return {lanes, threads / lanes, divider<std::int64_t>{strips}};
}

}  // namespace warpfit::detail
