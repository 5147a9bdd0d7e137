// Trailing options, which may come in any order.
#pragma once

#include <type_traits>

#include <warpfit/core/detail/argument_kinds.hpp>

namespace warpfit::detail {

/// An option has a member type `kind`; options of one kind exclude each other.
template <class Option, class Kind, class = void>
inline constexpr bool is_of_kind = false;
template <class Option, class Kind>
inline constexpr bool is_of_kind<Option, Kind, std::void_t<typename Option::kind>> =
    std::is_same_v<typename Option::kind, Kind>;

/// For overloads that differ in where their options start. A range or a reducer of the caller's may
/// have a `kind` too.
template <class Given, class = void>
inline constexpr bool is_option = false;
template <class Given>
inline constexpr bool is_option<Given, std::void_t<typename std::decay_t<Given>::kind>> =
    !is_range<Given> && !is_valid<identity_t, std::decay_t<Given>>;

template <class... Kinds>
struct accepted_options {
  template <class Kind, class... Options>
  static constexpr int count = (0 + ... + (is_of_kind<Options, Kind> ? 1 : 0));

  template <class... Options>
  static constexpr void check() {
    static_assert((0 + ... + count<Kinds, Options...>) == sizeof...(Options),
                  "warpfit: this operation does not take that option");
    static_assert(
        ((count<Kinds, Options...> <= 1) && ...),
        "warpfit: two of these options exclude each other; pass one of wf::skip, wf::clamp and "
        "wf::fill_with, and one wf::carry of zips");
  }
};

/// The option of that kind, or `fallback`.
template <class Kind, class Fallback>
Fallback option_or(Fallback fallback) {
  return fallback;
}

template <class Kind, class Fallback, class First, class... Rest>
auto option_or(Fallback fallback, const First& first, const Rest&... rest) {
  if constexpr (is_of_kind<First, Kind>) {
    return first;
  } else {
    return detail::option_or<Kind>(fallback, rest...);
  }
}

}  // namespace warpfit::detail
