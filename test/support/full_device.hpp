// A device with no memory left.
#pragma once

#include <list>
#include <memory>

#include "support/gpu.hpp"

namespace test {

// Takes all of the device's memory that comes in pieces of 1 MiB or more.
inline std::list<std::shared_ptr<void>> all_free_memory() {
  std::list<std::shared_ptr<void>> taken;
  for (std::size_t bytes = std::size_t{1} << 38; bytes >= 1 << 20; bytes /= 2) {
    for (void* memory = nullptr; cudaMalloc(&memory, bytes) == cudaSuccess;)
      taken.emplace_back(memory, cudaFree);
  }
  EXPECT_EQ(cudaGetLastError(), cudaErrorMemoryAllocation);
  return taken;
}

}  // namespace test
