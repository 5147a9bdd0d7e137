#include "runtime/capture.hpp"

#include <chrono>
#include <thread>

namespace warpfit::detail {

capture_state capture_of(cudaStream_t stream) noexcept {
  cudaStreamCaptureStatus status{};
  unsigned long long id = 0;
  cudaGraph_t graph = nullptr;
  const cudaError_t code = cudaStreamGetCaptureInfo(stream, &status, &id, &graph);
  if (code != cudaSuccess) {
    cudaGetLastError();
    return {code != cudaErrorStreamCaptureImplicit};
  }
  if (status == cudaStreamCaptureStatusNone) return {};
  return {true, id + 1, status == cudaStreamCaptureStatusActive ? graph : nullptr};
}

cudaError_t graph_pin::add(const capture_state& capture) {
  if (capture.graph == nullptr || is_held_by(capture)) return cudaSuccess;
  using token = std::shared_ptr<char>;
  auto copy = std::make_unique<token>(token_);
  const auto drop = [](void* held) { delete static_cast<token*>(held); };
  cudaUserObject_t object = nullptr;
  const cudaError_t made =
      cudaUserObjectCreate(&object, copy.get(), drop, 1, cudaUserObjectNoDestructorSync);
  if (made != cudaSuccess) return made;
  static_cast<void>(copy.release());  // NOLINT(bugprone-unused-return-value): the object has it
  latest_ = capture.id;
  const cudaError_t kept = cudaGraphRetainUserObject(capture.graph, object);
  cudaUserObjectRelease(object);
  return kept;
}

void await_destroyed_graphs(const std::function<bool()>& any_held) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds{5};
  while (any_held() && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
}

}  // namespace warpfit::detail
