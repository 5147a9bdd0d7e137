#include <numeric>
#include <set>

#include "support/rows.hpp"

namespace test {
namespace {

using ::testing::ElementsAre;

template <class T, class Tag, class Out>
void draw_segments(policy_test& t) {
  const shape_draw shape{t.random};
  const layout from = shape.of(shape.count());
  auto offsets = t.random.offsets(from.rows, most_drawn / shape.columns);
  const layout to = shape.of(static_cast<int64_t>(offsets.size()) - 1);
  const bool are_equal = t.random.one_in(4);
  const int64_t length = from.rows / std::max<int64_t>(to.rows, 1);
  for (int64_t s = 0; s <= to.rows && are_equal; ++s) offsets[s] = s * length;
  const auto values = t.random.values_for<T, Tag>(from.size());
  const auto held = t.random.values<Out>(to.size());
  const auto in = t.put(values, t.random.shift());
  const auto out = t.put(held, t.random.shift());
  const auto reduce = [&](const auto& bounds) {
    t.call([&](auto p) {
      shape.view(from, in, to, out, [&](const auto& a, const auto& b) {
        wf::reduce_segments(p, a, bounds, b, Tag{});
      });
    });
  };
  are_equal ? reduce(wf::equal_segments(to.rows, length)) : t.with_either_width(offsets, reduce);
  auto expected = tallies_of<Tag>(held);
  for (int64_t cell = 0; cell < to.rows * to.columns; ++cell) {
    const int64_t s = cell / to.columns;
    auto& total = expected[to.at(s, cell % to.columns)] = {};
    for (int64_t i = offsets[s]; i < offsets[s + 1]; ++i)
      total.take(values[from.at(i, cell % to.columns)]);
  }
  EXPECT_TRUE(agrees(out.get(), expected)) << from.rows << " by " << from.columns;
}

template <class T, class Tag, class Out>
void draw_lines(policy_test& t) {
  const int64_t columns = t.random.one_in(2) ? t.random.width() : t.random.size(most_drawn);
  const layout m = layout::draw(t.random, t.random.size(2 * most_drawn / (columns + 1)), columns);
  const auto values = t.random.values_for<T, Tag>(m.size());
  const auto in = t.put(values, t.random.shift());
  const auto by_row = t.room<Out>(m.rows, t.random.shift());
  const auto by_column = t.room<Out>(m.columns, t.random.shift());
  t.call([&](auto p) { wf::reduce_each_row(p, m.view(in), by_row, Tag{}); });
  t.call([&](auto p) { wf::reduce_each_column(p, m.view(in), by_column, Tag{}); });
  std::vector<tally<Tag, Out>> rows(m.rows);
  std::vector<tally<Tag, Out>> cols(m.columns);
  for (int64_t i = 0; i < m.rows * m.columns; ++i) {
    const T value = values[m.at(i / m.columns, i % m.columns)];
    rows[i / m.columns].take(value);
    cols[i % m.columns].take(value);
  }
  EXPECT_TRUE(agrees(by_row.get(), rows)) << m.rows << " by " << m.columns;
  EXPECT_TRUE(agrees(by_column.get(), cols)) << m.rows << " by " << m.columns;
}

void draw_bad_offsets(policy_test& t) {
  const shape_draw shape{t.random};
  const layout from = shape.of(shape.count());
  auto offsets = t.random.offsets(from.rows, most_drawn / shape.columns);
  t.random.spoil(offsets, from.rows + 1);
  if (t.random.one_in(3)) std::shuffle(offsets.begin(), offsets.end(), t.random.engine());
  int64_t bad = 0;
  while (offsets[bad] >= (bad == 0 ? 0 : offsets[bad - 1]) && offsets[bad] <= from.rows) ++bad;
  const layout to = shape.of(static_cast<int64_t>(offsets.size()) - 1);
  const auto in = t.put(t.random.values<float>(from.size()));
  const auto out = t.room<float>(to.size());
  t.with_either_width(offsets, [&](const auto& bounds) {
    const auto run = [&](auto p) {
      shape.view(from, in, to, out, [&](const auto& a, const auto& b) {
        wf::reduce_segments(p, a, bounds, b, wf::sum{});
      });
    };
    expect_index_error([&] { t.call(run); }, bad, offsets[bad]);
  });
}

using segments = policy_test;
ON_EVERY_POLICY(segments);

using gpu_merge_path_grid = gpu_test;

// A block of the merge path then takes several tiles, and must not fetch ahead by cuts that no
// block has found yet.
TEST_F(gpu_merge_path_grid, may_be_smaller_than_a_few_dozen_tiles) {
  const auto ones = on_gpu(std::vector<int>(150000, 1));
  const auto out = gpu_room<int>(50000);
  for (int blocks = 1; blocks < 40; ++blocks) {
    wf::reduce_segments(gpu().custom({256, 0, blocks}), ones, wf::equal_segments(50000, 3), out,
                        wf::sum{});
    gpu().synchronize();
    ASSERT_EQ(std::string{gpu().last_call().route}, "merge_path");  // `teams` has other blocks
    EXPECT_TRUE(out.get() == std::vector<int>(50000, 3)) << blocks;
  }
}

TEST_P(segments, differential) { repeat(STOCK_DRAWS(draw_segments)); }

TEST_P(segments, differential_rows_and_columns) { repeat(STOCK_DRAWS(draw_lines)); }

// The right calls among them would show what a bad one had left in the context.
TEST_P(segments, differential_bad_offsets) {
  repeat({draw_bad_offsets, draw_bad_offsets, draw_segments<float, wf::sum, float>});
}

TEST_P(segments, equal_ones_must_fit_the_input) {
  const auto in = put<float>({1, 2, 3, 4, 5});
  const auto out = room<float>(2);
  const auto reduce = [&](auto length) {
    call(
        [&](auto p) { wf::reduce_segments(p, in, wf::equal_segments(2, length), out, wf::sum{}); });
  };
  reduce(2);
  EXPECT_THAT(out.get(), ElementsAre(3, 7));
  reduce(0);
  EXPECT_THAT(out.get(), ElementsAre(0, 0));
  EXPECT_THAT([&] { reduce(3); }, throws_saying("2 segments of 3", "only 5"));
  EXPECT_THAT([&] { reduce(-1); }, throws_saying("equal_segments", "length"));
  EXPECT_THAT([&] { reduce(INT64_MAX); }, throws_saying("equal_segments"));
}

// Enough segments to fill the device, so that owners take turns, with long ones among them.
TEST_P(segments, large_with_skewed_lengths_over_a_part_of_the_input) {
  for (const int width : {1, 3, 8}) {
    for (const int usual : {2, 40}) {
      const int size = 24000000 / width;
      std::vector<int> offsets{size / 5};
      while (offsets.back() < size - size / 4)
        offsets.push_back(offsets.back() + static_cast<int>(random.one_in(20000)
                                                                ? random.size(size / 40)
                                                                : random.between(0, usual)));
      const auto count = static_cast<int>(offsets.size()) - 1;
      const auto values = random.small_values<float>(int64_t{size} * width);
      const auto in = put(values);
      const auto bounds = put(offsets);
      const auto out = room<float>(int64_t{count} * width);
      call([&](auto p) {
        if (width == 1) return wf::reduce_segments(p, in, bounds, out, wf::sum{});
        wf::reduce_segments(p, wf::matrix(in, size, width), bounds, wf::matrix(out, count, width),
                            wf::sum{});
      });
      std::vector<float> expected(out.size());
      for (int s = 0; s < count; ++s) {
        for (int cell = offsets[s] * width; cell < offsets[s + 1] * width; ++cell)
          expected[s * width + cell % width] += values[cell];
      }
      EXPECT_TRUE(same_bits(out.get(), expected)) << width << " wide, up to " << usual;
    }
  }
}

TEST_P(segments, no_values) {
  const auto none = room<float>(0);
  const auto offsets = put<int>({0, 0});
  const auto out = room<float>(1);
  call([&](auto p) { wf::reduce_segments(p, none, offsets, out, wf::minimum{}); });
  EXPECT_THAT(out.get(), ElementsAre(std::numeric_limits<float>::infinity()));
  EXPECT_THAT(
      [&] { call([&](auto p) { wf::reduce_segments(p, none, offsets, none, wf::sum{}); }); },
      throws_saying("out has 0 segments", "1"));
}

TEST_P(segments, large_a_million_empty_ones_around_a_long_one) {
  constexpr int length = 3000000;  // more tiles than one block of carries takes
  std::vector<int> offsets(1000002, 0);
  std::fill(offsets.begin() + 500001, offsets.end(), length);
  const auto in = put(std::vector<float>(length, 1));
  const auto bounds = put(offsets);
  const auto out = room<float>(1000001);
  call([&](auto p) { wf::reduce_segments(p, in, bounds, out, wf::sum{}); });
  std::vector<float> expected(1000001);
  expected[500000] = length;
  EXPECT_TRUE(same_bits(out.get(), expected));
}

TEST_P(segments, large_many_rows_and_long_columns) {
  const auto ones = put(std::vector<float>(70000 * 260, 1));
  const auto by_row = room<float>(70000);
  const auto total = room<float>(1);
  call([&](auto p) { wf::reduce_each_row(p, wf::matrix(ones, 70000, 260), by_row, wf::sum{}); });
  EXPECT_TRUE(same_bits(by_row.get(), std::vector<float>(70000, 260)));
  const auto bounds = put<int>({0, 70000 * 260});
  call([&](auto p) {
    wf::reduce_segments(p, wf::matrix(ones, ones.size(), 1), bounds, wf::matrix(total, 1, 1),
                        wf::sum{});
  });
  EXPECT_NEAR(total.get()[0], 70000 * 260, 64);
}

TEST_P(segments, large_sums_stay_accurate_in_segments_and_padded_rows) {
  constexpr int length = 20000000;  // added one by one in 256 shares, this is 0.07% off
  const auto in = put(std::vector<float>(length + 9, 0.1F));
  const auto offsets = put<int>({3, 5, length + 5, length + 8});
  const auto out = room<float>(3);
  const auto near = [](double count) { return ::testing::FloatNear(count / 10, count * 1e-6); };
  call([&](auto p) { wf::reduce_segments(p, in, offsets, out, wf::sum{}); });
  EXPECT_THAT(out.get(), ElementsAre(near(2), near(length), near(3)));
  call([&](auto p) {
    wf::reduce_each_row(p, wf::matrix(in.data(), 3, 600001, 700000), out, wf::sum{});
  });
  EXPECT_THAT(out.get(), ::testing::Each(near(600001)));
}

// Segments, rows, columns, bags and planned scatters of the same two lines.
TEST_P(segments, infinities_are_ordinary_and_nan_propagates) {
  constexpr int length = 9000;
  const float infinity = std::numeric_limits<float>::infinity();
  const auto offsets = put<int>({0, length, 2 * length});
  std::vector<int> positions(2 * length);
  std::vector<int> lines(2 * length, 1);
  std::iota(positions.begin(), positions.end(), 0);
  std::fill_n(lines.begin(), length, 0);
  const auto everything = put(positions);
  const auto keys = put(lines);
  for (const int nan_at : {0, length / 2, length - 1}) {
    std::vector<float> values(2 * length, infinity);
    values[length + nan_at] = std::nanf("");
    const auto in = put(values);
    const auto check = [&](auto reduce) {
      const auto out = put<float>({infinity, 5});
      call([&](auto p) { reduce(p, out); });
      EXPECT_THAT(out.get(), ElementsAre(infinity, ::testing::IsNan()));
    };
    const wf::minimum least;
    check([&](auto p, const auto& out) { wf::reduce_segments(p, in, offsets, out, least); });
    check([&](auto p, const auto& out) {
      wf::reduce_each_row(p, wf::matrix(in, 2, length), out, least);
    });
    check([&](auto p, const auto& out) {
      wf::reduce_each_column(p, layout{length, 2, 1, length}.view(in), out, least);
    });
    check([&](auto p, const auto& out) {
      wf::gather_reduce(p, in, everything, offsets, out, least);
    });
    check([&](auto p, const auto& out) {
      wf::scatter_reduce(p, in, wf::index_plan{p, keys, 2}, out, least);
    });
  }
}

TEST_P(segments, bits_repeat) {
  std::vector<double> values(50000);
  for (double& value : values)
    value = std::ldexp(static_cast<double>(random.between(-999999, 999999)),
                       static_cast<int>(random.between(-40, 40)));
  const auto in = put(values);
  const auto offsets = put<int>({0, 50000});
  const auto out = room<double>(7);
  std::set<std::vector<double>> results;
  for (int run = 0; run < 200; ++run) {
    random = dice{9};  // one tiling throughout
    call([&](auto p) { wf::reduce_segments(p, in, offsets, wf::span(out.data(), 1), wf::sum{}); });
    call([&](auto p) { wf::reduce(p, in, wf::span(out.data() + 1, 1), wf::sum{}); });
    call([&](auto p) {
      wf::reduce_each_column(p, wf::matrix(in, 10000, 5), wf::span(out.data() + 2, 5), wf::sum{});
    });
    results.insert(out.get());
  }
  EXPECT_EQ(results.size(), 1U);
}

// The bounds suggest a mean length of 3, for which threads share segments. The count leaves 1.
TEST_P(segments, a_count_may_leave_mostly_single_entries) {
  const auto ones = put(std::vector<float>(300, 1));
  const auto count = put<int>({104});
  for (const int longer : {0, 40}) {
    std::vector<int> offsets;
    for (int s = 0; s <= 100; ++s) offsets.push_back(s > longer ? s + 4 : s);
    const auto starts = put(offsets);
    const auto sums = room<float>(100);
    call([&](auto p) { wf::reduce_segments(p, wf::first(ones, count), starts, sums, wf::sum{}); });
    std::vector<float> expected(100, 1);
    expected[longer] = 5;
    EXPECT_EQ(sums.get(), expected);
  }
}

}  // namespace
}  // namespace test
