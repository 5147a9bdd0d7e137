#include "deposit/serial.hpp"
#include "example.hpp"

namespace {

using namespace example;

bool run() {
  constexpr int side = 32;
  const auto places = drawn<float>(3 * 200000, 0, side - 0.001);
  std::vector<particle> particles;
  for (std::size_t i = 0; i < places.size(); i += 3)
    particles.push_back({places[i], places[i + 1], places[i + 2], 1});

  const wf::context gpu;
  wf::buffer<float> grid{gpu, side * side * side};
  deposit(gpu, to_device(gpu, particles), side, grid);
  std::cout << "The grid holds a charge of " << wf::reduce(gpu, grid, wf::sum{}) << '\n';
  return are_close(to_host(gpu, grid), serial::deposit(particles, side), 1e-5);
}

}  // namespace

int main() { return run_example(run); }
