// Counts of elements are std::int64_t. Counts of bytes are a type of their own.
#pragma once

// Single functions, since <cuda/cmath> is slow to parse and CCCL 3.0 has no <cuda/std/algorithm>.
#include <cuda/__cmath/ceil_div.h>
#include <cuda/__cmath/round_up.h>
#include <cuda/std/__algorithm/max.h>
#include <cuda/std/__algorithm/min.h>

#include <cstdint>
#include <limits>
#include <ostream>
#include <type_traits>

#include <warpfit/core/config.hpp>
#include <warpfit/core/error.hpp>

namespace warpfit {
namespace detail {

inline constexpr std::int64_t largest_count = std::numeric_limits<std::int64_t>::max();

/// 2^32 over the golden ratio. The high bits of its multiples are spread evenly.
inline constexpr unsigned golden_ratio = 2654435761U;

template <class T>
inline constexpr bool is_integer = std::is_integral_v<T> && !std::is_same_v<T, bool>;

template <class... Ts>
using if_integers = std::enable_if_t<(is_integer<Ts> && ...), int>;

template <class To, class From>
constexpr bool fits_in(From value) {
  if constexpr (std::is_signed_v<From>) {
    if (value < 0) {
      return static_cast<std::int64_t>(value) >=
             static_cast<std::int64_t>(std::numeric_limits<To>::min());
    }
  }
  return static_cast<std::uint64_t>(value) <=
         static_cast<std::uint64_t>(std::numeric_limits<To>::max());
}

/// Converts an integer of any type to a count, and throws argument_error unless it is from 0 to
/// `limit`.
template <class Integer>
constexpr std::int64_t checked_count(const char* operation, const char* argument, Integer value,
                                     std::int64_t limit = largest_count) {
  static_assert(is_integer<Integer>, "warpfit: a count of elements must be an integer");
  if (!fits_in<std::uint64_t>(value) ||
      static_cast<std::uint64_t>(value) > static_cast<std::uint64_t>(limit)) {
    refuse(operation, argument, " is ", +value, "; it must be from 0 to ", limit);
  }
  return static_cast<std::int64_t>(value);
}

constexpr std::int64_t checked_product(const char* operation, std::int64_t a, std::int64_t b) {
  if (b != 0 && a > largest_count / b) {
    refuse(operation, a, " times ", b, " is past the largest count, ", largest_count);
  }
  return a * b;
}

/// The value, forced into a range. If `low` is above `high`, as bad offsets can make it, the result
/// is `high`. cuda::std::clamp is no use in a kernel: it returns a reference to one of its three
/// arguments, for which nvcc puts them in local memory.
WARPFIT_HOST_DEVICE constexpr std::int64_t within(std::int64_t value, std::int64_t low,
                                                  std::int64_t high) {
  const std::int64_t raised = value < low ? low : value;
  return high < raised ? high : raised;
}

/// The number of bits that a count occupies: 0 for 0, 1 for 1, 2 for 2 and 3.
constexpr int bits_of(std::int64_t count) {
  return count <= 0 ? 0 : 64 - __builtin_clzll(static_cast<std::uint64_t>(count));
}

}  // namespace detail

/// A number of bytes. It converts neither from nor to an integer silently.
class byte_count {
 public:
  constexpr byte_count() = default;

  template <class Integer, detail::if_integers<Integer> = 0>
  constexpr explicit byte_count(Integer bytes)
      : bytes_{detail::checked_count("byte_count", "the number of bytes", bytes)} {}

  constexpr std::int64_t value() const noexcept { return bytes_; }

  friend constexpr byte_count operator+(byte_count a, byte_count b) {
    return byte_count{static_cast<std::uint64_t>(a.bytes_) + static_cast<std::uint64_t>(b.bytes_)};
  }
  friend constexpr bool operator==(byte_count a, byte_count b) { return a.bytes_ == b.bytes_; }
  friend constexpr bool operator!=(byte_count a, byte_count b) { return a.bytes_ != b.bytes_; }
  friend constexpr bool operator<(byte_count a, byte_count b) { return a.bytes_ < b.bytes_; }
  friend constexpr bool operator>(byte_count a, byte_count b) { return a.bytes_ > b.bytes_; }
  friend constexpr bool operator<=(byte_count a, byte_count b) { return a.bytes_ <= b.bytes_; }
  friend constexpr bool operator>=(byte_count a, byte_count b) { return a.bytes_ >= b.bytes_; }
  friend std::ostream& operator<<(std::ostream& out, byte_count count) {
    return out << count.bytes_ << " bytes";
  }

 private:
  std::int64_t bytes_ = 0;
};

template <class T, class Integer, detail::if_integers<Integer> = 0>
constexpr byte_count bytes_of(Integer count) {
  return byte_count{detail::checked_product(
      "bytes_of", detail::checked_count("bytes_of", "the count", count), sizeof(T))};
}

}  // namespace warpfit
