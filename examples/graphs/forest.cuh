// Union-find for many threads at once.
#pragma once

#include "graphs/graphs.hpp"

namespace example {

/// A parent is never above its child, so a tree's root is its lowest vertex. A parent that is read
/// out of date is still in the same tree, so only the joining of two trees needs an atomic.
class forest {
 public:
  explicit forest(wf::span<int> parents) : parents_{parents.data()} {}

  /// Starting below its first neighbour spares most vertices a join.
  __device__ void plant(const graph& g, int v) const {
    const bool has_edges = g.offsets[v] < g.offsets[v + 1];
    parents_[v] = has_edges ? min(v, g.neighbours[g.offsets[v]]) : v;
  }

  __device__ void join(int a, int b) const {
    a = root_of(a);
    b = root_of(b);
    while (a != b) {
      const int high = max(a, b);
      b = min(a, b);
      a = atomicCAS(parents_ + high, high, b);
      if (a == high) return;
    }
  }

  /// After all joins.
  __device__ void point_at_root(int v) const {
    int root = v;
    while (parents_[root] != root) root = parents_[root];
    parents_[v] = root;
  }

 private:
  /// It shortens the path as it climbs.
  __device__ int root_of(int v) const {
    for (int parent = parents_[v]; parent != v;) {
      const int above = parents_[parent];
      if (above != parent) parents_[v] = above;
      v = parent;
      parent = above;
    }
    return v;
  }

  int* parents_;
};

}  // namespace example
