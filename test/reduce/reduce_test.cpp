#include <cmath>

#include "support/rows.hpp"

namespace test {
namespace {

constexpr float inf = std::numeric_limits<float>::infinity();

template <class T, class Tag, class Out>
void draw_reduce(policy_test& t) {
  auto values = t.random.values_for<T, Tag>(t.random.size(most_drawn));
  const auto n = static_cast<int64_t>(values.size());
  if (n > 0 && t.random.one_in(2))
    values[t.random.pick<int64_t>({0, n - 1, t.random.between(0, n - 1)})] =
        t.random.pick<T>({-100, 100});
  const auto in = t.put(values, t.random.shift());
  const auto out = t.room<Out>(1, t.random.shift());
  t.call([&](auto p) { wf::reduce(p, in, out, Tag{}); });
  tally<Tag, Out> expected;
  for (const T value : values) expected.take(value);
  EXPECT_TRUE(agrees(out.get(), std::vector{expected}));
}

template <class T>
void draw_dot(policy_test& t) {
  const int64_t n = t.random.size(most_drawn);
  const auto xs = t.random.terms<T>(n);
  const auto ys = t.random.terms<T>(n);
  const auto x = t.put(xs, t.random.shift());
  const auto y = t.put(ys, t.random.shift());
  tally<wf::sum, decltype(wf::dot(wf::host, xs, ys))> expected;
  for (int64_t i = 0; i < n; ++i) expected.take(xs[i], ys[i]);
  t.call(
      [&](auto p) { EXPECT_TRUE(agrees(std::vector{wf::dot(p, x, y)}, std::vector{expected})); });
}

class reduce : public policy_test {
 protected:
  template <class T, class Tag>
  auto of(const std::vector<T>& values, Tag tag) {
    const auto in = put(values);
    decltype(wf::reduce(wf::host, values, tag)) result{};
    call([&](auto p) { result = wf::reduce(p, in, tag); });
    return result;
  }
};
ON_EVERY_POLICY(reduce);

TEST_P(reduce, differential) { repeat(STOCK_DRAWS(draw_reduce)); }

TEST_P(reduce, differential_dot) {
  repeat({draw_dot<float>, draw_dot<double>, draw_dot<int32_t>, draw_dot<int64_t>});
}

TEST_P(reduce, of_nothing) {
  EXPECT_EQ(of<float>({}, wf::sum{}), 0);
  EXPECT_EQ(of<float>({}, wf::minimum{}), inf);
  EXPECT_EQ(of<float>({}, wf::maximum{}), -inf);
  EXPECT_EQ(of<int32_t>({}, wf::minimum{}), INT32_MAX);
  EXPECT_EQ(of<int64_t>({}, wf::maximum{}), INT64_MIN);
}

TEST_P(reduce, infinities_are_ordinary_and_nan_propagates) {
  EXPECT_EQ(of(std::vector<float>(10, inf), wf::minimum{}), inf);
  EXPECT_EQ(of(std::vector<float>(10, -inf), wf::maximum{}), -inf);
  for (const int position : {0, 50001, 99999}) {
    auto values = random.values<float>(100000);
    values[position] = std::nanf("");
    EXPECT_TRUE(std::isnan(of(values, wf::minimum{})));
    EXPECT_TRUE(std::isnan(of(values, wf::maximum{})));
  }
}

TEST_P(reduce, integer_sums_widen_and_wrap) {
  EXPECT_EQ(of(std::vector<int32_t>(4, 1 << 30), wf::sum{}), int64_t{1} << 32);
  EXPECT_EQ(of<int64_t>({INT64_MAX, 2}, wf::sum{}), INT64_MIN + 1);
  const auto big = put(std::vector<int32_t>(2, 1 << 30));
  call([&](auto p) { EXPECT_EQ(wf::dot(p, big, big), int64_t{1} << 61); });
}

TEST_P(reduce, large_sums_do_not_stall) {
  EXPECT_NEAR(of(std::vector<float>(20000000, 1), wf::sum{}), 2e7, 64);
}

TEST_P(reduce, refuses_a_bad_output) {
  const auto in = room<float>(4);
  const auto two = room<float>(2);
  EXPECT_THAT([&] { call([&](auto p) { wf::reduce(p, in, two, wf::sum{}); }); },
              throws_saying("out has 2"));
  EXPECT_THAT([&] { call([&](auto p) { wf::reduce(p, in, wf::span(in.data(), 1), wf::sum{}); }); },
              throws_saying("overlaps"));
  EXPECT_THAT([&] { call([&](auto p) { wf::dot(p, in, two); }); }, throws_saying("y has 2", "4"));
}

TEST(reduce_on_host, accumulates_in_the_wider_type_and_saturates_extremes) {
  std::vector<std::int8_t> narrow(1);
  wf::reduce(wf::host, std::vector<int>{}, narrow, wf::minimum{});
  EXPECT_EQ(narrow[0], 127);
  std::vector<double> wide(1);
  wf::reduce(wf::host, std::vector<float>{0x1p24F, 1, 1}, wide, wf::sum{});
  EXPECT_EQ(wide[0], 0x1p24 + 2);
  EXPECT_EQ(wf::reduce(wf::host, std::vector<std::uint8_t>{200, 200}, wf::sum{}), 400U);
  EXPECT_EQ(wf::reduce(wf::host, std::vector<int>{1, 2}, wf::mean{}), 1.5);
}

}  // namespace
}  // namespace test
