// The graph programs' peers: a warp for each vertex, and a thread for each edge that searches for
// its vertex.
#include <cub/device/device_scan.cuh>

#include "cases/shapes.cuh"
#include "graphs/forest.cuh"
#include "peers/grouping.hpp"
#include "peers/segments.cuh"
#include "programs/answers.cuh"

namespace bench {
namespace {

namespace serial = example::serial;
using example::graph;
using example::unreached;

void prepare_csr(workload& w, const serial::edge_list& edges) {
  const auto sources = w.upload(edges.sources);
  const auto targets = w.upload(edges.targets);
  const auto offsets = w.array<int32_t>(edges.vertices + 1);
  const auto neighbours = w.array<int32_t>(targets.size());
  w.bytes = bytes_held(sources, targets, offsets, neighbours);
  w.on_gpu = [=](wf::gpu_policy gpu) {
    example::coo_to_csr(gpu, sources, targets, offsets, neighbours);
  };
  w.peers["cub"] = sort_and_search(w, sources, targets.data(), neighbours.data(), offsets);
  const serial::csr g = serial::coo_to_csr(edges);
  w.is_right = [a = matches(w, offsets, g.offsets), b = matches(w, neighbours, g.neighbours)] {
    return a() && b();
  };
}

/// One level of a search. Three counts take turns, so that a level can zero the one after the next.
struct level {
  graph g;
  int32_t* depths;
  int32_t* frontier;
  int32_t* next;
  int32_t* counts;
  int depth = 1;

  __host__ __device__ int32_t* size() const { return counts + (depth - 1) % 3; }

  __device__ void visit(int32_t edge) const {
    const int32_t to = g.neighbours[edge];
    if (depths[to] == unreached && atomicCAS(depths + to, unreached, depth) == unreached)
      next[atomicAdd(counts + depth % 3, 1)] = to;
  }

  void advance() {
    std::swap(frontier, next);
    ++depth;
  }
};

__global__ void start_search(level first, int32_t root) {
  const int64_t v = int64_t{blockIdx.x} * plain::block + threadIdx.x;
  if (v < first.g.offsets.size() - 1) first.depths[v] = v == root ? 0 : unreached;
  if (v < 3) first.counts[v] = v == 0 ? 1 : 0;
  if (v == 0) first.frontier[0] = root;
}

__global__ void level_by_warps(level own) {
  const unsigned thread = blockIdx.x * plain::block + threadIdx.x;
  if (thread == 0) own.counts[(own.depth + 1) % 3] = 0;
  for (int32_t k = thread / 32, size = *own.size(); k < size; k += gridDim.x * plain::block / 32) {
    const int32_t v = own.frontier[k];
    for (int32_t edge = own.g.offsets[v] + thread % 32; edge < own.g.offsets[v + 1]; edge += 32)
      own.visit(edge);
  }
}

/// `starts` has the running sums of the frontier's degrees.
__global__ void level_by_search(level own, const int32_t* starts, int32_t size) {
  const unsigned thread = blockIdx.x * plain::block + threadIdx.x;
  if (thread == 0) own.counts[(own.depth + 1) % 3] = 0;
  for (int64_t i = thread, total = starts[size]; i < total; i += gridDim.x * plain::block) {
    const int32_t k = plain::search(starts, size, i);
    own.visit(own.g.offsets[own.frontier[k]] + i - starts[k]);
  }
}

void prepare_search(workload& w, const serial::csr& host) {
  const int32_t vertices = host.vertices();
  const graph g{w.upload(host.offsets), w.upload(host.neighbours)};
  const auto depths = w.array<int32_t>(vertices);
  int32_t root = 0;
  const plain::length_of degree{host.offsets.data()};
  for (int32_t v = 0; v < vertices; ++v) root = degree(v) > degree(root) ? v : root;
  w.bytes = bytes_held(g.offsets, g.neighbours, depths);
  w.on_gpu = [=](wf::gpu_policy gpu) { example::search(gpu, g, root, depths); };
  w.is_right = matches(w, depths, serial::search(host, root));

  const level first{g, depths.data(), w.array<int32_t>(vertices).data(),
                    w.array<int32_t>(vertices).data(), w.array<int32_t>(3).data()};
  const unsigned wave = 8 * w.gpu->device().multiprocessors;
  const auto start = [=, &w] {
    start_search<<<plain::blocks_for(vertices + 3), plain::block, 0, w.stream()>>>(first, root);
    return first;
  };
  w.peers["plain"] = [=, &w] {
    level own = start();
    do {
      for (int k = 0; k < 4; ++k, own.advance())
        level_by_warps<<<wave, plain::block, 0, w.stream()>>>(own);
    } while (w.read(own.size()) > 0);
  };

  const auto starts = w.array<int32_t>(vertices + 1);
  w.fill(starts, 0);
  const auto scanned = std::make_shared<wf::span<int32_t>>(first.frontier, vertices);
  const auto scan = cub_peer(w, [=, &w](void* storage, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveSum(
        storage, bytes, plain::through(plain::length_of{g.offsets.data(), scanned->data()}),
        starts.data() + 1, static_cast<int>(scanned->size()), w.stream());
  });
  w.peers["cub"] = [=, &w] {
    level own = start();
    for (int32_t size = 1; size > 0; own.advance(), size = w.read(own.size())) {
      *scanned = {own.frontier, size};
      scan();
      level_by_search<<<wave, plain::block, 0, w.stream()>>>(own, starts.data(), size);
    }
  };
}

struct join_edge {
  graph g;
  example::forest trees;

  __device__ void operator()(int32_t v, int32_t edge) const { trees.join(v, g.neighbours[edge]); }
};

void prepare_components(workload& w, const serial::csr& host) {
  const int32_t vertices = host.vertices();
  const graph g{w.upload(host.offsets), w.upload(host.neighbours)};
  const auto labels = w.array<int32_t>(vertices);
  w.bytes = bytes_held(g.offsets, g.neighbours, labels);
  w.on_gpu = [=](wf::gpu_policy gpu) { example::label_components(gpu, g, labels); };
  w.is_right = matches(w, labels, serial::label_components(host));

  const example::forest trees{labels};
  const join_edge join{g, trees};
  const auto plant = [=] __device__(int64_t v) { trees.plant(g, v); };
  const auto flatten = [=] __device__(int64_t v) { trees.point_at_root(v); };
  const auto search_and_join = [=] __device__(int64_t edge) {
    join(plain::search(g.offsets.data(), vertices, edge), edge);
  };
  const auto around = [=, &w](const std::function<void()>& join_all) {
    return [=, &w] {
      plain::thread_each(w, vertices, plant);
      join_all();
      plain::thread_each(w, vertices, flatten);
    };
  };
  w.peers["plain"] = around(plain::warp_each(w, vertices, g.offsets.data(), nullptr, join));
  w.peers["search"] =
      around([=, &w] { plain::thread_each(w, g.neighbours.size(), search_and_join); });
}

}  // namespace

case_list graph_programs(const graph_maker& edges) {
  return {program("coo_to_csr", {"cub"}, [=](workload& w) { prepare_csr(w, edges(w)); }),
          program("search", {"plain", "cub"},
                  [=](workload& w) { prepare_search(w, serial::coo_to_csr(edges(w))); }),
          program("components", {"plain", "search"},
                  [=](workload& w) { prepare_components(w, serial::coo_to_csr(edges(w))); })};
}

}  // namespace bench
