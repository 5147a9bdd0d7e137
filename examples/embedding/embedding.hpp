// An embedding bag in bfloat16, forward and backward, from plain C++.
#pragma once

#include <cuda_bf16.h>

#include <warpfit/core/matrix.hpp>
#include <warpfit/runtime/policy.hpp>

namespace example {

namespace wf = warpfit;

using bfloat16 = __nv_bfloat16;

/// Bag b looks up the rows ids[offsets[b]] up to ids[offsets[b + 1]]. The bags cover all the ids.
struct bags {
  wf::span<const int> ids;
  wf::span<const int> offsets;
};

/// Row b of `out` is the sum of bag b's rows of the table.
void embed(wf::gpu_policy gpu, bags batch, wf::matrix_view<const bfloat16> table,
           wf::matrix_view<bfloat16> out);

/// Row r of `table_gradient` is the sum of the gradients of the bags that looked it up.
void embed_backward(wf::gpu_policy gpu, bags batch, wf::matrix_view<const bfloat16> out_gradient,
                    wf::matrix_view<float> table_gradient);

}  // namespace example
