#include "runtime/memory/buffer_pool.hpp"

#include <map>
#include <mutex>

#include <warpfit/runtime/errors/cuda_check.hpp>

namespace warpfit::detail {

std::uint64_t spare_bytes(cudaMemPool_t pool) noexcept {
  std::uint64_t reserved = 0;
  std::uint64_t used = 0;
  cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &reserved);
  cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used);
  return reserved > used ? reserved - used : 0;
}

std::shared_ptr<buffer_pool> buffer_pool::of(int ordinal) {
  static std::mutex mutex;
  static std::map<int, std::weak_ptr<buffer_pool>> pools;
  const std::lock_guard lock{mutex};
  std::shared_ptr<buffer_pool> pool = pools[ordinal].lock();
  if (!pool) pools[ordinal] = pool = std::make_shared<buffer_pool>(ordinal);
  return pool;
}

buffer_pool::buffer_pool(int ordinal) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, ordinal};
  check_cuda(cudaMemPoolCreate(&pool_, &properties), "context", "cudaMemPoolCreate");
}

cudaMemPool_t buffer_pool::keeping() noexcept {
  if (!keeps_.exchange(true)) keep_up_to(UINT64_MAX);
  return pool_;
}

bool buffer_pool::trim() noexcept {
  const bool has_spare = spare_bytes(pool_) != 0;
  keep_up_to(0);
  keeps_ = false;
  cudaMemPoolTrimTo(pool_, 0);
  return has_spare;
}

void buffer_pool::keep_up_to(std::uint64_t bytes) const noexcept {
  cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &bytes);
}

}  // namespace warpfit::detail
