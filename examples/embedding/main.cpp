#include <numeric>

#include "embedding/serial.hpp"
#include "example.hpp"

namespace {

using namespace example;

bool run() {
  constexpr int rows = 5000;
  constexpr int samples = 1000;
  constexpr int width = 64;
  std::vector<int> offsets = drawn<int>(samples + 1, 0, 30);
  std::exclusive_scan(offsets.begin(), offsets.end(), offsets.begin(), 0);
  const auto ids = drawn<int>(offsets.back(), 0, rows);
  // Small whole numbers, whose sums bfloat16 holds exactly.
  const auto whole = drawn<int>(rows * width, 0, 8);
  const std::vector<float> values(whole.begin(), whole.end());

  const wf::context gpu;
  const auto table = to_device(gpu, std::vector<bfloat16>(values.begin(), values.end()));
  const auto on_device = std::pair{to_device(gpu, ids), to_device(gpu, offsets)};
  const bags batch{on_device.first, on_device.second};
  wf::buffer<bfloat16> out{gpu, samples * width};
  wf::buffer<float> gradient{gpu, table.size()};
  embed(gpu, batch, wf::matrix(table, rows, width), wf::matrix(out, samples, width));
  // The output is its own gradient, for a loss of half its square.
  embed_backward(gpu, batch, wf::matrix(out, samples, width), wf::matrix(gradient, rows, width));

  const auto forward = serial::embed(ids, offsets, values, samples, width, false);
  return are_close(to_host(gpu, out), forward, 0) &&
         to_host(gpu, gradient) == serial::embed(ids, offsets, forward, rows, width, true);
}

}  // namespace

int main() { return run_example(run); }
