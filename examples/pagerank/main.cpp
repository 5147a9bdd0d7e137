#include "example.hpp"
#include "graphs/rmat.hpp"
#include "pagerank/graph_loop.hpp"
#include "pagerank/pagerank.hpp"

namespace {

using namespace example;
using namespace example::pagerank;

std::vector<double> rank_serially(const serial::csr& links_in, const std::vector<int>& links_out) {
  const int pages = links_in.vertices();
  std::vector<double> rank(pages, 1.0 / pages);
  for (int round = 0; round < most_rounds; ++round) {
    double lost = 0;
    for (int page = 0; page < pages; ++page) lost += links_out[page] == 0 ? rank[page] : 0;
    std::vector<double> next(pages, (1 - damping + damping * lost) / pages);
    for (int page = 0; page < pages; ++page) {
      for (int k = links_in.offsets[page]; k < links_in.offsets[page + 1]; ++k)
        next[page] += damping * rank[links_in.neighbours[k]] / links_out[links_in.neighbours[k]];
    }
    rank = next;
  }
  return rank;
}

bool run() {
  const serial::csr links_in = serial::coo_to_csr(rmat_graph(12));
  const int pages = links_in.vertices();
  std::vector<int> links_out(pages);
  wf::histogram(wf::host, links_in.neighbours, links_out);

  wf::context gpu;
  const auto offsets = to_device(gpu, links_in.offsets);
  const auto sources = to_device(gpu, links_in.neighbours);
  const auto degrees = to_device(gpu, links_out);
  wf::buffer<float> rank{gpu, pages};
  wf::buffer<float> received{gpu, pages};
  wf::buffer<float> share{gpu, pages};
  wf::buffer<progress> totals{gpu, 1};
  const state s{rank, received, share, totals};
  const graph_loop rounds{gpu, [&](cudaGraphConditionalHandle goes_on) {
                            improve(gpu, {offsets, sources, degrees}, s, goes_on);
                          }};
  start(gpu, s);
  rounds.run_on(gpu.stream());

  const int taken = to_host(gpu, totals)[0].rounds;
  std::cout << "The ranks have settled after " << taken << " rounds.\n";
  return taken < most_rounds &&
         are_close(to_host(gpu, rank), rank_serially(links_in, links_out), 1e-3);
}

}  // namespace

int main() { return run_example(run); }
