// The deposit's answer, by a plain loop on the host.
#pragma once

#include <vector>

#include "deposit/deposit.hpp"

namespace example::serial {

inline std::vector<double> deposit(const std::vector<particle>& particles, int side) {
  std::vector<double> grid(side * side * side);
  for (const particle& p : particles) {
    for (int corner = 0; corner < 8; ++corner) grid[p.node(corner, side)] += p.share(corner);
  }
  return grid;
}

}  // namespace example::serial
