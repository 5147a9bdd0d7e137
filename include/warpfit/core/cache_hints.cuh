// Hints to the caches, and to the compiler about addresses. They change speed only.
#pragma once

#include <warpfit/core/pack.hpp>

namespace warpfit::detail {

/// Prefetches a whole stretch of global memory into L2 with one instruction of one thread, and no
/// registers for the data. That keeps DRAM busy in kernels whose blocks spend most of their time
/// not loading. Before Hopper there is no such instruction, and this does nothing.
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

/// Returns the same global address, but hides from the compiler how it was computed, so that it
/// stays in registers. When registers are scarce, the compiler would otherwise recompute it for
/// each conditional load.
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

__device__ inline void touch_in_l2(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" : : "l"(__cvta_generic_to_global(address)));
}

/// Loads a pack that will not be read again. Where the type allows, it uses the streaming hint, so
/// that the caches evict it before a table that is read often.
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
