// One array of a key that may be a zip, without its type.
#pragma once

#include <cstdint>
#include <type_traits>

#include <warpfit/core/numeric.hpp>
#include <warpfit/core/span.hpp>

namespace warpfit::detail {

inline constexpr int largest_key = 16;

struct key_column {
  const void* keys;
  void* distinct;
  int bytes;
  std::uint64_t infinity;  // its bits; 0 for an integer
};

template <class T>
key_column key_column_of(span<const T> keys, T* distinct) {
  return {keys.data(), distinct, sizeof(T),
          std::is_same_v<T, double>          ? 0x7ff0000000000000U
          : std::is_same_v<T, float>         ? 0x7f800000U
          : std::is_same_v<T, __nv_bfloat16> ? 0x7f80U
          : std::is_same_v<T, __half>        ? 0x7c00U
                                             : 0};
}

/// So many different keys at most.
inline std::int64_t most_distinct(std::int64_t size, int key_bytes) {
  return key_bytes < 8 ? cuda::std::min<std::int64_t>(size, std::int64_t{1} << 8 * key_bytes)
                       : size;
}

}  // namespace warpfit::detail
