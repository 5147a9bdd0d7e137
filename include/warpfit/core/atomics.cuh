// Atomic accesses to global memory that are ordered across the device. They are the instructions of
// cuda::atomic_ref with thread_scope_device, whose header would lengthen every user's compile.
#pragma once

#include <cstdint>

namespace warpfit::detail {

__device__ __forceinline__ unsigned load_relaxed(const unsigned& word) {
  unsigned value = 0;
  asm volatile("ld.relaxed.gpu.b32 %0, [%1];" : "=r"(value) : "l"(&word) : "memory");
  return value;
}

__device__ __forceinline__ std::uint64_t load_relaxed(const std::uint64_t& word) {
  std::uint64_t value = 0;
  asm volatile("ld.relaxed.gpu.b64 %0, [%1];" : "=l"(value) : "l"(&word) : "memory");
  return value;
}

__device__ __forceinline__ void store_relaxed(std::uint64_t& word, std::uint64_t value) {
  asm volatile("st.relaxed.gpu.b64 [%0], %1;" : : "l"(&word), "l"(value) : "memory");
}

// Each of the additions returns what the word held before.

__device__ __forceinline__ std::uint64_t add_relaxed(std::uint64_t& word, std::uint64_t term) {
  std::uint64_t before = 0;
  asm volatile("atom.add.relaxed.gpu.u64 %0, [%1], %2;"
               : "=l"(before)
               : "l"(&word), "l"(term)
               : "memory");
  return before;
}

__device__ __forceinline__ unsigned add_release(unsigned& word, unsigned term) {
  unsigned before = 0;
  asm volatile("atom.add.release.gpu.u32 %0, [%1], %2;"
               : "=r"(before)
               : "l"(&word), "r"(term)
               : "memory");
  return before;
}

__device__ __forceinline__ unsigned add_acq_rel(unsigned& word, unsigned term) {
  unsigned before = 0;
  asm volatile("atom.add.acq_rel.gpu.u32 %0, [%1], %2;"
               : "=r"(before)
               : "l"(&word), "r"(term)
               : "memory");
  return before;
}

__device__ __forceinline__ void fence_acq_rel() { asm volatile("fence.acq_rel.gpu;" ::: "memory"); }

}  // namespace warpfit::detail
