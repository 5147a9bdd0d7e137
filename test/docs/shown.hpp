// Values as the manual's worked examples show them.
#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <sstream>
#include <string>
#include <vector>

#include <warpfit/warpfit.hpp>

namespace wf = warpfit;

inline std::string shown(const std::string& text) { return text; }

inline std::string shown(double value) {
  std::ostringstream out;
  out.precision(4);
  out << value;
  return std::isnan(value) ? "nan" : out.str();
}

template <class T>
std::string shown(const std::vector<T>& values) {
  std::string text;
  for (const T& value : values) text += (text.empty() ? "" : " ") + shown(value);
  return text;
}

/// Bars mark rows and segments for the reader.
inline std::string without_bars(std::string text) {
  for (auto bar = text.find("| "); bar != std::string::npos; bar = text.find("| "))
    text.erase(bar, 2);
  return text;
}
