#pragma once

#include <random>

#include "graphs/serial.hpp"

namespace example {

/// A graph with a few hubs and many vertices of low degree. Each edge is there in both directions.
inline serial::edge_list rmat_graph(int scale) {
  std::minstd_rand engine{1};
  std::discrete_distribution quadrant{57, 19, 19, 5};
  serial::edge_list edges{1 << scale, {}, {}};
  for (int edge = 0; edge < 16 << scale; ++edge) {
    int a = 0;
    int b = 0;
    for (int level = 0; level < scale; ++level) {
      const int bits = quadrant(engine);
      a = 2 * a + bits / 2;
      b = 2 * b + bits % 2;
    }
    edges.sources.insert(edges.sources.end(), {a, b});
    edges.targets.insert(edges.targets.end(), {b, a});
  }
  return edges;
}

}  // namespace example
