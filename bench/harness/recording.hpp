#pragma once

#include <functional>
#include <memory>

#include <warpfit/runtime/context.hpp>
#include <warpfit/runtime/errors/cuda_check.hpp>

namespace bench {

/// Runs that were captured from a context's stream, as a graph to replay on the default stream.
class recording {
 public:
  recording(warpfit::context& gpu, int runs, const std::function<void()>& run) {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    const std::shared_ptr<CUstream_st> owned_stream{stream, cudaStreamDestroy};
    gpu.set_stream(stream);
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    std::exception_ptr failure;
    try {
      for (int i = 0; i < runs; ++i) run();
    } catch (...) {
      failure = std::current_exception();
    }
    cudaGraph_t graph = nullptr;
    const cudaError_t ended = cudaStreamEndCapture(stream, &graph);
    const std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)> owned{graph, cudaGraphDestroy};
    gpu.set_stream(nullptr);
    if (failure) std::rethrow_exception(failure);
    check(ended);
    cudaGraphExec_t executable = nullptr;
    check(cudaGraphInstantiate(&executable, graph));
    executable_ = {executable, cudaGraphExecDestroy};
  }

  void operator()() const { check(cudaGraphLaunch(executable_.get(), nullptr)); }

 private:
  static void check(cudaError_t code) { warpfit::detail::check_cuda(code, "bench", "a graph"); }

  std::shared_ptr<CUgraphExec_st> executable_;
};

}  // namespace bench
