// Three graph programs: COO to CSR, breadth-first search and connected components.
#pragma once

#include <warpfit/core/span.hpp>
#include <warpfit/runtime/policy.hpp>

namespace example {

namespace wf = warpfit;

/// The edges of vertex v lead to neighbours[offsets[v]] up to neighbours[offsets[v + 1]].
struct graph {
  wf::span<const int> offsets;
  wf::span<const int> neighbours;

  std::int64_t vertices() const { return offsets.size() - 1; }
};

inline constexpr int unreached = -1;

/// Each vertex keeps its edges in the order that they had.
void coo_to_csr(wf::gpu_policy gpu, wf::span<const int> sources, wf::span<const int> targets,
                wf::span<int> offsets, wf::span<int> neighbours);

/// depths[v] is the least number of edges from the root to v, or `unreached`.
void search(wf::gpu_policy gpu, graph g, int root, wf::span<int> depths);

/// labels[v] is the lowest vertex that v is connected with, by edges in either direction.
void label_components(wf::gpu_policy gpu, graph g, wf::span<int> labels);

}  // namespace example
