#include <numeric>

#include "embedding/embedding.hpp"
#include "example.hpp"

namespace {

using namespace example;

bool run() {
  constexpr int rows = 5000;
  constexpr int samples = 1000;
  constexpr int width = 128;
  std::vector<int> offsets = drawn<int>(samples + 1, 0, 30);
  std::exclusive_scan(offsets.begin(), offsets.end(), offsets.begin(), 0);
  const auto ids = drawn<std::int64_t>(offsets.back(), 0, rows);
  const auto first_table = drawn<float>(rows * width, 1, 2);

  const wf::context gpu;
  auto table = to_device(gpu, first_table);
  auto squares = to_device(gpu, std::vector<float>(rows));
  const auto on_device = std::pair{to_device(gpu, ids), to_device(gpu, offsets)};
  const embedding model{wf::matrix(table, rows, width), squares};
  const bags batch{on_device.first, on_device.second};
  wf::buffer<float> pooled{gpu, samples * width};
  embed(gpu, model, batch, wf::matrix(pooled, samples, width));
  // The output is its own gradient, for a loss of half its square.
  train(gpu, model, batch, wf::matrix(pooled, samples, width));

  std::vector<double> sums(samples * width);
  std::vector<double> gradients(rows * width);
  for (int sample = 0; sample < samples; ++sample) {
    for (int j = 0; j < width; ++j) {
      double& sum = sums[sample * width + j];
      for (int k = offsets[sample]; k < offsets[sample + 1]; ++k)
        sum += first_table[ids[k] * width + j];
      for (int k = offsets[sample]; k < offsets[sample + 1]; ++k)
        gradients[ids[k] * width + j] += sum;
    }
  }
  std::vector<double> mean_squares(rows);
  std::vector<double> trained(first_table.begin(), first_table.end());
  for (int cell = 0; cell < rows * width; ++cell)
    mean_squares[cell / width] += gradients[cell] * gradients[cell] / width;
  for (int cell = 0; cell < rows * width; ++cell)
    trained[cell] -=
        learning_rate * gradients[cell] / (std::sqrt(mean_squares[cell / width]) + least_norm);
  return are_close(to_host(gpu, pooled), sums, 1e-5) &&
         are_close(to_host(gpu, squares), mean_squares, 1e-5) &&
         are_close(to_host(gpu, table), trained, 1e-5);
}

}  // namespace

int main() { return run_example(run); }
