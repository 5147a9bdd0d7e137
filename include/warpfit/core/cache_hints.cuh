// Hints to L2. They change speed only.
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

/// A pack that is read once, and so should leave the caches before a table that is read often.
template <int N, class T>
__device__ pack<T, N> load_once(const T* pointer) {
  if constexpr (sizeof(T) * N == widest_access && N > 1) {
    return detail::from_bits<pack<T, N>>(__ldcs(reinterpret_cast<const uint4*>(pointer)));
  } else {
    return detail::load_aligned<N>(pointer);
  }
}

}  // namespace warpfit::detail
