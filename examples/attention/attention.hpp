// A graph attention layer, after its matrix products.
#pragma once

#include <warpfit/core/matrix.hpp>

#include "graphs/graphs.hpp"

namespace example {

/// Aligned, so that a thread moves all of them as vectors.
template <int Heads>
struct alignas(Heads % 4 == 0 ? 16 : 4) per_head {
  float at[Heads];
};

/// An edge's score is the leaky ReLU of its vertex's own term plus its neighbour's term.
template <int Heads>
struct attention_layer {
  graph g;
  wf::matrix_view<const float> features;  // a row for each vertex; the heads share its columns
  wf::span<const per_head<Heads>> own_terms;
  wf::span<const per_head<Heads>> neighbour_terms;
};

inline constexpr float leak = 0.2F;

/// Row v of `out` is the mean of its neighbours' features, weighted by the softmax of the scores.
/// It is compiled for 1 and 8 heads.
template <int Heads>
void attend(wf::gpu_policy gpu, const attention_layer<Heads>& layer, wf::matrix_view<float> out);

}  // namespace example
