// A training step of an embedding bag, with row-wise Adagrad.
#pragma once

#include <warpfit/core/matrix.hpp>
#include <warpfit/runtime/policy.hpp>

namespace example {

namespace wf = warpfit;

inline constexpr float learning_rate = 0.05F;
inline constexpr float least_norm = 1e-8F;

struct embedding {
  wf::matrix_view<float> table;  // row-major
  wf::span<float> squares;       // for each row, the sum of its gradients' mean squares so far
};

/// Bag b looks up the rows ids[offsets[b]] up to ids[offsets[b + 1]]. The bags cover all the ids.
struct bags {
  wf::span<const std::int64_t> ids;
  wf::span<const int> offsets;
};

/// Row b of `pooled` is the sum of bag b's rows of the table.
void embed(wf::gpu_policy gpu, const embedding& model, bags batch, wf::matrix_view<float> pooled);

/// Updates each row that the batch named, once, with the sum of its bags' gradients.
void train(wf::gpu_policy gpu, const embedding& model, bags batch,
           wf::matrix_view<const float> gradients);

}  // namespace example
