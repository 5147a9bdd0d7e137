// Facts about element types.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <string>
#include <type_traits>
#include <typeinfo>

#include <warpfit/core/config.hpp>
#include <warpfit/core/detail/argument_kinds.hpp>

namespace warpfit::detail {

template <class... Ts>
struct type_list {};

template <class T>
struct type_is {
  using type = T;
};

template <class T, class List>
inline constexpr bool is_listed = false;
template <class T, class... Options>
inline constexpr bool is_listed<T, type_list<Options...>> = is_one_of<T, Options...>;

template <class T>
inline constexpr bool is_narrow_float = is_one_of<T, __half, __nv_bfloat16>;

template <class T>
inline constexpr bool is_number = std::is_arithmetic_v<T> || is_narrow_float<T>;

template <class T>
inline constexpr bool is_real = std::is_floating_point_v<T> || is_narrow_float<T>;

/// The type that arithmetic on T is done in.
template <class T>
using arithmetic_t = std::conditional_t<is_narrow_float<T>, float, T>;

/// static_cast, by way of float where half or bfloat16 is on one side. Programs such as PyTorch
/// turn those types' own conversions off.
WARPFIT_CALLS_EITHER_SIDE
template <class To, class From>
WARPFIT_HOST_DEVICE To convert(const From& value) {
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (std::is_same_v<From, __half>) {
    return detail::convert<To>(__half2float(value));
  } else if constexpr (std::is_same_v<From, __nv_bfloat16>) {
    return detail::convert<To>(__bfloat162float(value));
  } else if constexpr (std::is_same_v<To, __half>) {
    return __float2half(static_cast<float>(value));
  } else if constexpr (std::is_same_v<To, __nv_bfloat16>) {
    return __float2bfloat16(static_cast<float>(value));
  } else {
    return static_cast<To>(value);
  }
}

/// A __device__ lambda without a stated return type, whose result only device code can see.
template <class F>
inline constexpr bool hides_result =
#if defined(__NVCC__) && defined(__CUDACC_EXTENDED_LAMBDA__)
    __nv_is_extended_device_lambda_closure_type(F) &&
    !__nv_is_extended_device_lambda_with_preserved_return_type(F);
#else
    false;
#endif

/// A name without spaces, for tuning keys: "f32", "i64", or the mangled name of any other type.
template <class T>
std::string type_name() {
  if constexpr (std::is_arithmetic_v<T>) {
    const char* kind = std::is_floating_point_v<T> ? "f" : std::is_signed_v<T> ? "i" : "u";
    return kind + std::to_string(8 * sizeof(T));
  } else {
    return typeid(T).name();
  }
}

template <class First, class... Rest>
std::string type_names() {
  return (type_name<First>() + ... + ("," + type_name<Rest>()));
}

/// Every bit of the result depends on every bit of x, so regular keys spread like random ones.
WARPFIT_HOST_DEVICE inline std::uint64_t mixed(std::uint64_t x) {
  constexpr std::uint64_t golden = 0x9e3779b97f4a7c15U;
  x = (x ^ x >> 32) * golden;
  x = (x ^ x >> 29) * golden;
  return x ^ x >> 32;
}

}  // namespace warpfit::detail
