#include "attention/attention.hpp"

#include <warpfit/indexed/gather_reduce.hpp>
#include <warpfit/ragged/for_each_in_segments.hpp>
#include <warpfit/ragged/softmax_segments.hpp>

namespace example {

template <int Heads>
void attend(wf::gpu_policy gpu, const attention_layer<Heads>& layer, wf::matrix_view<float> out) {
  const graph g = layer.g;
  wf::buffer<per_head<Heads>> scores{gpu, g.neighbours.size()};
  const auto score = [=, to = scores.data()] __device__(std::int64_t vertex, std::int64_t edge) {
    per_head<Heads> terms = layer.own_terms[vertex];
    const per_head<Heads> other = layer.neighbour_terms[g.neighbours[edge]];
    for (int h = 0; h < Heads; ++h) {
      const float sum = terms.at[h] + other.at[h];
      terms.at[h] = fmaxf(sum, leak * sum);
    }
    to[edge] = terms;
  };
  wf::for_each_in_segments(gpu, g.offsets, score);

  const auto by_head = wf::matrix(reinterpret_cast<float*>(scores.data()), scores.size(), Heads);
  wf::softmax_segments(gpu, by_head, g.offsets, by_head);
  wf::gather_reduce(gpu, layer.features, g.neighbours, g.offsets, out, wf::sum{},
                    wf::weights(by_head));
}

template void attend(wf::gpu_policy, const attention_layer<1>&, wf::matrix_view<float>);
template void attend(wf::gpu_policy, const attention_layer<8>&, wf::matrix_view<float>);

}  // namespace example
