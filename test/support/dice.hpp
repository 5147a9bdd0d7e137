// Seeded random sizes, values, indices, offsets and tilings.
#pragma once

#include <initializer_list>
#include <limits>
#include <random>
#include <vector>

#include "support/gpu.hpp"

namespace test {

class dice {
 public:
  explicit dice(std::uint64_t seed) : engine_{seed} {}

  // From now on sizes are large, rows narrow, and indices mostly scattered.
  void favour_windows() { favours_windows_ = true; }

  int64_t between(int64_t least, int64_t most);
  bool one_in(int n) { return between(1, n) == 1; }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[between(0, static_cast<int64_t>(choices.size()) - 1)];
  }

  // From 0 to `most`, evenly over the magnitudes, and often next to a power of two.
  int64_t size(int64_t most);
  int64_t shift() { return one_in(2) ? 0 : between(1, 15); }
  int64_t width();

  // From now on `values` and `terms` are small_values.
  void keep_values_small() { keeps_values_small_ = true; }

  // Whole numbers from -7 to 7, whose floating sums are exact in any order.
  template <class T>
  std::vector<T> small_values(int64_t size) {
    std::vector<T> drawn(size);
    const int least = std::is_unsigned_v<T> ? 0 : -7;
    for (T& value : drawn) value = wf::detail::convert<T>(least + static_cast<int>(engine_() % 15));
    return drawn;
  }

  // Over the type's whole range: finite floating numbers, and random bytes for any other type.
  template <class T>
  std::vector<T> values(int64_t size) {
    using limits = std::numeric_limits<T>;
    return values_within<T>(size, limits::min_exponent - limits::digits + 1, limits::max_exponent);
  }

  // The same, but sums of these, and of products of two, neither overflow nor become subnormal.
  template <class T>
  std::vector<T> terms(int64_t size) {
    using limits = std::numeric_limits<T>;
    return values_within<T>(size, limits::min_exponent / 2 + limits::digits,
                            limits::max_exponent / 2 - 12);
  }

  // What the reducer can take.
  template <class T, class Tag>
  std::vector<T> values_for(int64_t size) {
    return std::is_same_v<Tag, wf::sum> ? terms<T>(size) : values<T>(size);
  }

  // One of the benchmark's patterns, in which one stretch may be local.
  std::vector<int64_t> indices(int64_t size, int64_t table_size);

  // Puts a few indices out of range, and returns the first one's position; -1 if there are none.
  int64_t spoil(std::vector<int64_t>& indices, int64_t table_size);

  // Short, long, skewed or mostly empty segments, which may start late and end early.
  std::vector<int64_t> offsets(int64_t size, int64_t most_segments);

  wf::tiling tiling();
  std::mt19937_64& engine() { return engine_; }

 private:
  // Floating numbers have every digit random, and exponents from a random part of those given.
  template <class T>
  std::vector<T> values_within(int64_t size, int least_exponent, int most_exponent) {
    if constexpr (wf::detail::is_number<T>) {
      if (keeps_values_small_) return small_values<T>(size);
    }
    std::vector<T> drawn(size);
    if constexpr (std::is_floating_point_v<T>) {
      const int64_t low = between(least_exponent, most_exponent);
      const int64_t high = low + this->size(most_exponent - low);
      for (T& value : drawn)
        value = static_cast<T>(floating(std::numeric_limits<T>::digits, low, high));
    } else {
      fill_bytes(drawn.data(), size * int64_t{sizeof(T)});
    }
    return drawn;
  }

  double floating(int digits, int64_t least_exponent, int64_t most_exponent);
  void fill_bytes(void* to, int64_t bytes);

  std::mt19937_64 engine_;
  bool favours_windows_ = false;
  bool keeps_values_small_ = false;
};

template <class To, class From>
std::vector<To> as(const std::vector<From>& values) {
  std::vector<To> converted;
  converted.reserve(values.size());
  for (const From& value : values) converted.push_back(wf::detail::convert<To>(value));
  return converted;
}

}  // namespace test
