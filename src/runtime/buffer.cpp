#include <warpfit/runtime/buffer.hpp>

#include <cstdlib>

#include "runtime/context_state.hpp"
#include "runtime/guards.hpp"

namespace warpfit::detail {
namespace {

void* allocate_on_host(byte_count bytes) {
  void* pointer = nullptr;
  if (posix_memalign(&pointer, allocation_alignment, static_cast<std::size_t>(bytes.value())) !=
      0) {
    refuse<error>("buffer", "the host is out of memory for ", bytes);
  }
  return pointer;
}

cudaError_t allocate_with_cuda(void** pointer, std::size_t bytes, memory kind,
                               cudaStream_t stream) {
  if (kind == memory::device) return cudaMallocAsync(pointer, bytes, stream);
  if (kind == memory::pinned) return cudaMallocHost(pointer, bytes);
  return cudaMallocManaged(pointer, bytes);
}

}  // namespace

allocation allocate(host_policy /*policy*/, byte_count bytes, memory kind) {
  if (kind != memory::host) {
    refuse("buffer", "wf::host allocates only wf::memory::host; the other kinds need a context");
  }
  return {bytes.value() == 0 ? nullptr : allocate_on_host(bytes), {}};
}

allocation allocate(gpu_policy policy, byte_count bytes, memory kind) {
  context_state& state = detail::state_of(policy);
  if (kind == memory::managed && !state.device.has_managed_memory) {
    refuse("buffer", state.device.name, " has no managed memory");
  }
  if (bytes.value() == 0) return {};
  if (kind == memory::host) return {allocate_on_host(bytes), {state.shared_from_this(), kind}};
  const device_guard guard{state.device.ordinal};
  const relaxed_capture relaxed;
  void* pointer = nullptr;
  const cudaError_t code =
      allocate_with_cuda(&pointer, static_cast<std::size_t>(bytes.value()), kind, state.queue());
  if (code != cudaSuccess) throw_cuda_error(code, "buffer", concat("allocating ", bytes));
  return {pointer, {state.shared_from_this(), kind}};
}

void release_allocation::operator()(void* pointer) const noexcept {
  if (!owner) return std::free(pointer);
  const device_guard guard{owner->device.ordinal};
  const relaxed_capture relaxed;
  if (kind == memory::device) {
    if (cudaFreeAsync(pointer, owner->queue()) != cudaSuccess) cudaGetLastError();
    return;
  }
  // The other kinds have no stream-ordered free. Waiting would spoil a capture, and is not needed
  // for work that has only been recorded.
  cudaStreamCaptureStatus status{};
  if (cudaStreamIsCapturing(owner->queue(), &status) == cudaSuccess &&
      status == cudaStreamCaptureStatusNone) {
    cudaStreamSynchronize(owner->queue());
  }
  if (kind == memory::host) std::free(pointer);
  if (kind == memory::pinned) cudaFreeHost(pointer);
  if (kind == memory::managed) cudaFree(pointer);
}

}  // namespace warpfit::detail
