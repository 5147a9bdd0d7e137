// Seeded random sizes, values, indices, offsets and tilings.
#pragma once

#include <initializer_list>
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

  // Small whole numbers, whose floating sums are exact in any order; or random bytes.
  template <class T>
  std::vector<T> values(int64_t size) {
    std::vector<T> drawn(size);
    if constexpr (wf::detail::is_number<T>) {
      const int least = std::is_unsigned_v<T> ? 0 : -7;
      for (T& value : drawn)
        value = wf::detail::convert<T>(least + static_cast<int>(engine_() % 15));
    } else {
      fill_bytes(drawn.data(), size * int64_t{sizeof(T)});
    }
    return drawn;
  }

  // Uniform, Zipf, all equal, sorted, clustered, in runs, or uniform but for one local stretch.
  std::vector<int64_t> indices(int64_t size, int64_t table_size);

  // Puts a few indices out of range, and returns the first one's position; -1 if there are none.
  int64_t spoil(std::vector<int64_t>& indices, int64_t table_size);

  // Short, long, skewed or mostly empty segments, which may start late and end early.
  std::vector<int64_t> offsets(int64_t size, int64_t most_segments);

  wf::tiling tiling();
  std::mt19937_64& engine() { return engine_; }

 private:
  void fill_bytes(void* to, int64_t bytes);

  std::mt19937_64 engine_;
  bool favours_windows_ = false;
};

template <class To, class From>
std::vector<To> as(const std::vector<From>& values) {
  std::vector<To> converted;
  converted.reserve(values.size());
  for (const From& value : values) converted.push_back(wf::detail::convert<To>(value));
  return converted;
}

}  // namespace test
