// A wf::fill_with value that a plan keeps until a gather shows which type it is for.
#pragma once

#include <any>
#include <vector>

#include <warpfit/core/numeric.hpp>
#include <warpfit/parts/read/checked_indices.hpp>

namespace warpfit::detail {

/// A number is kept as a long double, which holds every 64-bit integer; anything else as it is.
using plan_fills = std::vector<std::any>;

template <class T>
std::any plan_fill_of(const T& value) {
  if constexpr (is_number<T>) {
    return detail::convert<long double>(value);
  } else {
    return value;
  }
}

template <class Option>
plan_fills plan_fills_of([[maybe_unused]] const Option& option) {
  if constexpr (is_fill<Option>) {
    return cuda::std::apply(
        [](const auto&... value) { return plan_fills{detail::plan_fill_of(value)...}; },
        option.values);
  } else {
    return {};
  }
}

template <class T>
T plan_fill_as(const std::any& kept) {
  using stored = std::conditional_t<is_number<T>, long double, T>;
  const auto* value = std::any_cast<stored>(&kept);
  if (value == nullptr) refuse("gather", "the plan's fill value is not of the table's type");
  return detail::checked_value<T>("gather", "the plan's fill value", *value);
}

}  // namespace warpfit::detail
