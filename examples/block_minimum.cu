// A minimum for each block, in dynamic shared memory, timed block by block.
#include <algorithm>
#include <random>

#include "example.hpp"

namespace {

__global__ void block_minimum(const float* in, std::int64_t n, float* out,
                              wf::block_timer_view timer) {
  extern __shared__ float least[];
  timer.start();
  const std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  least[threadIdx.x] = i < n ? in[i] : INFINITY;
  for (unsigned left = blockDim.x; left > 1; left = (left + 1) / 2) {  // any block size
    __syncthreads();
    const unsigned partner = threadIdx.x + (left + 1) / 2;
    if (partner < left) least[threadIdx.x] = fminf(least[threadIdx.x], least[partner]);
  }
  if (threadIdx.x == 0) out[blockIdx.x] = least[0];
  timer.stop();
}

bool find_minima() {
  const wf::context gpu;
  const std::int64_t n = 1000003;
  std::vector<float> values(n);
  std::minstd_rand engine{1};
  for (float& value : values) value = static_cast<float>(engine());
  const wf::buffer<float> in = to_device(gpu, values);

  wf::fit_options options;
  options.shared = [](std::int64_t threads) { return wf::bytes_of<float>(threads); };
  const wf::launch_config config = wf::fit(gpu, block_minimum, wf::domain{n}, options);
  wf::buffer<float> out{gpu, config.grid.x};
  wf::block_timer timer{gpu, config.grid};
  wf::launch(gpu, block_minimum, config, in.data(), n, out.data(), timer.view());

  const wf::block_times times = timer.read();
  std::cout << config << ": " << times.min_cycles << " to " << times.max_cycles
            << " cycles a block, " << times.mean_cycles << " on average\n";

  std::vector<float> expected;
  for (std::int64_t first = 0; first < n; first += config.block.x) {
    expected.push_back(*std::min_element(values.begin() + first,
                                         values.begin() + std::min(first + config.block.x, n)));
  }
  return to_host(gpu, out) == expected && times.blocks.size() == expected.size();
}

}  // namespace

int main() { return run_example(find_minima); }
