// PageRank on a CSR graph, from plain C++. Each step is one gather_reduce.
#include <random>

#include "example.hpp"

namespace {

constexpr int nodes = 50000;
constexpr int steps = 30;
constexpr double damping = 0.85;

/// The links into each node.
struct graph {
  std::vector<int> offsets{0};
  std::vector<int> sources;
  std::vector<double> shares;  // of the source's rank that each link carries
};

/// A ring, so that every node has a link out, and more links into a few hubs.
graph make_graph() {
  graph g;
  std::minstd_rand engine{1};
  std::vector<int> links_out(nodes);
  for (int node = 0; node < nodes; ++node) {
    g.sources.push_back((node + 1) % nodes);
    for (int link = 0; link < nodes / (node + 1); ++link)
      g.sources.push_back(static_cast<int>(engine() % nodes));
    g.offsets.push_back(static_cast<int>(g.sources.size()));
  }
  for (const int source : g.sources) ++links_out[source];
  for (const int source : g.sources) g.shares.push_back(1.0 / links_out[source]);
  return g;
}

std::vector<double> rank_on_gpu(const graph& g) {
  const wf::context gpu;
  const auto offsets = to_device(gpu, g.offsets);
  const auto sources = to_device(gpu, g.sources);
  const auto shares = to_device(gpu, g.shares);
  const auto teleport = to_device(gpu, std::vector(nodes, (1 - damping) / nodes));
  wf::buffer<double> rank{gpu, nodes};
  wf::buffer<double> received{gpu, nodes};
  wf::fill(gpu, rank, 1.0 / nodes);
  for (int step = 0; step < steps; ++step) {
    wf::gather_reduce(gpu, rank, sources, offsets, received, wf::sum{}, wf::weights(shares));
    wf::triad(gpu, teleport, damping, received, rank);
  }
  return to_host(gpu, rank);
}

std::vector<double> rank_serially(const graph& g) {
  std::vector rank(nodes, 1.0 / nodes);
  for (int step = 0; step < steps; ++step) {
    std::vector next(nodes, (1 - damping) / nodes);
    for (int node = 0; node < nodes; ++node) {
      for (int link = g.offsets[node]; link < g.offsets[node + 1]; ++link) {
        next[node] += damping * g.shares[link] * rank[g.sources[link]];
      }
    }
    rank = next;
  }
  return rank;
}

bool rank_pages() {
  const graph g = make_graph();
  const std::vector<double> rank = rank_on_gpu(g);
  const auto [top, value] = wf::reduce(wf::host, rank, wf::argmax{});
  std::cout << "Node " << top << " ranks highest, with " << value << '\n';
  return are_close(rank, rank_serially(g), 1e-10);
}

}  // namespace

int main() { return run_example(rank_pages); }
