#pragma once

#include <warpfit/core/count.hpp>

namespace warpfit::detail {

/// N consecutive values that one thread holds. Bit k of `present` says whether at[k] counts.
template <class Value, int N>
struct element_run {
  Value at[N];
  unsigned present;
};

/// The bits from `first` to `end` - 1, both cut to 0..N.
template <int N>
WARPFIT_HOST_DEVICE unsigned bits_between(int first, int end) {
  static_assert(N < 32);
  const auto below = [](int k) { return (1U << (k < 0 ? 0 : k > N ? N : k)) - 1; };
  return below(end) & ~below(first);
}

WARPFIT_HOST_DEVICE inline bool has_bit(unsigned bits, int k) { return (bits >> k & 1) != 0; }

}  // namespace warpfit::detail
