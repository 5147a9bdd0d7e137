// The graph programs' answers, by plain loops on the host.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "graphs/graphs.hpp"

namespace example::serial {

struct edge_list {
  int vertices = 0;
  std::vector<int> sources;
  std::vector<int> targets;
};

struct csr {
  std::vector<int> offsets;
  std::vector<int> neighbours;

  int vertices() const { return static_cast<int>(offsets.size()) - 1; }
};

inline csr coo_to_csr(const edge_list& edges) {
  csr g{std::vector<int>(edges.vertices + 1), std::vector<int>(edges.targets.size())};
  for (const int source : edges.sources) ++g.offsets[source + 1];
  std::partial_sum(g.offsets.begin(), g.offsets.end(), g.offsets.begin());
  std::vector<int> next = g.offsets;
  for (std::size_t e = 0; e < edges.sources.size(); ++e)
    g.neighbours[next[edges.sources[e]]++] = edges.targets[e];
  return g;
}

inline std::vector<int> search(const csr& g, int root) {
  std::vector<int> depths(g.vertices(), unreached);
  std::vector<int> queue{root};
  depths[root] = 0;
  for (std::size_t k = 0; k < queue.size(); ++k) {
    for (int edge = g.offsets[queue[k]]; edge < g.offsets[queue[k] + 1]; ++edge) {
      if (depths[g.neighbours[edge]] != unreached) continue;
      depths[g.neighbours[edge]] = depths[queue[k]] + 1;
      queue.push_back(g.neighbours[edge]);
    }
  }
  return depths;
}

inline std::vector<int> label_components(const csr& g) {
  std::vector<int> labels(g.vertices());
  std::iota(labels.begin(), labels.end(), 0);
  const auto root_of = [&](int v) {
    while (labels[v] != v) v = labels[v] = labels[labels[v]];
    return v;
  };
  for (int v = 0; v < g.vertices(); ++v) {
    for (int edge = g.offsets[v]; edge < g.offsets[v + 1]; ++edge) {
      const int a = root_of(v);
      const int b = root_of(g.neighbours[edge]);
      labels[std::max(a, b)] = std::min(a, b);
    }
  }
  for (int& label : labels) label = labels[label];
  return labels;
}

}  // namespace example::serial
