// A graph outlives its context, and cudaDeviceReset ends both. What the context kept for the graph
// must not be freed after that, since its addresses may be a later context's.
#include <warpfit/elementwise/fill.hpp>
#include <warpfit/reduce/reduce.hpp>

namespace wf = warpfit;

namespace {

bool sums_in_a_graph_that_is_never_destroyed() {
  cudaStream_t stream = nullptr;
  if (cudaStreamCreate(&stream) != cudaSuccess) return false;
  const wf::context gpu{stream};
  wf::buffer<int> ones{gpu, 1 << 20};
  wf::buffer<int> total{gpu, 1};
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  wf::fill(gpu, ones, 1);
  wf::reduce(gpu, ones, total, wf::sum{});
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph);
  cudaGraphDestroy(graph);
  cudaGraphLaunch(executable, stream);
  return wf::reduce(gpu, total, wf::sum{}) == 1 << 20;
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape): any failure is the test's
  if (wf::device_count() == 0) return 77;
  for (int round = 0; round < 3; ++round) {
    if (!sums_in_a_graph_that_is_never_destroyed() || cudaGetLastError() != cudaSuccess) return 1;
    if (cudaDeviceReset() != cudaSuccess) return 1;
  }
  return 0;
}
