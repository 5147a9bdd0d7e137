// The CUDA memory pool that device buffers come from.
#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <cstdint>
#include <memory>

namespace warpfit::detail {

/// The bytes that a pool holds and has not handed out.
std::uint64_t spare_bytes(cudaMemPool_t pool) noexcept;

/// CUDA's default pool hands freed memory back to the driver at every wait, and getting it again
/// takes hundreds of microseconds. This one keeps it. The driver still takes it when another
/// allocation of the process, such as a cudaMalloc, would otherwise fail.
class buffer_pool {
 public:
  /// All contexts of a device share one, since a pool takes 32 MiB and only a few hundred can
  /// exist.
  static std::shared_ptr<buffer_pool> of(int ordinal);

  explicit buffer_pool(int ordinal);
  buffer_pool(const buffer_pool&) = delete;
  buffer_pool& operator=(const buffer_pool&) = delete;
  buffer_pool(buffer_pool&&) = delete;
  buffer_pool& operator=(buffer_pool&&) = delete;
  ~buffer_pool() { cudaMemPoolDestroy(pool_); }

  /// The pool to allocate from. It keeps freed memory from now on.
  cudaMemPool_t keeping() noexcept;

  /// Hands the spare memory back, and keeps none until the next allocation. False if there is none.
  bool trim() noexcept;

 private:
  void keep_up_to(std::uint64_t bytes) const noexcept;

  cudaMemPool_t pool_ = nullptr;
  std::atomic<bool> keeps_{false};
};

}  // namespace warpfit::detail
