#include "attention/serial.hpp"
#include "example.hpp"
#include "graphs/rmat.hpp"

namespace {

using namespace example;

template <int Heads>
bool run_layer(const wf::context& gpu, const serial::csr& g) {
  constexpr int width = 128;
  const auto features = drawn<float>(g.vertices() * width, 0, 1);
  std::vector<per_head<Heads>> own(g.vertices());
  std::vector<per_head<Heads>> others(g.vertices());
  for (int i = 0; i < g.vertices() * Heads; ++i) {
    own[i / Heads].at[i % Heads] = std::sin(i);
    others[i / Heads].at[i % Heads] = 3 * std::cos(i);
  }
  const auto rows = to_device(gpu, features);
  wf::buffer<float> out{gpu, rows.size()};
  attend<Heads>(gpu,
                {{to_device(gpu, g.offsets), to_device(gpu, g.neighbours)},
                 wf::matrix(rows, g.vertices(), width),
                 to_device(gpu, own),
                 to_device(gpu, others)},
                wf::matrix(out, g.vertices(), width));
  return are_close(to_host(gpu, out), serial::attend(g, features, own, others), 1e-4);
}

bool run() {
  const wf::context gpu;
  const serial::csr g = serial::coo_to_csr(rmat_graph(12));
  return run_layer<1>(gpu, g) && run_layer<8>(gpu, g);
}

}  // namespace

int main() { return run_example(run); }
