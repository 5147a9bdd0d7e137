#include <numeric>

#include "example.hpp"
#include "experts/experts.hpp"

namespace {

using namespace example;

constexpr int tokens = 300;
constexpr int experts = 32;
constexpr int width = 64;

/// A token's experts, the best first.
std::vector<int> best_experts(const float* logits) {
  std::vector<int> order(experts);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return logits[a] > logits[b]; });
  order.resize(choices);
  return order;
}

bool run() {
  constexpr int rows = tokens * choices + experts * (tile_rows - 1);
  const auto logits = drawn<float>(tokens * experts, -2, 2);
  const auto values = drawn<float>(tokens * width, 1, 2);
  const std::vector<bfloat16> in(values.begin(), values.end());

  const wf::context gpu;
  wf::buffer<int> chosen{gpu, tokens * choices};
  wf::buffer<float> weights{gpu, tokens * choices};
  wf::buffer<int> places{gpu, tokens * choices};
  wf::buffer<int> offsets{gpu, experts + 1};
  wf::buffer<bfloat16> by_expert{gpu, rows * width};
  wf::buffer<bfloat16> out{gpu, tokens * width};
  const routing routes{chosen, weights, places, offsets};
  wf::fill(gpu, by_expert, 0);
  dispatch_tokens(gpu, wf::matrix(to_device(gpu, logits), tokens, experts),
                  wf::matrix(to_device(gpu, in), tokens, width), routes,
                  wf::matrix(by_expert, rows, width));

  // In place of the matrix products, expert e multiplies its rows by e + 1.
  const std::vector<int> starts = to_host(gpu, offsets);
  for (int e = 0; e < experts; ++e) {
    if (starts[e] % tile_rows != 0) return false;
    const wf::span own{by_expert.data() + starts[e] * width, (starts[e + 1] - starts[e]) * width};
    std::vector<bfloat16> products = to_host(gpu, own);
    for (bfloat16& value : products) value = static_cast<float>(value) * static_cast<float>(e + 1);
    wf::copy(gpu, products, own);
  }
  combine_tokens(gpu, wf::matrix(by_expert, rows, width), routes, wf::matrix(out, tokens, width));

  std::vector<double> expected(in.size());
  for (int token = 0; token < tokens; ++token) {
    double weighted = 0;
    double total = 0;
    for (const int e : best_experts(&logits[token * experts])) {
      weighted += std::exp(logits[token * experts + e]) * (e + 1);
      total += std::exp(logits[token * experts + e]);
    }
    for (int cell = token * width; cell < (token + 1) * width; ++cell)
      expected[cell] = weighted / total * static_cast<float>(in[cell]);
  }
  return are_close(to_host(gpu, out), expected, 0.01);
}

}  // namespace

int main() { return run_example(run); }
