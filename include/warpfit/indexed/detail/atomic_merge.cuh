// *target = merge(*target, value), atomically, in global or shared memory.
#pragma once

#include <cuda/std/bit>

#include <warpfit/core/pack.hpp>
#include <warpfit/reduce/detail/builtin_reducers.hpp>

namespace warpfit::detail {

/// The types that CUDA's atomic functions are overloaded for.
template <class T>
using atomic_bits = std::conditional_t<sizeof(T) == 4, unsigned, unsigned long long>;
template <class T>
using atomic_integer =
    std::conditional_t<std::is_signed_v<T>, std::make_signed_t<atomic_bits<T>>, atomic_bits<T>>;

template <class T>
__device__ void atomic_merge(sum_reducer<T> /*sum*/, T* target, T value) {
  using native = std::conditional_t<std::is_floating_point_v<T>, T, atomic_bits<T>>;
  atomicAdd(reinterpret_cast<native*>(target), static_cast<native>(value));
}

template <class T, bool Greatest>
__device__ void atomic_merge(extreme_reducer<T, T, Greatest> reducer, T* target, T value) {
  if constexpr (std::is_floating_point_v<T>) {
    // No instruction lets NaN win. The first swap is mostly just the read.
    using bits = atomic_bits<T>;
    auto seen = cuda::std::bit_cast<bits>(reducer.identity());
    while (reducer.beats(value, cuda::std::bit_cast<T>(seen))) {
      const bits expected = seen;
      seen = atomicCAS(reinterpret_cast<bits*>(target), expected, cuda::std::bit_cast<bits>(value));
      if (seen == expected) break;
    }
  } else if constexpr (Greatest) {
    atomicMax(reinterpret_cast<atomic_integer<T>*>(target), static_cast<atomic_integer<T>>(value));
  } else {
    atomicMin(reinterpret_cast<atomic_integer<T>*>(target), static_cast<atomic_integer<T>>(value));
  }
}

/// atomicAdd without its reply. The compiler drops the reply by itself only in kernels that have no
/// fence, and reporting a bad index needs one.
template <class T>
__device__ void add_in_global(T* target, T value) {
  const std::size_t address = __cvta_generic_to_global(target);
  if constexpr (std::is_same_v<T, float>) {
    asm volatile("red.global.add.f32 [%0], %1;" : : "l"(address), "f"(value));
  } else if constexpr (std::is_same_v<T, double>) {
    asm volatile("red.global.add.f64 [%0], %1;" : : "l"(address), "d"(value));
  } else if constexpr (sizeof(T) == 4) {
    asm volatile("red.global.add.u32 [%0], %1;" : : "l"(address), "r"(value));
  } else {
    asm volatile("red.global.add.u64 [%0], %1;" : : "l"(address), "l"(value));
  }
}

/// A pack in global memory. Hopper adds four floats with one instruction.
template <class R, class T, int N>
__device__ void atomic_merge_pack(R reducer, T* target, const pack<T, N>& values) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  if constexpr (std::is_same_v<R, sum_reducer<float>> && N == 4) {
    asm volatile("red.global.add.v4.f32 [%0], {%1, %2, %3, %4};"
                 :
                 : "l"(__cvta_generic_to_global(target)), "f"(values.at[0]), "f"(values.at[1]),
                   "f"(values.at[2]), "f"(values.at[3]));
  } else
#endif
  {
#pragma unroll
    for (int k = 0; k < N; ++k) {
      if constexpr (std::is_same_v<R, sum_reducer<T>>) {
        add_in_global(target + k, values.at[k]);
      } else {
        atomic_merge(reducer, target + k, values.at[k]);
      }
    }
  }
}

}  // namespace warpfit::detail
