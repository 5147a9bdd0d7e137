#pragma once

#include <warpfit/elementwise/fill.hpp>

#include "array.hpp"

namespace binding {

/// A Python number as a T, under the library's rule for what fits.
template <class T>
T number_as(const number& given, const char* name) {
  T value{};
  try {
    std::visit([&](auto each) { wf::fill(wf::host, wf::span{&value, 1}, each); }, given);
  } catch (const wf::argument_error&) {
    throw std::invalid_argument{name + (" does not fit " + dtype_of<T>.name())};
  }
  return value;
}

}  // namespace binding
