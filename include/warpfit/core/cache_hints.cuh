// Hints to the caches, and to the compiler about addresses. They change speed only.
#pragma once

#include <warpfit/core/pack.hpp>

namespace warpfit::detail {

/// One thread asks for a whole stretch of global memory, at no cost in registers. That keeps DRAM
/// busy for kernels whose blocks spend most of their time on other things than loading. Before
/// Hopper there is no such instruction, and this does nothing.
__device__ inline void prefetch_to_l2([[maybe_unused]] const void* first,
                                      [[maybe_unused]] int bytes) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  const int skipped = items_to_alignment<widest_access>(static_cast<const char*>(first));
  const int length = (bytes - skipped) & ~(widest_access - 1);
  if (length <= 0) return;
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;"
               :
               : "l"(__cvta_generic_to_global(first) + skipped), "r"(length));
#endif
}

/// The same address of global memory, kept in registers. Short of those, the compiler would work it
/// out again for each load that has a condition.
template <class T>
__device__ __forceinline__ T* pinned(T* address) {
  asm("" : "+l"(address));
  __builtin_assume(__isGlobal(address));
  return address;
}

/// The address `count` times `bytes` further on, in one instruction.
template <class T>
__device__ __forceinline__ T* advanced(T* address, int count, int bytes) {
  asm("mad.wide.s32 %0, %1, %2, %0;" : "+l"(address) : "r"(count), "r"(bytes));
  __builtin_assume(__isGlobal(address));
  return address;
}

/// Brings an address into L1, without waiting for it.
__device__ inline void touch(const void* address) {
  asm volatile("prefetch.global.L1 [%0];" : : "l"(__cvta_generic_to_global(address)));
}

/// A pack that is read once, and so should leave the caches before a table that is read often.
template <int N, class T>
__device__ pack<T, N> load_once(const T* pointer) {
  if constexpr (sizeof(T) * N == widest_access && N > 1) {
    return detail::from_bits<pack<T, N>>(__ldcs(reinterpret_cast<const uint4*>(pointer)));
  } else if constexpr (N == 1 && std::is_floating_point_v<T>) {
    return {{__ldcs(pointer)}};
  } else {
    return detail::load_aligned<N>(pointer);
  }
}

}  // namespace warpfit::detail
