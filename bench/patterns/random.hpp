// Random numbers as pure functions of a position, so that host and device draw the same.
#pragma once

#include <cstdint>

#include <warpfit/core/config.hpp>

namespace bench {

using std::int32_t;
using std::int64_t;

inline constexpr int largest_seed = (1 << 20) - 1;

/// SplitMix64's finaliser.
WARPFIT_HOST_DEVICE inline std::uint64_t scramble(std::uint64_t x) {
  x += 0x9e3779b97f4a7c15U;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U;
  x = (x ^ x >> 27) * 0x94d049bb133111ebU;
  return x ^ x >> 31;
}

WARPFIT_HOST_DEVICE inline std::uint64_t random_bits(int64_t position, int seed) {
  return scramble(position + (static_cast<std::uint64_t>(seed) << 44));
}

/// Uniform in [0, 1).
WARPFIT_HOST_DEVICE inline double uniform(int64_t position, int seed) {
  return static_cast<double>(random_bits(position, seed) >> 11) * 0x1p-53;
}

}  // namespace bench
