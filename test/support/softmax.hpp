// A random softmax, against one in double.
#pragma once

#include "support/counts.hpp"
#include "support/rows.hpp"

namespace test {

// Mostly moderate scores. Some draws lie far from 0, and some have special values.
template <class T>
std::vector<T> scores(dice& random, int64_t size) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const double middle = random.pick({0.0, 0.0, 1000.0, -1000.0});
  const int64_t masked = random.pick<int64_t>({0, 0, 2, 30});
  std::vector<double> drawn(size);
  for (double& score : drawn) {
    score = middle + static_cast<double>(random.between(-8000, 8000)) / 1000;
    if (masked != 0 && random.between(1, masked) == 1) score = -infinity;
  }
  if (size != 0 && random.one_in(3)) {
    std::fill_n(drawn.begin() + size / 3, random.size(size / 2), -infinity);
    for (const double special : {infinity, std::nan("")})
      drawn[random.between(0, size - 1)] = special;
  }
  return as<T>(drawn);
}

// `found` must have what `before` has outside the segments.
template <class T>
::testing::AssertionResult is_softmax(const std::vector<T>& in, const layout& from,
                                      const std::vector<int64_t>& offsets, std::vector<T> found,
                                      const layout& to, const std::vector<T>& before) {
  const double precision = sizeof(T) == 8 ? 1e-12 : sizeof(T) == 4 ? 2e-5 : 1e-2;
  const double least = std::is_same_v<T, __half> ? 1e-7 : 1e-37;
  const auto real = [](T value) { return wf::detail::convert<double>(value); };
  for (std::size_t s = 0; s + 1 < offsets.size(); ++s) {
    for (int64_t c = 0; c < to.columns && offsets[s] < offsets[s + 1]; ++c) {
      double most = -std::numeric_limits<double>::infinity();
      double sum = 0;
      for (int64_t i = offsets[s]; i < offsets[s + 1]; ++i)
        most = std::max(most, real(in[from.at(i, c)]));
      for (int64_t i = offsets[s]; i < offsets[s + 1]; ++i)
        sum += std::exp(real(in[from.at(i, c)]) - most);
      for (int64_t i = offsets[s]; i < offsets[s + 1]; ++i) {
        const double expected = std::exp(real(in[from.at(i, c)]) - most) / sum;
        const double actual = real(std::exchange(found[to.at(i, c)], before[to.at(i, c)]));
        const bool is_right = std::isnan(expected) ? std::isnan(actual)
                              : expected == 0
                                  ? actual == 0
                                  : std::abs(actual - expected) <= precision * expected + least;
        if (!is_right) {
          return ::testing::AssertionFailure()
                 << "row " << i << ", column " << c << " of " << to.columns
                 << ", in the segment from " << offsets[s] << " to " << offsets[s + 1] << ", is "
                 << actual << ", not " << expected;
        }
      }
    }
  }
  return same_bits(found, before);
}

template <class T>
void draw_softmax(policy_test& t) {
  const shape_draw shape{t.random};
  const layout to = shape.of(shape.count());
  const bool is_in_place = t.random.one_in(3);
  const layout from = is_in_place ? to : shape.of(to.rows);
  const auto values = scores<T>(t.random, from.size());
  const auto before = is_in_place ? values : t.random.small_values<T>(to.size());
  auto offsets = t.random.offsets(to.rows, most_drawn / 2 / shape.columns);
  const auto out = t.put(before, t.random.shift());
  const auto in = is_in_place ? out : t.put(values, t.random.shift());
  const auto starts = t.put(offsets, t.random.shift());
  const drawn_count count{t, static_cast<int64_t>(offsets.size()) - 1};
  const bool is_counted = t.random.one_in(3);
  t.call([&](auto p) {
    shape.view(from, in, to, out, [&](const auto& a, const auto& b) {
      is_counted ? wf::softmax_segments(p, a, count.first(starts), b)
                 : wf::softmax_segments(p, a, starts, b);
    });
  });
  if (is_counted) offsets.resize(count.value() + 1);
  EXPECT_TRUE(is_softmax(values, from, offsets, out.get(), to, before));
}

// The host knows that these segments are short.
template <class T>
void draw_equal_softmax(policy_test& t) {
  const shape_draw shape{t.random};
  const layout rows = shape.of(shape.count());
  const int64_t length = 1 + t.random.size(48);
  const drawn_count count{t, rows.rows / length};
  const auto values = scores<T>(t.random, rows.size());
  const auto in_place = t.put(values, t.random.shift());
  t.call([&](auto p) {
    shape.view(rows, in_place, rows, in_place, [&](const auto& a, const auto& b) {
      wf::softmax_segments(p, a, count.first(wf::equal_segments(rows.rows / length, length)), b);
    });
  });
  std::vector<int64_t> offsets;
  for (int64_t s = 0; s <= count.value(); ++s) offsets.push_back(s * length);
  EXPECT_TRUE(is_softmax(values, rows, offsets, in_place.get(), rows, values));
}

}  // namespace test
