#include <warpfit/runtime/buffer.hpp>

#include <cstdlib>

#include "runtime/context/state.hpp"
#include "runtime/errors/guards.hpp"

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

heap_block allocate_shared_with_host(byte_count bytes, memory kind) {
  void* pointer = nullptr;
  const auto size = static_cast<std::size_t>(bytes.value());
  const cudaError_t code =
      kind == memory::pinned ? cudaMallocHost(&pointer, size) : cudaMallocManaged(&pointer, size);
  if (code != cudaSuccess) throw_cuda_error(code, "buffer", concat("allocating ", bytes));
  return {pointer, bytes};
}

/// Whether the block comes from a lending allocator, which itself keeps memory alive for a graph.
bool is_lent(const heap_block& block) { return block.allocator && block.allocator->lends; }

heap_block allocate_with_cuda(context_state& state, byte_count bytes, memory kind) {
  context_memory& storage = state.storage;
  const capture_state capture = capture_of(state.queue());
  heap_block block = kind == memory::device ? storage.retired.reuse(bytes, capture) : heap_block{};
  if (block.memory != nullptr) return block;
  if (capture.runs_at_once()) state.free_retired();
  block = kind == memory::device ? storage.allocate_buffer(bytes, state.queue(), capture)
                                 : allocate_shared_with_host(bytes, kind);
  if (capture.is_active() && !is_lent(block)) storage.retired.adopt(block, kind, capture);
  return block;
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
  const heap_block block = allocate_with_cuda(state, bytes, kind);
  const auto lent_in = is_lent(block) ? capture_of(state.queue()).id : 0;
  return {block.memory, {state.shared_from_this(), kind, block.bytes, block.allocator, lent_in}};
}

void release_allocation::operator()(void* pointer) const noexcept {
  if (!owner) return std::free(pointer);
  const device_guard guard{owner->device.ordinal};
  const relaxed_capture relaxed;
  const capture_state capture = capture_of(owner->queue());
  const heap_block block{pointer, bytes, allocator};
  context_memory& storage = owner->storage;
  if (storage.retired.take_back(pointer, capture)) {
    if (capture.runs_at_once()) owner->free_retired();
  } else if (!capture.runs_at_once() && (lent_in == 0 || lent_in != capture.id)) {
    storage.retired.add(block, kind, capture);
  } else if (kind == memory::device && storage.heap.has_pools) {
    storage.heap.recycle(block, owner->queue());
  } else if (!owner->is_stuck()) {
    storage.free_buffer(block, kind, owner->queue());
  }
}

}  // namespace warpfit::detail
