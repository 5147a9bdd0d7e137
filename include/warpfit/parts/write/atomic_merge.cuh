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

/// The value as a target of the reducer's atomics may hold it: a NaN gets the sign that wins in
/// as_integer_extreme.
template <class R, class T>
__device__ T as_target(R /*reducer*/, T value) {
  return value;
}

template <class T, bool Greatest>
__device__ T as_target(extreme_reducer<T, T, Greatest> /*extreme*/, T value) {
  using bits = atomic_bits<T>;
  constexpr bits sign = bits{1} << (8 * sizeof(T) - 1);
  const auto given = detail::from_bits<bits>(value);
  return is_nan(value) ? detail::from_bits<T>(Greatest ? given & ~sign : given | sign) : value;
}

/// Turns a minimum or maximum of T into one of integers, which have atomics. It calls
/// merge(greatest, target, bits), where `greatest` says whether to use atomicMax or atomicMin.
///
/// Positive floating numbers are ordered like the signed integers with the same bits. Negative ones
/// are in the reverse order of the unsigned integers with the same bits. A NaN therefore wins every
/// comparison with one sign and loses every one with the other, so a NaN in `value` is given the
/// winning sign.
template <bool Greatest, class T, class Merge>
__device__ void as_integer_extreme(T* target, T value, Merge merge) {
  using integer = atomic_integer<T>;
  if constexpr (std::is_floating_point_v<T>) {
    using bits = atomic_bits<T>;
    constexpr bits sign = bits{1} << (8 * sizeof(T) - 1);
    const auto next =
        detail::from_bits<bits>(detail::as_target(extreme_reducer<T, T, Greatest>{}, value));
    if ((next & sign) != 0) return merge(!Greatest, reinterpret_cast<bits*>(target), next);
    merge(Greatest, reinterpret_cast<integer*>(target), static_cast<integer>(next));
  } else {
    merge(Greatest, reinterpret_cast<integer*>(target), static_cast<integer>(value));
  }
}

/// Merges into shared memory. The target must have started as the identity or come from
/// as_target(), so that it cannot hold a NaN of the losing sign.
template <class T, bool Greatest>
__device__ void shared_merge(extreme_reducer<T, T, Greatest> /*extreme*/, T* target, T value) {
  detail::as_integer_extreme<Greatest>(target, value, [](bool greatest, auto* to, auto next) {
    greatest ? atomicMax(to, next) : atomicMin(to, next);
  });
}

template <class T>
__device__ void shared_merge(sum_reducer<T> /*sum*/, T* target, T value) {
  using native = std::conditional_t<std::is_floating_point_v<T>, T, atomic_bits<T>>;
  atomicAdd(reinterpret_cast<native*>(target), static_cast<native>(value));
}

/// Shared memory adds floating numbers by a loop of compare-and-swap. From Hopper on, one loop can
/// take a whole pack.
template <class R, class T, int N>
__device__ void shared_merge(R reducer, pack<T, N>* target, const pack<T, N>& values) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  if constexpr (std::is_floating_point_v<T> && std::is_same_v<R, sum_reducer<T>> &&
                sizeof values == sizeof(uint4)) {
    auto* bits = reinterpret_cast<uint4*>(target);
    const auto address = static_cast<unsigned>(__cvta_generic_to_shared(bits));
    uint4 seen;
    asm volatile("ld.relaxed.cta.shared.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(seen.x), "=r"(seen.y), "=r"(seen.z), "=r"(seen.w)
                 : "r"(address));
    for (bool is_done = false; !is_done;) {
      auto sums = detail::from_bits<pack<T, N>>(seen);
#pragma unroll
      for (int k = 0; k < N; ++k) sums.at[k] += values.at[k];
      const uint4 held = atomicCAS_block(bits, seen, detail::from_bits<uint4>(sums));
      is_done =
          ((held.x ^ seen.x) | (held.y ^ seen.y) | (held.z ^ seen.z) | (held.w ^ seen.w)) == 0;
      seen = held;
    }
  } else
#endif
  {
#pragma unroll
    for (int k = 0; k < N; ++k) detail::shared_merge(reducer, &target->at[k], values.at[k]);
  }
}

/// atomicMax or atomicMin as a `red` instruction, which returns nothing. The global_merge of sums
/// says why that is written in PTX.
template <class Integer>
__device__ void send_extreme(bool greatest, Integer* target, Integer value) {
  const std::size_t address = __cvta_generic_to_global(target);
  if constexpr (sizeof(Integer) == 4 && std::is_signed_v<Integer>) {
    if (greatest) asm volatile("red.global.max.s32 [%0], %1;" : : "l"(address), "r"(value));
    if (!greatest) asm volatile("red.global.min.s32 [%0], %1;" : : "l"(address), "r"(value));
  } else if constexpr (sizeof(Integer) == 4) {
    if (greatest) asm volatile("red.global.max.u32 [%0], %1;" : : "l"(address), "r"(value));
    if (!greatest) asm volatile("red.global.min.u32 [%0], %1;" : : "l"(address), "r"(value));
  } else if constexpr (std::is_signed_v<Integer>) {
    if (greatest) asm volatile("red.global.max.s64 [%0], %1;" : : "l"(address), "l"(value));
    if (!greatest) asm volatile("red.global.min.s64 [%0], %1;" : : "l"(address), "l"(value));
  } else {
    if (greatest) asm volatile("red.global.max.u64 [%0], %1;" : : "l"(address), "l"(value));
    if (!greatest) asm volatile("red.global.min.u64 [%0], %1;" : : "l"(address), "l"(value));
  }
}

/// Whether to load the target before the atomic. A floating minimum or maximum must, because the
/// caller's output may hold a NaN of the losing sign, which the atomic would overwrite. A stale
/// value is good enough, since a target only gets more extreme. The load also saves the atomics
/// that would change nothing.
template <class R>
inline constexpr bool looks_first = false;
template <class T, bool Greatest>
inline constexpr bool looks_first<extreme_reducer<T, T, Greatest>> = std::is_floating_point_v<T>;

template <class T, bool Greatest>
__device__ void global_merge(extreme_reducer<T, T, Greatest> /*extreme*/, T* target, T value) {
  detail::as_integer_extreme<Greatest>(target, value, [](bool greatest, auto* to, auto next) {
    detail::send_extreme(greatest, to, next);
  });
}

/// atomicAdd as a `red` instruction, which returns nothing. The compiler makes that change itself
/// only in kernels without a fence, and reporting a bad index needs a fence.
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

/// Loads a pack of targets from global memory if the reducer looks_first, and otherwise does
/// nothing.
template <class R, int N, class T>
__device__ pack<T, N> look_at([[maybe_unused]] const T* target) {
  if constexpr (looks_first<R>) {
    return detail::load_aligned<N>(target);
  } else {
    return {};
  }
}

/// Merges a pack into global memory. `seen` comes from look_at(), which is a separate step so that
/// a thread can have several of those loads in flight.
template <class R, class T, int N>
__device__ void atomic_merge_pack(R reducer, T* target, const pack<T, N>& values,
                                  [[maybe_unused]] const pack<T, N>& seen) {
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
    for (int k = 0; k < N; ++k) {
      if constexpr (looks_first<R>) {
        if (!R::beats(values.at[k], seen.at[k])) continue;
      }
      detail::global_merge(reducer, target + k, values.at[k]);
    }
  }
}

template <class R, class T, int N>
__device__ void atomic_merge_pack(R reducer, T* target, const pack<T, N>& values) {
  detail::atomic_merge_pack(reducer, target, values, detail::look_at<R, N>(target));
}

/// A floating minimum or maximum without the load before it. The atomic's result shows whether it
/// has overwritten a NaN, and if so the NaN is merged back in.
template <class T, bool Greatest, int Items, class Exists, class Target>
__device__ __forceinline__ void exchange_extremes(extreme_reducer<T, T, Greatest> reducer,
                                                  const pack<T, 1> (&values)[Items], Exists exists,
                                                  Target target) {
  T before[Items] = {};
#pragma unroll
  for (int k = 0; k < Items; ++k) {
    if (!exists(k)) continue;
    detail::as_integer_extreme<Greatest>(
        target(k), values[k].at[0], [&](bool greatest, auto* to, auto next) {
          before[k] = detail::from_bits<T>(greatest ? atomicMax(to, next) : atomicMin(to, next));
        });
  }
#pragma unroll
  for (int k = 0; k < Items; ++k) {
    if (is_nan(before[k])) detail::global_merge(reducer, target(k), before[k]);
  }
}

/// Merges values[k] into target(k) for each k that exists. With `has_few_repeats`, most values are
/// the first to reach their target, so loading the target first would save no atomics.
template <class R, class T, int N, int Items, class Exists, class Target>
__device__ __forceinline__ void atomic_merge_each(R reducer, const pack<T, N> (&values)[Items],
                                                  Exists exists, Target target,
                                                  [[maybe_unused]] bool has_few_repeats) {
  if constexpr (looks_first<R> && N == 1) {
    if (has_few_repeats) return detail::exchange_extremes(reducer, values, exists, target);
  }
  pack<T, N> seen[Items] = {};
#pragma unroll
  for (int k = 0; k < Items; ++k) {
    if (exists(k)) seen[k] = detail::look_at<R, N>(target(k));
  }
#pragma unroll
  for (int k = 0; k < Items; ++k) {
    if (exists(k)) detail::atomic_merge_pack(reducer, target(k), values[k], seen[k]);
  }
}

/// The starting value of a partial result that will be merged into the output.
template <class R>
__device__ auto neutral_state() {
  return detail::neutral(R{}).identity();
}

/// Whether a partial result differs from neutral_state(). If not, its atomic can be skipped.
template <class R, class T>
__device__ bool has_changed(T state) {
  return detail::from_bits<atomic_bits<T>>(state) !=
         detail::from_bits<atomic_bits<T>>(T{detail::neutral_state<R>()});
}

}  // namespace warpfit::detail
