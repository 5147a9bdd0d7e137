#include "runtime/memory/capture.hpp"

#include <chrono>
#include <thread>

#include "runtime/driver.hpp"

namespace warpfit::detail {

// A context exists before any stream is asked about, so the driver's functions have been fetched.
capture_state capture_of(cudaStream_t stream) noexcept {  // NOLINT(bugprone-exception-escape)
  CUstreamCaptureStatus status{};
  cuuint64_t id = 0;
  cudaGraph_t graph = nullptr;
  const CUresult result = driver().capture_info(stream, &status, &id, &graph, nullptr, nullptr);
  if (result != CUDA_SUCCESS) return {result != CUDA_ERROR_STREAM_CAPTURE_IMPLICIT};
  if (status == CU_STREAM_CAPTURE_STATUS_NONE) return {};
  return {true, id + 1, status == CU_STREAM_CAPTURE_STATUS_ACTIVE ? graph : nullptr};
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
