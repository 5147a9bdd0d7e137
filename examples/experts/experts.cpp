#include "experts/experts.hpp"

#include <warpfit/indexed/gather_reduce.hpp>
#include <warpfit/indexed/group.hpp>
#include <warpfit/indexed/scatter_lists.hpp>
#include <warpfit/order/top_k.hpp>
#include <warpfit/ragged/softmax_segments.hpp>

namespace example {

void dispatch_tokens(wf::gpu_policy gpu, wf::matrix_view<const float> logits,
                     wf::matrix_view<const bfloat16> tokens, const routing& routes,
                     wf::matrix_view<bfloat16> by_expert) {
  const std::int64_t n = tokens.extent(0);
  wf::top_k(gpu, logits, wf::matrix(routes.weights, n, choices),
            wf::matrix(routes.experts, n, choices));
  wf::softmax_segments(gpu, routes.weights, wf::equal_segments(n, choices), routes.weights);
  wf::group(gpu, routes.experts, routes.offsets, wf::places(routes.places), wf::pad_to(tile_rows));
  wf::scatter_lists(gpu, tokens, wf::matrix(routes.places, n, choices), by_expert);
}

void combine_tokens(wf::gpu_policy gpu, wf::matrix_view<const bfloat16> by_expert,
                    const routing& routes, wf::matrix_view<bfloat16> tokens) {
  wf::gather_reduce(gpu, by_expert, routes.places, wf::equal_segments(tokens.extent(0), choices),
                    tokens, wf::sum{}, wf::weights(routes.weights));
}

}  // namespace example
