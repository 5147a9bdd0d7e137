// The attention layer's answer, by plain loops on the host.
#pragma once

#include <cmath>

#include "attention/attention.hpp"
#include "graphs/serial.hpp"

namespace example::serial {

template <int Heads>
std::vector<double> attend(const csr& g, const std::vector<float>& features,
                           const std::vector<per_head<Heads>>& own_terms,
                           const std::vector<per_head<Heads>>& neighbour_terms) {
  const std::size_t width = features.size() / g.vertices();
  std::vector<double> out(features.size());
  for (int v = 0; v < g.vertices(); ++v) {
    double* row = &out[v * width];
    double totals[Heads] = {};
    for (int edge = g.offsets[v]; edge < g.offsets[v + 1]; ++edge) {
      const int from = g.neighbours[edge];
      for (int h = 0; h < Heads; ++h) {
        const float sum = own_terms[v].at[h] + neighbour_terms[from].at[h];
        const double weight = std::exp(std::max(sum, leak * sum));
        totals[h] += weight;
        for (std::size_t c = h * width / Heads; c < (h + 1) * width / Heads; ++c)
          row[c] += weight * features[from * width + c];
      }
    }
    for (std::size_t c = 0; c < width && totals[0] > 0; ++c) row[c] /= totals[c * Heads / width];
  }
  return out;
}

}  // namespace example::serial
