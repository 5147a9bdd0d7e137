// Converting a caller's scalar, such as a fill value, to the element type of an array.
#pragma once

#include <cmath>
#include <iomanip>
#include <limits>
#include <type_traits>

#include <warpfit/core/numeric.hpp>

namespace warpfit::detail {

/// Whether To can hold the value. An integer type must hold it exactly. A floating type may round
/// it, but not to infinity.
template <class To, class From>
bool holds(From value) {
  if constexpr (!std::is_integral_v<To>) {
    const auto rounded = detail::convert<arithmetic_t<To>>(detail::convert<To>(value));
    return !std::isinf(rounded) || std::isinf(static_cast<long double>(value));
  } else if constexpr (std::is_integral_v<From>) {
    const auto cut = static_cast<To>(value);
    return static_cast<From>(cut) == value && (+cut > 0) == (+value > 0);
  } else {
    const From end = std::ldexp(From{1}, std::numeric_limits<To>::digits);
    return value == std::trunc(value) && value >= (std::is_signed_v<To> ? -end : 0) && value < end;
  }
}

/// The value as a To. It refuses a number that To does not hold.
template <class To, class From>
To checked_value([[maybe_unused]] const char* operation, [[maybe_unused]] const char* argument,
                 const From& value) {
  if constexpr (is_number<To> && std::is_enum_v<From>) {
    return detail::checked_value<To>(operation, argument,
                                     static_cast<std::underlying_type_t<From>>(value));
  } else if constexpr (std::is_enum_v<To> && is_number<From>) {
    return static_cast<To>(
        detail::checked_value<std::underlying_type_t<To>>(operation, argument, value));
  } else {
    if constexpr (is_number<To> && is_number<From> && !std::is_same_v<To, From>) {
      using number = arithmetic_t<From>;
      const auto given = detail::convert<number>(value);
      if (!detail::holds<To>(given)) {
        constexpr int digits =
            std::is_integral_v<number> ? 20 : std::numeric_limits<number>::digits10;
        const char* kind = !std::is_integral_v<To> ? "a floating number"
                           : std::is_signed_v<To>  ? "a signed integer"
                                                   : "an unsigned integer";
        detail::refuse(operation, argument, " is ", std::setprecision(digits),
                       static_cast<long double>(given), ", which does not fit the elements' type, ",
                       std::is_same_v<To, bool>
                           ? "bool"
                           : detail::concat(kind, " of ", 8 * sizeof(To), " bits"));
      }
    }
    return detail::convert<To>(value);
  }
}

}  // namespace warpfit::detail
