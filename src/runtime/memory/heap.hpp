// Where a context's device memory comes from: the user's allocator if there is one, or else CUDA.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <mutex>
#include <vector>

#include <warpfit/runtime/context.hpp>

namespace warpfit::detail {

class buffer_pool;

/// Device memory, and who takes it back.
struct heap_block {
  void* memory = nullptr;
  byte_count bytes = {};
  std::shared_ptr<const scratch_allocator> allocator = {};  // null for CUDA's
};

/// Allocates and frees in stream order. A block's `memory` is null if there is not enough. Blocks
/// may be freed on any thread.
class device_heap {
 public:
  explicit device_heap(int ordinal);

  heap_block allocate_scratch(const char* operation, byte_count bytes, cudaStream_t stream) const;
  heap_block allocate_buffer(byte_count bytes, cudaStream_t stream) const;

  /// Allocates from CUDA even if the user has set an allocator. A graph gets its fixed workspace
  /// this way.
  heap_block allocate_workspace(const char* operation, byte_count bytes, cudaStream_t stream) const;

  void free(const heap_block& block, cudaStream_t stream) const noexcept;

  /// Like free(), for a buffer on the context's own stream. The next buffer of that size on that
  /// stream may get the block from reuse().
  void recycle(const heap_block& block, cudaStream_t stream) noexcept;
  heap_block reuse(byte_count bytes);

  /// Frees the recycled blocks. False if there were none.
  bool free_recycled(cudaStream_t stream) noexcept;

  /// Hands the memory of freed buffers back to the driver: at once, and for those whose free is
  /// still queued, at the next wait. False if there is none.
  bool trim() const noexcept;

  void set_allocator(scratch_allocator allocator);
  bool lends() const { return allocator_ && allocator_->lends; }

  /// Some virtual GPUs have no memory pools. There a free waits for the device.
  bool has_pools = false;

 private:
  heap_block from_allocator(const char* operation, byte_count bytes, cudaStream_t stream) const;

  int ordinal_;
  std::shared_ptr<buffer_pool> pool_;
  std::shared_ptr<const scratch_allocator> allocator_;
  std::mutex mutex_;
  std::vector<heap_block> recycled_;  // oldest first
};

}  // namespace warpfit::detail
