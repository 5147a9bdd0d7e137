// What differs between nvcc and a plain C++ compiler. These macros are internal, except that a user
// may define WARPFIT_NO_LIBRARY_PATH.
#pragma once

#ifdef __CUDACC__
#define WARPFIT_HOST_DEVICE __host__ __device__
#else
#define WARPFIT_HOST_DEVICE
#endif

// Marks a host-and-device template that may be handed a functor which exists on one side only.
#ifdef __NVCC__
#define WARPFIT_CALLS_EITHER_SIDE _Pragma("nv_exec_check_disable")
#else
#define WARPFIT_CALLS_EITHER_SIDE
#endif

#ifdef __CUDA_ARCH__
#define WARPFIT_UNROLL _Pragma("unroll")
#define WARPFIT_KEEP_ROLLED _Pragma("unroll 1")
#else
#define WARPFIT_UNROLL
#define WARPFIT_KEEP_ROLLED
#endif

#if defined(__CUDA_ARCH_LIST__)
#define WARPFIT_TARGETS __CUDA_ARCH_LIST__
#elif defined(__CUDACC__)
#define WARPFIT_TARGETS 0
#else
#define WARPFIT_TARGETS host
#endif

#ifdef _OPENMP
#define WARPFIT_HOST_SYSTEM omp
#else
#define WARPFIT_HOST_SYSTEM serial
#endif

// Whether the calls that this file compiles have their Thrust/CUB routes.
#if defined(__CUDACC__) && !defined(WARPFIT_NO_LIBRARY_PATH)
#define WARPFIT_WITH_LIBRARY_PATH
#define WARPFIT_ABI_PREFIX abi_
#else
#define WARPFIT_ABI_PREFIX abi_custom_
#endif

#define WARPFIT_JOIN_16(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, ...) \
  a##b##_##c##d##e##f##g##h##i##j##k##l##m##n##o##p
#define WARPFIT_JOIN(...) WARPFIT_JOIN_16(__VA_ARGS__, , , , , , , , , , , , , , )

// Hides a function from other programs and shared libraries. Each of those has its own CUDA
// runtime, which knows only its own kernels, so the dynamic linker must not bind a call to
// another's copy of the function.
#define WARPFIT_LOCAL __attribute__((visibility("hidden")))

// Has the same effect by inlining, for a template outside WARPFIT_ABI that receives a kernel's
// address.
#define WARPFIT_IN_CALLER __attribute__((always_inline))

// Exports an exception's type, so that one shared library can catch what another throws.
#define WARPFIT_SHARED __attribute__((visibility("default")))

// The inline namespace of every template whose body depends on the compiler, the architecture list,
// the library path or OpenMP, such as abi_omp_800900. Without it, link order would pick one body
// for all files.
#define WARPFIT_ABI \
  WARPFIT_JOIN(WARPFIT_ABI_PREFIX, WARPFIT_HOST_SYSTEM, WARPFIT_TARGETS) WARPFIT_LOCAL

// The same for a function whose body depends on the file's default stream.
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define WARPFIT_STREAM_ABI __attribute__((abi_tag("per_thread")))
#else
#define WARPFIT_STREAM_ABI
#endif

namespace warpfit::detail {

template <class...>
inline constexpr bool never = false;

}  // namespace warpfit::detail
