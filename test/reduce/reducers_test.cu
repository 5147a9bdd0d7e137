// The reducers and input types that are not precompiled, on whole ranges.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/policies.hpp"

namespace test {
namespace {

constexpr float inf = std::numeric_limits<float>::infinity();

template <class T, class Tag>
auto of(policy_test& t, const std::vector<T>& values, Tag tag) {
  const auto in = t.put(values, t.random.shift());
  decltype(wf::reduce(wf::host, values, tag)) result{};
  t.call([&](auto p) { result = wf::reduce(p, in, tag); });
  return result;
}

void draw_extremes(policy_test& t) {
  auto values = t.random.values<float>(1 + t.random.size(most_drawn));
  for (int i = 0; i < 3; ++i)
    values[t.random.between(0, static_cast<int64_t>(values.size()) - 1)] =
        t.random.pick<float>({-9, 9});
  const auto least = std::min_element(values.begin(), values.end());
  const auto greatest = std::max_element(values.begin(), values.end());
  const auto [index, value] = of(t, values, wf::argmax{});
  EXPECT_EQ(index, greatest - values.begin());
  EXPECT_EQ(value, *greatest);
  const auto bytes = t.random.values<std::int8_t>(static_cast<int64_t>(values.size()));
  EXPECT_EQ(of(t, bytes, wf::argmin{}).index,
            std::min_element(bytes.begin(), bytes.end()) - bytes.begin());
  const auto [low, high] = of(t, values, wf::minmax{});
  EXPECT_TRUE(low == *least && high == *greatest);
}

void draw_statistics(policy_test& t) {
  const auto values = t.random.small_values<int>(1 + t.random.size(most_drawn));
  const auto n = static_cast<double>(values.size());
  const int64_t total = std::accumulate(values.begin(), values.end(), int64_t{0});
  const double mean = static_cast<double>(total) / n;
  double variance = 0;
  for (const int value : values) variance += (value - mean) * (value - mean) / n;
  EXPECT_EQ(of(t, as<std::int8_t>(values), wf::sum{}), total);
  EXPECT_EQ(of(t, as<__half>(values), wf::sum{}), static_cast<float>(total));
  EXPECT_FLOAT_EQ(of(t, as<__nv_bfloat16>(values), wf::mean{}), static_cast<float>(mean));
  const auto found = of(t, as<float>(values), wf::moments{});
  EXPECT_EQ(found.count, static_cast<int64_t>(values.size()));
  EXPECT_NEAR(found.mean, mean, 1e-4);
  EXPECT_NEAR(found.variance, variance, 1e-3);
}

// The reducers with wider states keep every digit of a 64-bit value.
void draw_wide_values(policy_test& t) {
  const int64_t size = 1 + t.random.size(most_drawn);
  const auto integers = t.random.values<int64_t>(size);
  const auto greatest = std::max_element(integers.begin(), integers.end());
  const auto [index, value] = of(t, integers, wf::argmax{});
  EXPECT_TRUE(index == greatest - integers.begin() && value == *greatest);

  const auto doubles = t.random.terms<double>(size);
  long double total = 0;
  long double magnitude = 0;
  for (const double term : doubles) {
    total += term;
    magnitude += std::fabs(term);
  }
  EXPECT_LE(std::fabs(of(t, doubles, wf::mean{}) - total / size), 0x1p-52 * magnitude);
}

using reducers = policy_test;
ON_EVERY_POLICY(reducers);

TEST_P(reducers, differential) { repeat({draw_extremes, draw_statistics, draw_wide_values}); }

TEST_P(reducers, the_lowest_index_wins_and_nan_beats_all) {
  EXPECT_EQ(of<float>(*this, {0, 1, 1, 1}, wf::argmax{}).index, 1);
  EXPECT_EQ(of<float>(*this, {-0.0F, 0.0F}, wf::argmax{}).index, 0);
  EXPECT_EQ(of<float>(*this, {-inf}, wf::argmax{}).index, 0);
  EXPECT_EQ(of<std::int8_t>(*this, {127, 127}, wf::argmin{}).index, 0);
  std::vector<float> values(100000, -inf);
  EXPECT_EQ(of(*this, values, wf::argmax{}).index, 0);
  values[7] = inf;
  values[60001] = values[99999] = std::nanf("");
  EXPECT_EQ(of(*this, values, wf::argmax{}).index, 60001);
  const auto [low, high] = of(*this, values, wf::minmax{});
  EXPECT_TRUE(std::isnan(low) && std::isnan(high));
}

TEST_P(reducers, of_nothing) {
  EXPECT_EQ(of<float>(*this, {}, wf::argmax{}).index, -1);
  EXPECT_TRUE(std::isnan(of<__nv_bfloat16>(*this, {}, wf::mean{})));
  EXPECT_EQ(of<float>(*this, {}, wf::minmax{}).min, inf);
  const auto none = of<float>(*this, {}, wf::moments{});
  EXPECT_TRUE(none.count == 0 && std::isnan(none.mean) && std::isnan(none.variance));
}

TEST_P(reducers, halves_are_summed_in_float) {
  const std::vector<float> values{32000, 32000, 32000, 32000, -32000, -32000, -32000, -32000};
  EXPECT_EQ(of(*this, as<__half>(values), wf::sum{}), 0.0F);
}

TEST_P(reducers, moments_are_stable_far_from_zero) {
  std::vector<float> values(100000);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = 10000 + static_cast<float>(i % 2);
  EXPECT_NEAR(of(*this, values, wf::moments{}).variance, 0.25, 1e-3);
  values[5] = inf;
  const auto found = of(*this, values, wf::moments{});
  EXPECT_TRUE(found.mean == inf && std::isnan(found.variance));
}

template <class T>
void expect_a_variance_of_4_from(policy_test& t, T least) {
  for (const int size : {7, 700000}) {
    std::vector<T> values(size);
    for (int i = 0; i < size; ++i) values[i] = least + static_cast<T>(i % 7);
    const auto found = of(t, values, wf::moments{});
    EXPECT_NEAR(found.variance, 4, 1e-4) << size << " from " << least;
    EXPECT_EQ(found.mean, static_cast<decltype(found.mean)>(least + 3));
    std::sort(values.begin(), values.end());
    EXPECT_NEAR(of(t, values, wf::moments{}).variance, 4, 1e-4) << "sorted, from " << least;
  }
}

TEST_P(reducers, a_variance_does_not_depend_on_the_mean) {
  expect_a_variance_of_4_from(*this, 1e7F);
  expect_a_variance_of_4_from(*this, -9e15);
  expect_a_variance_of_4_from(*this, std::numeric_limits<int64_t>::max() - 6);
  expect_a_variance_of_4_from(*this, -(int64_t{1} << 60) - 3);
}

template <class T>
void expect_no_overflow(policy_test& t, T large) {
  constexpr int size = 1000000;
  std::vector<T> values(size, large);
  for (int i = 0; i < size; i += 2) values[i] = -large;
  EXPECT_NEAR(of(t, values, wf::moments{}).variance / large / large, 1, 1e-4);

  // Any small part that holds the outlier has a variance that does not fit.
  values.assign(size, 0);
  values[size / 3] = 1000 * large;
  EXPECT_NEAR(of(t, values, wf::moments{}).variance / large / large, 1, 1e-4);

  constexpr T most = std::numeric_limits<T>::max();
  EXPECT_EQ(of(t, std::vector<T>(100, most), wf::moments{}).variance, 0);
  const auto apart = of<T>(t, {most, -most}, wf::moments{});
  EXPECT_TRUE(apart.mean == 0 && std::isinf(apart.variance));
}

TEST_P(reducers, a_variance_that_fits_does_not_overflow) {
  expect_no_overflow(*this, 1e18F);
  expect_no_overflow(*this, 1e153);
}

}  // namespace
}  // namespace test
