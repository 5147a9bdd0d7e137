#include "graphs/graphs.hpp"

#include <utility>

#include <warpfit/append/append_buffer.hpp>
#include <warpfit/elementwise/for_each_index.hpp>
#include <warpfit/indexed/group.hpp>
#include <warpfit/ragged/for_each_in_segments.hpp>

#include "graphs/forest.cuh"

namespace example {

void coo_to_csr(wf::gpu_policy gpu, wf::span<const int> sources, wf::span<const int> targets,
                wf::span<int> offsets, wf::span<int> neighbours) {
  wf::group(gpu, sources, offsets, wf::carry(targets, neighbours));
}

void search(wf::gpu_policy gpu, graph g, int root, wf::span<int> depths) {
  wf::append_buffer<int> frontier{gpu, g.vertices()};
  wf::append_buffer<int> next{gpu, g.vertices()};
  const auto start = [=, found = frontier.view()] __device__(std::int64_t vertex) {
    depths[vertex] = vertex == root ? 0 : unreached;
    if (vertex == root) found.append(root);
  };
  wf::for_each_index(gpu, wf::domain{g.vertices()}, start);

  // The frontier's size stays on the device. The host looks at it only now and then, and a level
  // after the last one finds nothing to do.
  constexpr int levels_per_wait = 4;
  int depth = 0;
  do {
    ++depth;
    const auto visit = [=, found = next.view()] __device__(std::int64_t, std::int64_t edge) {
      const int to = g.neighbours[edge];
      if (depths[to] == unreached && atomicCAS(&depths[to], unreached, depth) == unreached)
        found.append(to);
    };
    wf::for_each_in_segments(gpu, g.offsets, visit,
                             wf::order(wf::first(frontier.column<0>(), frontier.count())));
    std::swap(frontier, next);
    next.clear();
  } while (depth % levels_per_wait != 0 || frontier.size() > 0);
}

void label_components(wf::gpu_policy gpu, graph g, wf::span<int> labels) {
  const forest trees{labels};
  const wf::domain vertices{g.vertices()};
  wf::for_each_index(gpu, vertices, [=] __device__(std::int64_t v) { trees.plant(g, v); });
  wf::for_each_in_segments(gpu, g.offsets, [=] __device__(std::int64_t v, std::int64_t edge) {
    trees.join(v, g.neighbours[edge]);
  });
  wf::for_each_index(gpu, vertices, [=] __device__(std::int64_t v) { trees.point_at_root(v); });
}

}  // namespace example
