#include "runtime/scratch.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include <warpfit/runtime/detail/gpu_call.hpp>

#include "runtime/guards.hpp"

namespace warpfit::detail {
namespace {

void* allocate_from_pool(byte_count bytes, cudaStream_t stream) {
  void* memory = nullptr;
  const cudaError_t code =
      cudaMallocAsync(&memory, static_cast<std::size_t>(bytes.value()), stream);
  if (code == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    return nullptr;
  }
  check_cuda(code, "context", "cudaMallocAsync");
  return memory;
}

void free_to_pool(void* memory, byte_count /*bytes*/, cudaStream_t stream) {
  cudaFreeAsync(memory, stream);
}

}  // namespace

scratch_arena::scratch_arena() : allocator_{allocate_from_pool, free_to_pool} {}

std::byte* scratch_arena::take(const char* operation, byte_count bytes, cudaStream_t stream,
                               cudaStream_t side) {
  const bool capturing = is_capturing(stream, operation);
  block* chosen = smallest_that_holds(bytes);
  if (chosen == nullptr) {
    const relaxed_capture relaxed;
    // Work queued before the capture may still use the smaller blocks, and no free can follow it.
    chosen = &grow(operation, bytes, capturing ? side : stream, capturing);
    if (capturing) check_cuda(cudaStreamSynchronize(side), operation, "allocating scratch");
  }
  chosen->in_graph |= capturing;
  return static_cast<std::byte*>(chosen->memory);
}

scratch_arena::block* scratch_arena::smallest_that_holds(byte_count bytes) {
  // Blocks are added in rising size.
  const auto found = std::find_if(blocks_.begin(), blocks_.end(),
                                  [&](const block& b) { return b.bytes >= bytes; });
  return found == blocks_.end() ? nullptr : &*found;
}

scratch_arena::block& scratch_arena::grow(const char* operation, byte_count bytes,
                                          cudaStream_t stream, bool keeps_all) {
  const auto exhausted = [&](const auto&... why) {
    refuse<scratch_exhausted>(operation, "this path needs ", bytes, " of scratch, ", why...);
  };
  byte_count kept;
  for (const block& b : blocks_) kept = kept + (b.in_graph || keeps_all ? b.bytes : byte_count{});
  if (limit_ && kept + bytes > *limit_) {
    exhausted("and the context's limit is ", *limit_, ", of which graphs or the capture hold ",
              kept);
  }
  void* memory = nullptr;
  if (!refused_ || bytes < *refused_) {
    if (!keeps_all) free_unused(stream);
    try {
      memory = allocator_.allocate(bytes, stream);
    } catch (const std::bad_alloc&) {
      memory = nullptr;
    }
  }
  if (memory == nullptr) {
    refused_ = std::min(bytes, refused_.value_or(bytes));
    exhausted("and the allocator was out of memory; after release_scratch() it is asked again");
  }
  if (reinterpret_cast<std::uintptr_t>(memory) % allocation_alignment != 0) {
    allocator_.deallocate(memory, bytes, stream);
    refuse(operation, "the scratch allocator returned ", memory, ", which is not aligned to ",
           allocation_alignment, " bytes");
  }
  return blocks_.emplace_back(block{memory, bytes, false, allocator_.deallocate});
}

void scratch_arena::free_unused(cudaStream_t stream) {
  const auto unused = std::stable_partition(blocks_.begin(), blocks_.end(),
                                            [](const block& b) { return b.in_graph; });
  std::for_each(unused, blocks_.end(), [&](block& b) { b.deallocate(b.memory, b.bytes, stream); });
  blocks_.erase(unused, blocks_.end());
}

void scratch_arena::release(cudaStream_t stream) {
  if (is_capturing(stream, "context")) refuse("context", "scratch cannot be freed during capture");
  const relaxed_capture relaxed;
  free_unused(stream);
  refused_.reset();
}

void scratch_arena::release_all(cudaStream_t stream) noexcept {
  for (block& b : blocks_) b.deallocate(b.memory, b.bytes, stream);
  blocks_.clear();
}

void scratch_arena::set_limit(std::optional<byte_count> limit, cudaStream_t stream) {
  if (limit && held() > *limit) release(stream);
  limit_ = limit;
  refused_.reset();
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
