// A mixture of experts, without its matrix products: each token goes to its best few experts, and
// their outputs come back as a weighted sum.
#pragma once

#include <cuda_bf16.h>

#include <warpfit/core/matrix.hpp>
#include <warpfit/runtime/policy.hpp>

namespace example {

namespace wf = warpfit;

using bfloat16 = __nv_bfloat16;

inline constexpr int choices = 8;     // experts for each token
inline constexpr int tile_rows = 16;  // an expert's rows start at a multiple of this

/// The first three have `choices` entries for each token, the best first.
struct routing {
  wf::span<int> experts;
  wf::span<float> weights;
  wf::span<int> places;   // rows of the experts' input
  wf::span<int> offsets;  // where each expert's rows start, and the end
};

/// `logits` has a row for each token and a column for each expert. `by_expert` needs a row for each
/// choice, and tile_rows - 1 more for each expert.
void dispatch_tokens(wf::gpu_policy gpu, wf::matrix_view<const float> logits,
                     wf::matrix_view<const bfloat16> tokens, const routing& routes,
                     wf::matrix_view<bfloat16> by_expert);

/// `by_expert` is what the experts made of their rows.
void combine_tokens(wf::gpu_policy gpu, wf::matrix_view<const bfloat16> by_expert,
                    const routing& routes, wf::matrix_view<bfloat16> tokens);

}  // namespace example
