// Finite-element assembly of a load vector, step after step on one mesh, from plain C++.
#pragma once

#include <warpfit/runtime/buffer.hpp>

namespace example {

namespace wf = warpfit;

/// Entries 8 e to 8 e + 7 belong to element e.
struct hexahedral_mesh {
  wf::span<const int> corners;    // the node at each corner
  wf::span<const double> shares;  // the integral of that node's shape function over the element
  std::int64_t nodes;
};

/// The mesh does not change, so its corners are grouped by node once. Then each step is a gather:
/// it needs no atomics, and gives the same bits on every run.
class assembler {
 public:
  assembler(wf::gpu_policy gpu, const hexahedral_mesh& mesh);

  /// load[n] is the sum, over the corners at node n, of their share times their element's source.
  void assemble(wf::span<const double> sources, wf::span<double> load) const;

 private:
  wf::gpu_policy gpu_;
  wf::buffer<int> offsets_;  // of each node's corners, in the next two
  wf::buffer<int> elements_;
  wf::buffer<double> shares_;
};

}  // namespace example
