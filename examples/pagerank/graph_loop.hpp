// A CUDA graph that repeats its body until a kernel there says to stop.
#pragma once

#include <functional>
#include <memory>
#include <stdexcept>

#include <warpfit/runtime/context.hpp>

namespace example {

class graph_loop {
 public:
  /// Captures what body(goes_on) queues on the context's stream.
  graph_loop(warpfit::context& gpu, const std::function<void(cudaGraphConditionalHandle)>& body) {
    cudaGraph_t graph = nullptr;
    check(cudaGraphCreate(&graph, 0));
    const std::shared_ptr<CUgraph_st> owned_graph{graph, cudaGraphDestroy};
    cudaGraphConditionalHandle goes_on = 0;
    check(cudaGraphConditionalHandleCreate(&goes_on, graph, 1, cudaGraphCondAssignDefault));
    cudaGraphNodeParams loop{};
    loop.type = cudaGraphNodeTypeConditional;
    loop.conditional.handle = goes_on;
    loop.conditional.type = cudaGraphCondTypeWhile;
    loop.conditional.size = 1;
    cudaGraphNode_t node = nullptr;
#if CUDART_VERSION >= 13000
    check(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &loop));
#else
    check(cudaGraphAddNode(&node, graph, nullptr, 0, &loop));
#endif

    // The default stream cannot be captured, so the context borrows another.
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    const std::shared_ptr<CUstream_st> owned_stream{stream, cudaStreamDestroy};
    cudaStream_t usual = gpu.stream();
    gpu.set_stream(stream);
    check(cudaStreamBeginCaptureToGraph(stream, loop.conditional.phGraph_out[0], nullptr, nullptr,
                                        0, cudaStreamCaptureModeGlobal));
    std::exception_ptr failure;
    try {
      body(goes_on);
    } catch (...) {
      failure = std::current_exception();
    }
    const cudaError_t ended = cudaStreamEndCapture(stream, nullptr);
    gpu.set_stream(usual);
    if (failure) std::rethrow_exception(failure);
    check(ended);

    cudaGraphExec_t executable = nullptr;
    check(cudaGraphInstantiate(&executable, graph));
    executable_ = {executable, cudaGraphExecDestroy};
  }

  void run_on(cudaStream_t stream) const { check(cudaGraphLaunch(executable_.get(), stream)); }

 private:
  static void check(cudaError_t code) {
    if (code != cudaSuccess) throw std::runtime_error{cudaGetErrorString(code)};
  }

  std::shared_ptr<CUgraphExec_st> executable_;
};

}  // namespace example
