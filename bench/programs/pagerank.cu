// The peer of PageRank: cuSPARSE's product, and one kernel for the update, in the same loop.
#include <cub/block/block_reduce.cuh>

#include <numeric>

#include "cases/shapes.cuh"
#include "pagerank/graph_loop.hpp"
#include "pagerank/pagerank.hpp"
#include "peers/grouping.hpp"
#include "peers/plain.cuh"
#include "peers/sparse.hpp"
#include "programs/programs.hpp"

namespace bench {
namespace {

namespace pagerank = example::pagerank;

constexpr int updating_threads = 1024;

/// The last block to finish takes them, and leaves them at 0.
struct running_sums {
  float change;
  float lost;
  unsigned blocks;
};

__global__ void update_pages(pagerank::web links, pagerank::state s, running_sums* sums,
                             cudaGraphConditionalHandle goes_on) {
  using pagerank::damping;
  const auto pages = static_cast<int>(s.rank.size());
  const float from_all = (1 - damping + damping * s.totals[0].lost) / pages;
  float change = 0;
  float lost = 0;
  for (int page = blockIdx.x * updating_threads + threadIdx.x; page < pages;
       page += gridDim.x * updating_threads) {
    const float next = from_all + damping * s.received[page];
    const int out = links.links_out[page];
    change += fabsf(next - s.rank[page]);
    lost += out == 0 ? next : 0;
    s.rank[page] = next;
    s.share[page] = out == 0 ? 0 : next / out;
  }
  change = cub::BlockReduce<float, updating_threads>{}.Sum(change);
  __syncthreads();
  lost = cub::BlockReduce<float, updating_threads>{}.Sum(lost);
  if (threadIdx.x != 0) return;
  atomicAdd(&sums->change, change);
  atomicAdd(&sums->lost, lost);
  __threadfence();
  if (atomicInc(&sums->blocks, gridDim.x - 1) + 1 != gridDim.x) return;
  const pagerank::progress now{atomicExch(&sums->change, 0), atomicExch(&sums->lost, 0),
                               s.totals[0].rounds + 1};
  s.totals[0] = now;
  cudaGraphSetConditional(goes_on, now.needs_more());
}

/// The ranks add up to 1, and another round would hardly change them.
void expect_settled(workload& w, const pagerank::web& links, const pagerank::state& s) {
  const auto is_settled = for_all(w, s.rank.size(), [=] __host__ __device__(int64_t page) {
    double sum = 0;
    WARPFIT_KEEP_ROLLED
    for (int k = links.offsets[page]; k < links.offsets[page + 1]; ++k)
      sum += s.rank[links.sources[k]] / static_cast<float>(links.links_out[links.sources[k]]);
    constexpr double damping = pagerank::damping;
    const double from_all = (1 - damping + damping * s.totals[0].lost) / s.rank.size();
    return is_close(s.rank[page], from_all + damping * sum, 1e-2);
  });
  w.is_right = [=, &w] {
    const std::vector<float> ranks = w.download(s.rank);
    return is_close(std::accumulate(ranks.begin(), ranks.end(), 0.0), 1, 1e-4) && is_settled();
  };
  w.poison_before_check(s.rank);
}

/// An R-MAT graph with 16 links for each page.
void prepare_pagerank(workload& w, int64_t pages) {
  const auto ends = [&](int seed) { return drawn({spread::rmat, 16 * pages, pages, 1, seed})(w); };
  const auto from = ends(1);
  const auto sources = w.array<int32_t>(from.size());
  const auto offsets = w.array<int32_t>(pages + 1);
  sort_and_search(w, ends(2), from.data(), sources.data(), offsets)();
  const auto links_out = w.array<int32_t>(pages);
  w.fill(links_out, 0);
  plain::thread_each(w, from.size(),
                     [=] __device__(int64_t link) { atomicAdd(&links_out[from[link]], 1); });
  const pagerank::web links{offsets, sources, links_out};
  const pagerank::state s{w.array<float>(pages), w.array<float>(pages), w.array<float>(pages),
                          w.array<pagerank::progress>(1)};
  const auto to_convergence = [&](const std::function<void(cudaGraphConditionalHandle)>& round) {
    return [s, &w, rounds = example::graph_loop{*w.context, round}] {
      pagerank::start(*w.gpu, s);
      rounds.run_on(w.stream());
    };
  };
  const auto ours =
      to_convergence([&](auto goes_on) { pagerank::improve(*w.gpu, links, s, goes_on); });
  w.on_gpu = [=](wf::gpu_policy /*captured*/) { ours(); };
  ours();
  const int rounds = w.read(s.totals.data()).rounds;
  w.bytes = rounds * bytes_held(offsets, sources, links_out, s.rank, s.rank, s.share, s.share);

  const auto ones = w.array<float>(sources.size());
  w.fill(ones, 1.0F);
  const auto multiply =
      best_sparse_product(w, {CUDA_R_32F, false, pages, pages, sources.size(), 1, offsets.data(),
                              sources.data(), ones.data(), s.share.data(), s.received.data()});
  running_sums* sums = w.upload(std::vector<running_sums>(1)).data();
  const unsigned blocks = std::min<unsigned>(plain::blocks_for(pages, updating_threads),
                                             2 * w.gpu->device().multiprocessors);
  const auto theirs = to_convergence([&](auto goes_on) {
    multiply();
    update_pages<<<blocks, updating_threads, 0, w.stream()>>>(links, s, sums, goes_on);
  });
  w.peers["cusparse"] = [theirs, keeps_the_analysis = multiply] { theirs(); };
  expect_settled(w, links, s);
}

}  // namespace

case_list pagerank_programs(int64_t n) {
  return small_and_large("pagerank", "cusparse", prepare_pagerank, 1 << 14,
                         std::max<int64_t>(n >> 6, 2));
}

}  // namespace bench
