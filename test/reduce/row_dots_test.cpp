#include "support/rows.hpp"
#include "support/tally.hpp"

namespace test {
namespace {

template <class T, class Out = T>
void draw_dots(policy_test& t) {
  const int64_t width = t.random.one_in(4) ? t.random.size(most_drawn) : t.random.width();
  const int64_t rows = t.random.size(most_drawn / std::max<int64_t>(width, 1));
  const int64_t stride = width + t.random.pick({0, 1, 4});
  const auto left = t.random.terms<T>(rows * width);
  const auto right = t.random.terms<T>(rows * stride);
  const auto a = t.put(left, t.random.shift());
  const auto b = t.put(right, t.random.shift());
  const auto out = t.room<Out>(rows);
  std::vector<tally<wf::sum, Out>> expected(rows);
  for (int64_t i = 0; i < rows * width; ++i)
    expected[i / width].take(left[i], right[i / width * stride + i % width]);
  t.call([&](auto p) {
    wf::dot_each_row(p, wf::matrix(a, rows, width), wf::matrix(b, rows, width, stride), out);
  });
  EXPECT_TRUE(agrees(out.get(), expected));
}

using row_dots = policy_test;
ON_EVERY_POLICY(row_dots);

TEST_P(row_dots, differential) {
  repeat({draw_dots<float>, draw_dots<double>, draw_dots<int32_t, int64_t>});
}

TEST_P(row_dots, refuses_other_shapes) {
  const auto values = room<float>(6);
  const auto out = room<float>(2);
  EXPECT_THAT(
      [&] {
        call([&](auto p) {
          wf::dot_each_row(p, wf::matrix(values, 2, 3), wf::matrix(values, 2, 2), out);
        });
      },
      throws_saying("b has 2 columns"));
}

}  // namespace
}  // namespace test
