#include "assembly/assembly.hpp"
#include "assembly/serial.hpp"
#include "example.hpp"

namespace {

using namespace example;

bool run() {
  constexpr int side = 20;
  constexpr int nodes = (side + 1) * (side + 1) * (side + 1);
  const std::vector<int> corners = serial::cube_corners(side);
  const auto shares = drawn<double>(corners.size(), 0.1, 0.15);

  const wf::context gpu;
  const assembler mesh{gpu, {to_device(gpu, corners), to_device(gpu, shares), nodes}};
  wf::buffer<double> load{gpu, nodes};
  for (int step = 0; step < 10; ++step) {
    const auto sources = drawn<double>(side * side * side, 0, step + 1);
    mesh.assemble(to_device(gpu, sources), load);
    if (!are_close(to_host(gpu, load), serial::assemble(corners, shares, sources, nodes), 1e-14))
      return false;
  }
  return true;
}

}  // namespace

int main() { return run_example(run); }
