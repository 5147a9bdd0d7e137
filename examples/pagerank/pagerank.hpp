// PageRank to convergence, as one CUDA graph that loops on the device.
#pragma once

#include <warpfit/core/span.hpp>
#include <warpfit/runtime/context.hpp>

namespace example::pagerank {

namespace wf = warpfit;

inline constexpr float damping = 0.85F;
inline constexpr float tolerance = 1e-6F;  // of the sum of all changes in a round
inline constexpr int most_rounds = 100;

/// The pages that link to page p are sources[offsets[p]] up to sources[offsets[p + 1]].
struct web {
  wf::span<const int> offsets;
  wf::span<const int> sources;
  wf::span<const int> links_out;  // how many each page has
};

struct progress {
  float change;  // in the last round
  float lost;    // the rank of the pages with no links out, which goes to all pages alike
  int rounds;

#ifdef __CUDACC__
  __device__ bool needs_more() const { return change > tolerance && rounds < most_rounds; }
#endif
};

/// Each has an entry for each page, but `totals` has one in all.
struct state {
  wf::span<float> rank;
  wf::span<float> received;
  wf::span<float> share;  // what each link out of the page carries
  wf::span<progress> totals;
};

/// All rank starts as lost, so the first round gives every page the same.
void start(wf::gpu_policy gpu, const state& s);

/// One round, for the body of a graph_loop. It sets `goes_on` to whether another is needed.
void improve(wf::gpu_policy gpu, const web& links, const state& s,
             cudaGraphConditionalHandle goes_on);

}  // namespace example::pagerank
