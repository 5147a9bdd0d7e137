// The options of sorts, top_k and search_sorted.
#pragma once

#include <warpfit/core/index_options.hpp>

namespace warpfit {
namespace option_types {

struct direction_kind;
struct direction_option {
  using kind = direction_kind;
  bool is_descending;
};

struct bits_kind;
struct bits_option {
  using kind = bits_kind;
  int bits;
};

struct side_kind;
struct after_option {
  using kind = side_kind;
};

}  // namespace option_types

/// Sorts are ascending by default, and top_k is descending.
inline constexpr option_types::direction_option ascending{false};
inline constexpr option_types::direction_option descending{true};

/// For search_sorted: the position after the keys that equal the value, and not before them.
inline constexpr option_types::after_option after{};

namespace qualified {

/// For sort: the integer keys lie from 0 to below 2^n, which saves passes. A key that does not is
/// an index_error.
template <class Integer, detail::if_integers<Integer> = 0>
option_types::bits_option bits(Integer n) {
  return {static_cast<int>(detail::checked_count("bits", "n", n, 64))};
}

}  // namespace qualified
}  // namespace warpfit
