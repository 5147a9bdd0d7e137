// Built with per-thread default streams, beside a file that is not.
#include "../../examples/example.hpp"

wf::context legacy_context();

namespace {

/// It gives up after some seconds, so that a wait shows as a failure and not as a hang.
__global__ void wait_for(volatile int* flag) {
  const long long start = clock64();
  while (*flag == 0 && clock64() - start < 5000000000) {
  }
}

bool sums_while_another_stream_is_busy(const wf::context& gpu, const wf::buffer<float>& values) {
  wf::buffer<int> flag{gpu, 1, wf::memory::pinned};
  cudaStream_t other = nullptr;
  cudaStreamCreate(&other);
  *flag.data() = 0;
  wait_for<<<1, 1, 0, other>>>(flag.data());
  const float total = wf::reduce(gpu, values, wf::sum{});
  const bool was_busy = cudaStreamQuery(other) == cudaErrorNotReady;
  *flag.data() = 1;
  cudaStreamSynchronize(other);
  cudaStreamDestroy(other);
  return was_busy && total == 6;
}

bool is_captured_from_stream_0(const wf::context& gpu, wf::buffer<float>& values) {
  cudaGraph_t graph = nullptr;
  std::size_t nodes = 0;
  cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal);
  wf::fill(gpu, values, 1);
  cudaStreamEndCapture(nullptr, &graph);
  cudaGraphGetNodes(graph, nullptr, &nodes);
  cudaGraphDestroy(graph);
  return nodes == 1;
}

bool takes_this_files_stream() {
  const wf::context gpu;
  auto values = to_device(gpu, std::vector<float>{1, 2, 3});
  // Loading a kernel waits for the device, so the sum runs once before.
  return wf::reduce(gpu, values, wf::sum{}) == 6 &&
         sums_while_another_stream_is_busy(gpu, values) && is_captured_from_stream_0(gpu, values) &&
         legacy_context().stream() == cudaStreamLegacy;
}

}  // namespace

int main() { return run_example(takes_this_files_stream); }
