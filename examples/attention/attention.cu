#include "attention/attention.hpp"

#include <warpfit/indexed/gather_reduce.hpp>

namespace example {
namespace {

void attend_with(wf::gpu_policy gpu, graph g, wf::matrix_view<const float> features, int heads,
                 const float* own_terms, const float* neighbour_terms, wf::matrix_view<float> out) {
  const auto score = [=] __device__(std::int64_t vertex, std::int64_t edge, std::int64_t head) {
    const std::int64_t neighbour = g.neighbours[edge];
    const float sum = own_terms[vertex * heads + head] + neighbour_terms[neighbour * heads + head];
    return fmaxf(sum, leak * sum);
  };
  wf::gather_reduce(gpu, features, g.neighbours, g.offsets, out, wf::sum{},
                    wf::softmax_weights(heads, score));
}

}  // namespace

template <int Heads>
void attend(wf::gpu_policy gpu, const attention_layer<Heads>& layer, wf::matrix_view<float> out) {
  attend_with(gpu, layer.g, layer.features, Heads,
              reinterpret_cast<const float*>(layer.own_terms.data()),
              reinterpret_cast<const float*>(layer.neighbour_terms.data()), out);
}

template void attend(wf::gpu_policy, const attention_layer<1>&, wf::matrix_view<float>);
template void attend(wf::gpu_policy, const attention_layer<8>&, wf::matrix_view<float>);

}  // namespace example
