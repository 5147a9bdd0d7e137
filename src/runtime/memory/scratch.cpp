#include "runtime/memory/scratch.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include <warpfit/runtime/detail/gpu_call.hpp>

namespace warpfit::detail {
namespace {

constexpr int requests_skipped_after_a_shortage = 3;
constexpr unsigned long long no_call = 0;

scratch_allocator allocator_on(const device_heap& heap) {
  const auto allocate = [&heap](byte_count bytes, cudaStream_t stream) -> void* {
    void* memory = nullptr;
    const cudaError_t code = heap.allocate(&memory, bytes, stream);
    if (code == cudaErrorMemoryAllocation) {
      cudaGetLastError();
      return nullptr;
    }
    check_cuda(code, "context", "allocating scratch");
    return memory;
  };
  return {allocate, [&heap](void* memory, byte_count /*bytes*/, cudaStream_t stream) {
            heap.free(memory, stream);
          }};
}

}  // namespace

scratch_arena::scratch_arena(const device_heap& heap) : allocator_{allocator_on(heap)} {}

std::byte* scratch_arena::take(const asker& by, byte_count bytes) {
  const capture_state capture = capture_of(by.stream);
  block* chosen = smallest_with_room(by.call, bytes);
  if (chosen == nullptr) chosen = &grow(by, bytes, capture.is_active());
  check_cuda(chosen->graphs.add(capture), by.operation, "tying scratch to the graph");
  const byte_count start = chosen->used_by(by.call);
  chosen->call = by.call;
  chosen->used = start + bytes;
  return static_cast<std::byte*>(chosen->memory) + start.value();
}

scratch_arena::block* scratch_arena::smallest_with_room(unsigned long long call, byte_count bytes) {
  block* best = nullptr;
  for (block& b : blocks_) {
    if (b.used_by(call) + bytes <= b.bytes && (best == nullptr || b.bytes < best->bytes)) best = &b;
  }
  return best;
}

scratch_arena::block& scratch_arena::grow(const asker& by, byte_count bytes, bool is_capturing) {
  const auto exhausted = [&](const auto&... why) {
    refuse<scratch_exhausted>(by.operation, "this route needs ", bytes, " of scratch, ", why...);
  };
  // Work queued before a capture may still use the idle blocks, and no free can follow it.
  byte_count kept;
  for (const block& b : blocks_) {
    if (is_capturing || !b.is_idle(by.call)) kept = kept + b.bytes;
  }
  if (limit_ && kept + bytes > *limit_) {
    exhausted("and the context's limit is ", *limit_, ", of which graphs and this call hold ",
              kept);
  }
  if (shortage_.requests_to_skip > 0 && bytes >= shortage_.bytes) {
    --shortage_.requests_to_skip;
    exhausted("and the allocator was out of memory when it was last asked");
  }

  const relaxed_capture relaxed;
  cudaStream_t stream = is_capturing ? by.side : by.stream;
  if (!is_capturing) free_idle(by.call, stream);
  void* memory = nullptr;
  try {
    memory = allocator_.allocate(bytes, stream);
  } catch (const std::bad_alloc&) {
    memory = nullptr;
  }
  if (memory == nullptr) {
    shortage_ = {bytes, requests_skipped_after_a_shortage};
    exhausted("and the allocator is out of memory");
  }
  if (reinterpret_cast<std::uintptr_t>(memory) % allocation_alignment != 0) {
    allocator_.deallocate(memory, bytes, stream);
    refuse(by.operation, "the scratch allocator returned ", memory, ", which is not aligned to ",
           allocation_alignment, " bytes");
  }
  block& added = blocks_.emplace_back(block{memory, bytes, allocator_.deallocate});
  if (is_capturing) check_cuda(cudaStreamSynchronize(stream), by.operation, "allocating scratch");
  return added;
}

void scratch_arena::free_idle(unsigned long long call, cudaStream_t stream) {
  const auto idle = std::stable_partition(blocks_.begin(), blocks_.end(),
                                          [&](const block& b) { return !b.is_idle(call); });
  std::for_each(idle, blocks_.end(), [&](block& b) { b.deallocate(b.memory, b.bytes, stream); });
  blocks_.erase(idle, blocks_.end());
}

void scratch_arena::release(cudaStream_t stream) {
  if (!capture_of(stream).runs_at_once())
    refuse("context", "scratch cannot be freed during capture");
  await_destroyed_graphs([&] {
    return std::any_of(blocks_.begin(), blocks_.end(),
                       [](const block& b) { return b.graphs.is_held(); });
  });
  const relaxed_capture relaxed;
  free_idle(no_call, stream);
  shortage_ = {};
}

void scratch_arena::release_all(cudaStream_t stream) noexcept {
  for (block& b : blocks_) b.deallocate(b.memory, b.bytes, stream);
  blocks_.clear();
}

void scratch_arena::set_limit(std::optional<byte_count> limit, cudaStream_t stream) {
  if (limit && held() > *limit) release(stream);
  limit_ = limit;
  shortage_ = {};
}

void scratch_arena::set_allocator(scratch_allocator allocator, cudaStream_t stream) {
  if (!allocator.allocate || !allocator.deallocate) {
    refuse("context", "a scratch allocator needs both allocate and deallocate");
  }
  release(stream);
  allocator_ = std::move(allocator);
}

byte_count scratch_arena::held() const {
  byte_count total;
  for (const block& b : blocks_) total = total + b.bytes;
  return total;
}

}  // namespace warpfit::detail
