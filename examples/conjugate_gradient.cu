// Conjugate gradients for a CSR matrix. The scalars stay on the device, so all the iterations are
// captured as one CUDA graph and the host never waits between them.
#include <cmath>
#include <stdexcept>

#include "example.hpp"

namespace {

constexpr int side = 200;
constexpr int n = side * side;
constexpr int iterations = 60;

struct csr_matrix {
  std::vector<int> offsets{0};
  std::vector<int> columns;
  std::vector<double> values;
};

/// The five-point Laplacian on a square, plus the identity.
csr_matrix make_matrix() {
  csr_matrix m;
  for (int row = 0; row < n; ++row) {
    for (const int column : {row - side, row % side > 0 ? row - 1 : -1, row,
                             row % side + 1 < side ? row + 1 : -1, row + side}) {
      if (column < 0 || column >= n) continue;
      m.columns.push_back(column);
      m.values.push_back(column == row ? 5 : -1);
    }
    m.offsets.push_back(static_cast<int>(m.columns.size()));
  }
  return m;
}

void check(cudaError_t result) {
  if (result != cudaSuccess) throw std::runtime_error{cudaGetErrorString(result)};
}

struct ratio {
  __device__ double operator()(double a, double b) const { return b == 0 ? 0 : a / b; }
};

std::vector<double> solve(cudaStream_t stream, const csr_matrix& m, const std::vector<double>& b) {
  const wf::context gpu{stream};
  const auto offsets = to_device(gpu, m.offsets);
  const auto columns = to_device(gpu, m.columns);
  const auto values = to_device(gpu, m.values);
  auto r = to_device(gpu, b);
  auto p = to_device(gpu, b);
  wf::buffer<double> x{gpu, n}, ap{gpu, n};
  wf::buffer<double> rr{gpu, 1}, next_rr{gpu, 1}, pap{gpu, 1}, step{gpu, 1};

  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  wf::fill(gpu, x, 0);
  wf::dot(gpu, r, r, rr);
  for (int i = 0; i < iterations; ++i) {
    wf::gather_reduce(gpu, p, columns, offsets, ap, wf::sum{}, wf::weights(values));
    wf::dot(gpu, p, ap, pap);
    wf::transform(gpu, wf::zip(rr, pap), step, ratio{});
    wf::triad(gpu, x, step, p, x);
    wf::scale(gpu, -1, step, step);
    wf::triad(gpu, r, step, ap, r);
    wf::dot(gpu, r, r, next_rr);
    wf::transform(gpu, wf::zip(next_rr, rr), step, ratio{});
    wf::triad(gpu, r, step, p, p);
    std::swap(rr, next_rr);
  }
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&executable, graph));
  check(cudaGraphLaunch(executable, stream));

  std::vector<double> solution = to_host(gpu, x);
  check(cudaGraphExecDestroy(executable));
  check(cudaGraphDestroy(graph));
  return solution;
}

bool solve_and_check() {
  const csr_matrix m = make_matrix();
  std::vector<double> b(n);
  for (int i = 0; i < n; ++i) b[i] = std::sin(i);
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream));
  const std::vector<double> x = solve(stream, m, b);
  check(cudaStreamDestroy(stream));

  double squares = 0;
  for (int row = 0; row < n; ++row) {
    double residual = b[row];
    for (int k = m.offsets[row]; k < m.offsets[row + 1]; ++k)
      residual -= m.values[k] * x[m.columns[k]];
    squares += residual * residual;
  }
  std::cout << "The residual after " << iterations << " iterations is " << std::sqrt(squares)
            << '\n';
  return std::sqrt(squares) < 1e-9;
}

}  // namespace

int main() { return run_example(solve_and_check); }
