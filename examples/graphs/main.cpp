// Runs the graph programs on an R-MAT graph. warpfit_bench --indices runs them on your own.
#include "example.hpp"
#include "graphs/rmat.hpp"

namespace {

using namespace example;

bool run() {
  const serial::edge_list edges = rmat_graph(14);
  const wf::context gpu;
  wf::buffer<int> offsets{gpu, edges.vertices + 1};
  wf::buffer<int> neighbours{gpu, edges.targets.size()};
  wf::buffer<int> depths{gpu, edges.vertices};
  wf::buffer<int> labels{gpu, edges.vertices};
  coo_to_csr(gpu, to_device(gpu, edges.sources), to_device(gpu, edges.targets), offsets,
             neighbours);
  search(gpu, {offsets, neighbours}, 0, depths);
  label_components(gpu, {offsets, neighbours}, labels);
  std::cout << "The search went " << wf::reduce(gpu, depths, wf::maximum{}) << " levels deep\n";

  const serial::csr g = serial::coo_to_csr(edges);
  return to_host(gpu, offsets) == g.offsets && to_host(gpu, neighbours) == g.neighbours &&
         to_host(gpu, depths) == serial::search(g, 0) &&
         to_host(gpu, labels) == serial::label_components(g);
}

}  // namespace

int main() { return run_example(run); }
