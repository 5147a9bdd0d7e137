// What the examples share: making and moving arrays, and turning their own check into an exit
// status.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <random>
#include <string_view>
#include <vector>

#include <warpfit/warpfit.hpp>

namespace wf = warpfit;

template <class T>
wf::buffer<T> to_device(wf::gpu_policy gpu, const std::vector<T>& values) {
  wf::buffer<T> copy{gpu, values.size()};
  wf::copy(gpu, values, copy);
  gpu.synchronize();
  return copy;
}

template <class Range>
auto to_host(wf::gpu_policy gpu, const Range& values) {
  std::vector<typename Range::value_type> copy(static_cast<std::size_t>(values.size()));
  wf::copy(gpu, values, copy);
  gpu.synchronize();
  return copy;
}

/// Random values, from `low` up to `high`.
template <class T>
std::vector<T> drawn(std::size_t size, double low, double high) {
  static std::minstd_rand engine{1};
  std::vector<T> values(size);
  for (T& value : values) value = static_cast<T>(std::uniform_real_distribution{low, high}(engine));
  return values;
}

template <class T, class U>
bool are_close(const std::vector<T>& actual, const std::vector<U>& expected, double tolerance) {
  return std::equal(actual.begin(), actual.end(), expected.begin(), expected.end(),
                    [=](T a, double b) {
                      return std::abs(static_cast<double>(a) - b) <= tolerance * std::abs(b);
                    });
}

/// The exit status of an example that returns whether its result is right.
inline int run_example(bool (*example)()) {
  constexpr int skipped = 77;
  if (wf::device_count() == 0) {
    const char* required = std::getenv("WARPFIT_REQUIRE_GPU");
    std::cout << "This example needs a GPU.\n";
    return required != nullptr && std::string_view{required} == "1" ? EXIT_FAILURE : skipped;
  }
  try {
    const bool is_right = example();
    std::cout << (is_right ? "The result is right.\n" : "The result is WRONG.\n");
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
  } catch (const std::exception& failure) {
    std::cerr << failure.what() << '\n';
    return EXIT_FAILURE;
  }
}
