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

/// Under capture it is allocated at once, so that it is ordinary memory in every replay.
cudaError_t allocate_on_device(context_state& state, void** pointer, byte_count bytes,
                               const capture_state& capture) {
  if (capture.runs_at_once()) {
    state.free_retired();
    return state.heap.allocate(pointer, bytes, state.queue());
  }
  const cudaError_t code = state.heap.allocate(pointer, bytes, state.side_stream.get());
  return code != cudaSuccess ? code : cudaStreamSynchronize(state.side_stream.get());
}

void* allocate_with_cuda(context_state& state, byte_count bytes, memory kind) {
  const capture_state capture = capture_of(state.queue());
  void* pointer = kind == memory::device ? state.retired.reuse(bytes, capture) : nullptr;
  if (pointer != nullptr) return pointer;
  const auto size = static_cast<std::size_t>(bytes.value());
  const cudaError_t code = kind == memory::device
                               ? allocate_on_device(state, &pointer, bytes, capture)
                           : kind == memory::pinned ? cudaMallocHost(&pointer, size)
                                                    : cudaMallocManaged(&pointer, size);
  if (code != cudaSuccess) throw_cuda_error(code, "buffer", concat("allocating ", bytes));
  if (capture.is_active()) state.retired.adopt(pointer, bytes, kind, capture);
  return pointer;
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
  if (kind == memory::host)
    return {allocate_on_host(bytes), {state.shared_from_this(), kind, bytes}};
  const device_guard guard{state.device.ordinal};
  const relaxed_capture relaxed;
  return {allocate_with_cuda(state, bytes, kind), {state.shared_from_this(), kind, bytes}};
}

void release_allocation::operator()(void* pointer) const noexcept {
  if (!owner) return std::free(pointer);
  const device_guard guard{owner->device.ordinal};
  const relaxed_capture relaxed;
  const capture_state capture = capture_of(owner->queue());
  if (owner->retired.take_back(pointer, capture)) {
    if (capture.runs_at_once()) owner->free_retired();
    return;
  }
  if (!capture.runs_at_once()) return owner->retired.add(pointer, bytes, kind, capture);
  owner->free_buffer(pointer, kind, owner->queue());
}

}  // namespace warpfit::detail
