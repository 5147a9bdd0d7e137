#include "support/counts.hpp"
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

// One operand's rows come in runs, as those of a sparse matrix's entries do, and the other's have
// any pattern and may be out of range.
void draw_sampled(policy_test& t) {
  constexpr float fill = 3;
  const int64_t heads = t.random.pick({1, 1, 2, 3, 8});
  const int64_t head_width =
      t.random.one_in(2) ? t.random.pick({4, 8, 16, 32, 64, 100, 256}) : 1 + t.random.size(300);
  const int64_t width = heads * head_width;
  const int64_t most_rows = most_drawn / width;
  const int64_t size = t.random.size(4 * most_rows);
  const layout of_a = layout::draw(t.random, 1 + t.random.size(most_rows), width);
  const layout of_b = layout::draw(t.random, 1 + t.random.size(most_rows), width);
  const layout of_out = layout::draw(t.random, size, heads);
  std::vector<int64_t> runs = t.random.indices(size, of_a.rows);
  std::sort(runs.begin(), runs.end());
  const index_draw any{t.random, size, of_b.rows};
  const auto left = t.random.small_values<float>(of_a.size());
  const auto right = t.random.small_values<float>(of_b.size());
  const auto a = t.put(left, t.random.shift());
  const auto b = t.put(right, t.random.shift());
  const auto from = t.put(as<int32_t>(runs), t.random.shift());
  const auto to = t.put(any.values, t.random.shift());
  const auto out = t.room<float>(of_out.size());
  const drawn_count count{t, size};
  const auto form = t.random.between(0, 2);
  const int64_t kept = form == 2 && !any.fails() ? count.value() : size;

  auto expected = out.get();
  for (int64_t i = 0; i < kept; ++i) {
    for (int64_t c = 0; c < width; ++c) {
      float& total = expected[of_out.at(i, c / head_width)];
      if (c % head_width == 0) total = 0;
      total += left[of_a.at(runs[i], c)] * (any.row(i) < 0 ? fill : right[of_b.at(any.row(i), c)]);
    }
  }
  const bool has_result = any.run(wf::fill_with(fill), [&](auto... option) {
    const auto sorted = wf::gathered(of_a.view(a), from);
    const auto scattered = wf::gathered(of_b.view(b), to, option...);
    t.call([&](auto p) {
      if (kept != size)
        return wf::dot_each_row(p, count.first(sorted), scattered, of_out.view(out));
      if (form == 0) return wf::dot_each_row(p, scattered, sorted, of_out.view(out));
      wf::dot_each_row(p, sorted, scattered, of_out.view(out));
    });
  });
  EXPECT_TRUE(!has_result || same_bits(out.get(), expected));
}

using row_dots = policy_test;
ON_EVERY_POLICY(row_dots);

TEST_P(row_dots, differential) {
  repeat({draw_dots<float>, draw_dots<double>, draw_dots<int32_t, int64_t>});
}

TEST_P(row_dots, differential_sampled) { repeat({draw_sampled}); }

TEST_P(row_dots, heads_are_equal_shares_of_a_row) {
  const auto table = put<float>({1, 2, 3, 4, 10, 20, 30, 40});
  const auto indices = put<std::uint8_t>({1, 0});
  const auto out = room<float>(6);
  const auto rows = wf::matrix(table, 2, 4);
  const auto into_heads = [&](int heads) {
    call([&](auto p) {
      wf::dot_each_row(p, wf::gathered(rows, indices), rows,
                       wf::matrix(head(out, 2 * heads), 2, heads));
    });
  };
  into_heads(2);
  EXPECT_THAT(out.get(), ::testing::ElementsAre(50, 250, 50, 250, ::testing::_, ::testing::_));
  EXPECT_THAT([&] { into_heads(3); }, throws_saying("3 columns, one for each head"));
  EXPECT_THAT([&] { into_heads(0); }, throws_saying("0 columns, one for each head"));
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
