// A mesh to assemble on, and the answer by a plain loop on the host.
#pragma once

#include <cstdint>
#include <vector>

namespace example::serial {

/// The corners of side^3 elements that fill a cube of (side + 1)^3 nodes.
inline std::vector<int> cube_corners(int side) {
  std::vector<int> corners(8 * side * side * side);
  for (int i = 0; i < static_cast<int>(corners.size()); ++i) {
    const int x = i / 8 % side + (i & 1);
    const int y = i / 8 / side % side + (i >> 1 & 1);
    const int z = i / 8 / side / side + (i >> 2 & 1);
    corners[i] = (z * (side + 1) + y) * (side + 1) + x;
  }
  return corners;
}

inline std::vector<double> assemble(const std::vector<int>& corners,
                                    const std::vector<double>& shares,
                                    const std::vector<double>& sources, std::int64_t nodes) {
  std::vector<double> load(nodes);
  for (std::size_t i = 0; i < corners.size(); ++i) load[corners[i]] += shares[i] * sources[i / 8];
  return load;
}

}  // namespace example::serial
