#include "runtime/memory/heap.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include <warpfit/runtime/buffer.hpp>
#include <warpfit/runtime/errors/cuda_check.hpp>

#include "runtime/errors/driver.hpp"
#include "runtime/memory/buffer_pool.hpp"

namespace warpfit::detail {
namespace {

// Allocating from the pool and freeing costs about 3 microseconds, which is a fifth of the time to
// fill 16 MiB. So the heap keeps a few freed blocks of up to twice that size, and reuses them
// itself.
constexpr byte_count largest_recycled{32 << 20};
constexpr std::size_t most_recycled = 8;

/// From `pool`, or if that is null from the driver itself.
heap_block from_cuda(const char* operation, byte_count bytes, cudaMemPool_t pool,
                     cudaStream_t stream) {
  const auto size = static_cast<std::size_t>(bytes.value());
  CUdeviceptr address = 0;
  const CUresult result = pool != nullptr
                              ? driver().allocate_from_pool(&address, size, pool, stream)
                              : driver().allocate(&address, size);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) return {};
  if (result != CUDA_SUCCESS)
    throw_cuda_error(runtime_code(result), operation, concat("allocating ", bytes));
  return {reinterpret_cast<void*>(address), bytes};  // NOLINT(performance-no-int-to-ptr)
}

/// Whether an allocation from the pool is worth trying. A pool takes a tenth of a second to find
/// that the device is full, and a call that then falls back to a leaner route would pay that every
/// time. So where memory looks short, this makes a trial allocation from the driver, which fails
/// quickly and can draw on what other pools have spare.
bool may_fit(const char* operation, byte_count bytes, cudaMemPool_t pool) {
  std::size_t available = 0;
  std::size_t total = 0;
  check_cuda(cudaMemGetInfo(&available, &total), operation, "cudaMemGetInfo");
  if (bytes <= byte_count{available + spare_bytes(pool)}) return true;
  void* trial = from_cuda(operation, bytes, nullptr, nullptr).memory;
  if (trial != nullptr) cudaFree(trial);
  return trial != nullptr;
}

}  // namespace

device_heap::device_heap(int ordinal) : ordinal_{ordinal} {
  int is_supported = 0;
  check_cuda(cudaDeviceGetAttribute(&is_supported, cudaDevAttrMemoryPoolsSupported, ordinal),
             "context", "cudaDeviceGetAttribute");
  has_pools = is_supported != 0;
  if (has_pools) pool_ = buffer_pool::of(ordinal);
  recycled_.reserve(most_recycled + 1);
}

// The context caches its scratch itself, so scratch comes from the device's current pool and not
// from buffer_pool.
heap_block device_heap::allocate_workspace(const char* operation, byte_count bytes,
                                           cudaStream_t stream) const {
  cudaMemPool_t pool = nullptr;
  if (has_pools) check_cuda(cudaDeviceGetMemPool(&pool, ordinal_), operation, "finding the pool");
  if (has_pools && !may_fit(operation, bytes, pool)) return {};
  return from_cuda(operation, bytes, pool, stream);
}

heap_block device_heap::allocate_scratch(const char* operation, byte_count bytes,
                                         cudaStream_t stream) const {
  return allocator_ ? from_allocator(operation, bytes, stream)
                    : allocate_workspace(operation, bytes, stream);
}

heap_block device_heap::allocate_buffer(byte_count bytes, cudaStream_t stream) const {
  return allocator_ ? from_allocator("buffer", bytes, stream)
                    : from_cuda("buffer", bytes, has_pools ? pool_->keeping() : nullptr, stream);
}

heap_block device_heap::from_allocator(const char* operation, byte_count bytes,
                                       cudaStream_t stream) const {
  void* memory = nullptr;
  try {
    memory = allocator_->allocate(bytes, stream);
  } catch (const std::bad_alloc&) {
    return {};
  }
  if (reinterpret_cast<std::uintptr_t>(memory) % allocation_alignment != 0) {
    allocator_->deallocate(memory, bytes, stream);
    refuse(operation, "the allocator returned ", memory, ", which is not aligned to ",
           allocation_alignment, " bytes");
  }
  return {memory, bytes, allocator_};
}

void device_heap::free(const heap_block& block, cudaStream_t stream) const noexcept {
  if (block.memory == nullptr) return;
  if (block.allocator) return block.allocator->deallocate(block.memory, block.bytes, stream);
  if ((has_pools ? cudaFreeAsync(block.memory, stream) : cudaFree(block.memory)) != cudaSuccess)
    cudaGetLastError();
}

void device_heap::recycle(const heap_block& block, cudaStream_t stream) noexcept {
  if (block.allocator || block.bytes > largest_recycled) return free(block, stream);
  const std::lock_guard lock{mutex_};
  recycled_.push_back(block);
  if (recycled_.size() <= most_recycled) return;
  free(recycled_.front(), stream);
  recycled_.erase(recycled_.begin());
}

heap_block device_heap::reuse(byte_count bytes) {
  const std::lock_guard lock{mutex_};
  const auto found = std::find_if(recycled_.begin(), recycled_.end(), [&](const heap_block& block) {
    return block.bytes >= bytes && block.bytes <= bytes + bytes;
  });
  if (allocator_ || found == recycled_.end()) return {};
  heap_block block = *found;
  recycled_.erase(found);
  return block;
}

bool device_heap::free_recycled(cudaStream_t stream) noexcept {
  const std::lock_guard lock{mutex_};
  if (recycled_.empty()) return false;
  for (const heap_block& block : recycled_) free(block, stream);
  recycled_.clear();
  return true;
}

bool device_heap::trim() const noexcept { return pool_ && pool_->trim(); }

void device_heap::set_allocator(scratch_allocator allocator) {
  allocator_ = std::make_shared<const scratch_allocator>(std::move(allocator));
}

}  // namespace warpfit::detail
