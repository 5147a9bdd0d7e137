// Kernels that only move bytes see words of 1 to 16 bytes in place of element types.
#pragma once

#include <vector_types.h>

#include <cstdint>

#include <warpfit/core/config.hpp>
#include <warpfit/core/pack.hpp>

namespace warpfit::detail {

/// The most arrays of a zip that one launch moves.
inline constexpr int most_columns = 8;

/// The widest word that divides every one of these addresses, sizes and strides.
template <class... Values>
int common_word(Values... values) {
  // NOLINTNEXTLINE(google-readability-casting): one cast for pointers and for integers
  const std::uint64_t bits = (std::uint64_t{widest_access} | ... | (std::uint64_t)values);
  return static_cast<int>(bits & (~bits + 1));
}

/// Calls f with a value of the word type of that size.
WARPFIT_CALLS_EITHER_SIDE
template <class F>
WARPFIT_HOST_DEVICE void with_word(int bytes, F&& f) {
  switch (bytes) {
    case 1:
      return f(std::uint8_t{});
    case 2:
      return f(std::uint16_t{});
    case 4:
      return f(std::uint32_t{});
    case 8:
      return f(0ULL);
    default:
      return f(uint4{});
  }
}

}  // namespace warpfit::detail
