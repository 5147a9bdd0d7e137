#include "embedding/embedding.hpp"

#include <warpfit/indexed/gather_reduce.hpp>
#include <warpfit/order/find_runs.hpp>
#include <warpfit/order/sort.hpp>
#include <warpfit/ragged/expand.hpp>

namespace example {

void embed(wf::gpu_policy gpu, const embedding& model, bags batch, wf::matrix_view<float> pooled) {
  wf::gather_reduce(gpu, model.table, batch.ids, batch.offsets, pooled, wf::sum{});
}

// The backward pass is a forward pass with the roles swapped: each row that was named has a bag of
// the samples that named it. So a row's gradient is never stored, and the bits repeat.
void train(wf::gpu_policy gpu, const embedding& model, bags batch,
           wf::matrix_view<const float> gradients) {
  // Sort the samples by the rows that they named, which is faster in 32 bits.
  const std::int64_t n = batch.ids.size();
  wf::buffer<int> samples{gpu, n}, sorted{gpu, n}, by_row{gpu, n};
  wf::expand(gpu, wf::iota<int>(gradients.extent(0)), batch.offsets, samples);
  const auto rows = wf::mapped(batch.ids, [=] __device__(std::int64_t id) -> int {
    return id >= 0 && id < model.table.extent(0) ? static_cast<int>(id) : -1;
  });
  const int row_bits = std::ilogb(model.table.extent(0)) + 1;
  wf::sort(gpu, rows, sorted, wf::carry(samples, by_row), wf::bits(row_bits));

  // The number of different rows stays on the device.
  wf::buffer<int> named{gpu, n}, starts{gpu, n + 1}, count{gpu, 1};
  wf::find_runs(gpu, sorted, named, starts, count);

  const auto adagrad = [model, named = wf::span{named}] __device__(std::int64_t i, auto gradient) {
    const int row = named[i];
    if (row < 0) return;  // a bad id, which wf::bits has reported
    const float square = gradient.reduce([](std::int64_t, float g) { return g * g; }, wf::sum{});
    const float rate = gradient.once([&] {
      return learning_rate / (sqrtf(model.squares[row] += square / gradient.size()) + least_norm);
    });
    float* weights = &model.table(row, 0);
    gradient.each([&](std::int64_t j, float g) { weights[j] -= rate * g; });
  };
  wf::gather_reduce(gpu, gradients, by_row, wf::first(starts, count),
                    wf::into_rows<float>(n, model.table.extent(1), adagrad), wf::sum{});
}

}  // namespace example
