#include "pagerank/pagerank.hpp"

#include <warpfit/elementwise/fill.hpp>
#include <warpfit/indexed/gather_reduce.hpp>
#include <warpfit/reduce/reduce.hpp>

namespace example::pagerank {

struct round_sums {
  float change = 0;
  float lost = 0;

  __host__ __device__ round_sums operator+(round_sums other) const {
    return {change + other.change, lost + other.lost};
  }
};

void start(wf::gpu_policy gpu, const state& s) {
  wf::fill(gpu, s.rank, 0);
  wf::fill(gpu, s.share, 0);
  wf::fill(gpu, s.totals, progress{0, 1, 0});
}

void improve(wf::gpu_policy gpu, const web& links, const state& s,
             cudaGraphConditionalHandle goes_on) {
  wf::gather_reduce(gpu, s.share, links.sources, links.offsets, s.received, wf::sum{});

  // One pass updates each page, and adds up the change and the lost rank.
  const auto pages = static_cast<int>(s.rank.size());
  progress* totals = s.totals.data();
  const auto update = [=] __host__ __device__(int page, float received, float rank, int out)
      -> round_sums {
        const float next = (1 - damping + damping * totals->lost) / pages + damping * received;
        s.rank[page] = next;
        s.share[page] = out != 0 ? next / out : 0;
        return {fabsf(next - rank), out != 0 ? 0 : next};
      };
  const auto decide = [=] __device__(std::int64_t /*only*/, round_sums sums) {
    *totals = {sums.change, sums.lost, totals->rounds + 1};
    cudaGraphSetConditional(goes_on, totals->needs_more());
  };
  wf::transform_reduce(gpu, wf::zip(wf::iota<int>(pages), s.received, s.rank, links.links_out),
                       update, wf::into<round_sums>(1, decide), wf::sum{});
}

}  // namespace example::pagerank
