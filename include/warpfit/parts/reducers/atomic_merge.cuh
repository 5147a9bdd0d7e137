// *target = merge(*target, value), atomically, in global or shared memory.
#pragma once

#include <warpfit/core/pack.hpp>
#include <warpfit/parts/reducers/builtin_reducers.hpp>

namespace warpfit::detail {

/// The types that CUDA's atomic functions are overloaded for.
template <class T>
using atomic_bits = std::conditional_t<sizeof(T) == 4, unsigned, unsigned long long>;
template <class T>
using atomic_integer =
    std::conditional_t<std::is_signed_v<T>, std::make_signed_t<atomic_bits<T>>, atomic_bits<T>>;

/// Returns what the target held.
///
/// Positive floating numbers are ordered like signed integers of the same bits, and negative ones
/// the other way round, like unsigned ones. So a NaN beats everything if it has the right sign,
/// which `value` is given, and nothing if not.
template <bool Greatest, class T>
__device__ T atomic_extreme(T* target, T value) {
  if constexpr (std::is_floating_point_v<T>) {
    using bits = atomic_bits<T>;
    using signed_bits = atomic_integer<T>;
    constexpr bits sign = bits{1} << (8 * sizeof(T) - 1);
    auto next = detail::from_bits<bits>(value);
    if (is_nan(value)) next = Greatest ? next & ~sign : next | sign;
    if ((next & sign) != 0)
      return detail::from_bits<T>(
          detail::atomic_extreme<!Greatest>(reinterpret_cast<bits*>(target), next));
    return detail::from_bits<T>(detail::atomic_extreme<Greatest>(
        reinterpret_cast<signed_bits*>(target), static_cast<signed_bits>(next)));
  } else {
    auto* native = reinterpret_cast<atomic_integer<T>*>(target);
    const auto next = static_cast<atomic_integer<T>>(value);
    return Greatest ? atomicMax(native, next) : atomicMin(native, next);
  }
}

/// For a target that started as the identity.
template <class T, bool Greatest>
__device__ void shared_merge(extreme_reducer<T, T, Greatest> /*extreme*/, T* target, T value) {
  detail::atomic_extreme<Greatest>(target, value);
}

template <class T>
__device__ void shared_merge(sum_reducer<T> /*sum*/, T* target, T value) {
  using native = std::conditional_t<std::is_floating_point_v<T>, T, atomic_bits<T>>;
  atomicAdd(reinterpret_cast<native*>(target), static_cast<native>(value));
}

/// The caller's output may hold a NaN of the wrong sign, so one that is met is put back.
template <class T, bool Greatest>
__device__ void global_merge(extreme_reducer<T, T, Greatest> /*extreme*/, T* target, T value) {
  const T held = detail::atomic_extreme<Greatest>(target, value);
  if (is_nan(held)) detail::atomic_extreme<Greatest>(target, held);
}

/// atomicAdd without its reply. The compiler drops the reply by itself only in kernels that have no
/// fence, and reporting a bad index needs one.
template <class T>
__device__ void global_merge(sum_reducer<T> /*sum*/, T* target, T value) {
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

/// A pack in global memory.
template <class R, class T, int N>
__device__ void atomic_merge_pack(R reducer, T* target, const pack<T, N>& values) {
#ifdef __CUDA_ARCH__
  if constexpr (has_wide_atomic<R>(__CUDA_ARCH__) && N == 4) {
    asm volatile("red.global.add.v4.f32 [%0], {%1, %2, %3, %4};"
                 :
                 : "l"(__cvta_generic_to_global(target)), "f"(values.at[0]), "f"(values.at[1]),
                   "f"(values.at[2]), "f"(values.at[3]));
  } else
#endif
  {
#pragma unroll
    for (int k = 0; k < N; ++k) detail::global_merge(reducer, target + k, values.at[k]);
  }
}

}  // namespace warpfit::detail
