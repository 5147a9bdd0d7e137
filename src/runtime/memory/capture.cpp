#include "runtime/memory/capture.hpp"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "runtime/errors/driver.hpp"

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

bool is_allocated_by(const capture_state& capture, const void* pointer) {
  std::size_t count = 0;
  if (capture.graph == nullptr) return false;
  if (cudaGraphGetNodes(capture.graph, nullptr, &count) != cudaSuccess || count == 0) return false;
  std::vector<cudaGraphNode_t> nodes(count);
  if (cudaGraphGetNodes(capture.graph, nodes.data(), &count) != cudaSuccess) return false;
  return std::any_of(nodes.rbegin(), nodes.rend(), [&](cudaGraphNode_t node) {
    cudaGraphNodeType type{};
    cudaMemAllocNodeParams made{};
    return cudaGraphNodeGetType(node, &type) == cudaSuccess && type == cudaGraphNodeTypeMemAlloc &&
           cudaGraphMemAllocNodeGetParams(node, &made) == cudaSuccess &&
           reinterpret_cast<std::uintptr_t>(pointer) - reinterpret_cast<std::uintptr_t>(made.dptr) <
               made.bytesize;
  });
}

}  // namespace warpfit::detail
