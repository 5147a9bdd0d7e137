// One array of a key that may be a zip, without its type.
#pragma once

#include <cstdint>
#include <type_traits>

#include <warpfit/core/numeric.hpp>
#include <warpfit/core/span.hpp>

namespace warpfit::detail {

inline constexpr int largest_key = 16;

template <class... Ts>
inline constexpr bool are_keys =
    ((is_number<Ts> && sizeof(Ts) <= 8) && ...) && (sizeof(Ts) + ...) <= largest_key;

/// The bits of T's infinity, or 0 for an integer.
template <class T>
inline constexpr std::uint64_t infinity_bits = std::is_same_v<T, double>  ? 0x7ff0000000000000U
                                               : std::is_same_v<T, float> ? 0x7f800000U
                                               : std::is_same_v<T, __nv_bfloat16> ? 0x7f80U
                                               : std::is_same_v<T, __half>        ? 0x7c00U
                                                                                  : 0;

struct key_column {
  const void* keys;
  void* out;  // where the operation copies keys to, if it does
  int bytes;
  bool is_signed;
  std::uint64_t infinity;  // see infinity_bits
};

template <class T>
key_column key_column_of(const T* keys, T* out = nullptr) {
  return {keys, out, sizeof(T), std::is_signed_v<T> || is_real<T>, infinity_bits<T>};
}

/// The same bits for +0 and -0, and for all NaNs. `infinity` is that of a floating type.
WARPFIT_HOST_DEVICE inline std::uint64_t canonical_bits(std::uint64_t bits,
                                                        std::uint64_t infinity) {
  const std::uint64_t magnitude = bits & (infinity | (infinity - 1));
  return magnitude > infinity ? infinity + 1 : magnitude == 0 ? 0 : bits;
}

/// So many different keys at most.
inline std::int64_t most_distinct(std::int64_t size, int key_bytes) {
  return key_bytes < 8 ? cuda::std::min<std::int64_t>(size, std::int64_t{1} << 8 * key_bytes)
                       : size;
}

}  // namespace warpfit::detail
