#include "support/plans.hpp"

namespace test {
namespace {

using ::testing::ElementsAre;

// Rows that are not contiguous take only elements of one word.
template <class T>
layout moved_layout(const shape_draw& shape, int64_t rows) {
  const layout drawn = shape.of(rows);
  return sizeof(T) == alignof(T) || drawn.column_stride == 1
             ? drawn
             : layout{rows, drawn.columns, drawn.columns, 1};
}

template <class T>
void draw_gather(policy_test& t) {
  const shape_draw shape{t.random};
  const layout from = moved_layout<T>(shape, 1 + shape.count());
  const layout to = moved_layout<T>(shape, t.random.one_in(2) ? from.rows : shape.count());
  const index_draw indices{t.random, to.rows, from.rows};
  const auto values = t.random.values<T>(from.size());
  const T fill = t.random.values<T>(1)[0];
  auto expected = t.random.values<T>(to.size());
  const auto table = t.put(values, t.random.shift());
  const auto out = t.put(expected, t.random.shift());
  const auto gather = [&](auto p, const auto& by, auto... option) {
    shape.view(from, table, to, out,
               [&](const auto& a, const auto& b) { wf::gather(p, a, by, b, option...); });
  };
  const bool has_result = run_indexed(t, indices, t.random.one_in(3), wf::fill_with(fill), gather);
  for (int64_t i = 0; i < to.rows; ++i) {
    for (int64_t c = 0; c < to.columns; ++c)
      expected[to.at(i, c)] = indices.row(i) < 0 ? fill : values[from.at(indices.row(i), c)];
  }
  const auto found = out.get();
  EXPECT_TRUE(!has_result || same_bits(found, expected))
      << to.rows << " by " << to.columns << " from " << from.rows;
}

// Without a plan, duplicates carry equal values, so that any winner is right.
template <class T>
void draw_scatter(policy_test& t) {
  const shape_draw shape{t.random};
  const layout to = moved_layout<T>(shape, 1 + shape.count());
  const layout from = moved_layout<T>(shape, t.random.one_in(2) ? to.rows : shape.count());
  const index_draw indices{t.random, from.rows, to.rows};
  const bool planned = t.random.one_in(3);
  const auto by_target = t.random.values<T>(to.size());
  auto values = t.random.values<T>(from.size());
  auto expected = t.random.values<T>(to.size());
  const auto out = t.put(expected, t.random.shift());
  for (int64_t i = 0; i < from.rows; ++i) {
    for (int64_t c = 0; c < to.columns && indices.row(i) >= 0; ++c) {
      if (!planned) values[from.at(i, c)] = by_target[to.at(indices.row(i), c)];
      expected[to.at(indices.row(i), c)] = values[from.at(i, c)];
    }
  }
  const auto in = t.put(values, t.random.shift());
  const auto scatter = [&](auto p, const auto& by, auto... option) {
    shape.view(from, in, to, out,
               [&](const auto& a, const auto& b) { wf::scatter(p, a, by, b, option...); });
  };
  const bool has_result = run_indexed(t, indices, planned, wf::skip, scatter);
  const auto found = out.get();
  EXPECT_TRUE(!has_result || same_bits(found, expected))
      << from.rows << " by " << to.columns << " into " << to.rows;
}

// Gathers three columns, and scatters them back over poison.
template <class Third>
void draw_zip(policy_test& t) {
  const int64_t size = 1 + t.random.size(most_drawn);
  const index_draw indices{t.random, size, size};
  const auto as_ = t.random.values<double>(size);
  const auto bs = t.random.values<blob<1>>(size);
  const auto cs = t.random.values<Third>(size);
  const auto a = t.put(as_, t.random.shift()), out_a = t.room<double>(size, t.random.shift()),
             back_a = t.room<double>(size);
  const auto b = t.put(bs, t.random.shift()), out_b = t.room<blob<1>>(size, t.random.shift()),
             back_b = t.room<blob<1>>(size);
  const auto c = t.put(cs, t.random.shift()), out_c = t.room<Third>(size, t.random.shift()),
             back_c = t.room<Third>(size);
  const auto check = [&](const auto& values, const auto& out, const auto& back) {
    auto gathered = values;
    auto scattered = t.room<std::decay_t<decltype(values[0])>>(size).get();
    for (int64_t i = 0; i < size; ++i) {
      gathered[i] = values[std::max<int64_t>(indices.row(i), 0)];
      if (indices.row(i) >= 0) scattered[indices.row(i)] = gathered[i];
    }
    EXPECT_TRUE(same_bits(out.get(), gathered));
    EXPECT_TRUE(same_bits(back.get(), scattered));
  };
  const bool planned = t.random.one_in(3);
  if (!run_indexed(t, indices, planned, wf::fill_with(as_[0], bs[0], cs[0]),
                   [&](auto p, const auto& by, auto... option) {
                     wf::gather(p, wf::zip(a, b, c), by, wf::zip(out_a, out_b, out_c), option...);
                   })) {
    return;
  }
  run_indexed(t, indices, planned, wf::skip, [&](auto p, const auto& by, auto... option) {
    wf::scatter(p, wf::zip(out_a, out_b, out_c), by, wf::zip(back_a, back_b, back_c), option...);
  });
  check(as_, out_a, back_a);
  check(bs, out_b, back_b);
  check(cs, out_c, back_c);
}

using gather = policy_test;
ON_EVERY_POLICY(gather);

TEST_P(gather, differential) {
  repeat({draw_gather<blob<1>>, draw_gather<blob<2, 2>>, draw_gather<blob<4, 4>>,
          draw_gather<blob<4, 4>>, draw_gather<blob<8, 8>>, draw_gather<blob<12, 4>>,
          draw_gather<blob<16, 16>>});
}

TEST_P(gather, differential_scatter) {
  repeat({draw_scatter<blob<1>>, draw_scatter<blob<2, 2>>, draw_scatter<blob<4, 4>>,
          draw_scatter<blob<8, 8>>, draw_scatter<blob<12, 4>>, draw_scatter<blob<16, 16>>});
}

TEST_P(gather, differential_zips) { repeat({draw_zip<blob<4, 4>>, draw_zip<blob<6, 2>>}); }

TEST_P(gather, row_minus_one_of_a_view_is_not_the_row_before) {
  const auto whole = put<int>({1, 2, 3, 4, 5, 6});
  const auto view = wf::matrix(whole.data() + 2, 2, 2);
  const auto indices = put<int>({1, -1});
  const auto out = room<int>(4);
  call([&](auto p) { wf::gather(p, view, indices, wf::matrix(out, 2, 2), wf::fill_with(-9)); });
  EXPECT_THAT(out.get(), ElementsAre(5, 6, -9, -9));
  expect_index_error(
      [&] { call([&](auto p) { wf::gather(p, view, indices, wf::matrix(out, 2, 2)); }); }, 1, -1);
}

TEST_P(gather, indices_of_any_integer_type) {
  const auto table = put<int>({10, 20, 30});
  const auto out = room<int>(2);
  const auto clamped = [&](const auto& indices) {
    call([&](auto p) { wf::gather(p, table, indices, out, wf::clamp); });
    return out.get();
  };
  EXPECT_THAT(clamped(put<std::int8_t>({-1, 1})), ElementsAre(10, 20));
  EXPECT_THAT(clamped(put<std::uint8_t>({255, 1})), ElementsAre(30, 20));
  EXPECT_THAT(clamped(put<std::int16_t>({-1, 1})), ElementsAre(10, 20));
  EXPECT_THAT(clamped(put<std::uint32_t>({UINT32_MAX, 1})), ElementsAre(30, 20));
  EXPECT_THAT(clamped(put<std::uint64_t>({UINT64_MAX, 1})), ElementsAre(30, 20));
  EXPECT_THAT(clamped(put<int64_t>({(int64_t{1} << 32) + 1, 1})), ElementsAre(30, 20));
}

TEST_P(gather, from_an_empty_table) {
  const auto table = room<int>(0);
  const auto indices = put<int>({0});
  const auto out = room<int>(1);
  call([&](auto p) { wf::gather(p, table, indices, out, wf::fill_with(4)); });
  EXPECT_THAT(out.get(), ElementsAre(4));
  EXPECT_THAT([&] { call([&](auto p) { wf::gather(p, table, indices, out, wf::clamp); }); },
              throws_saying<wf::index_error>("empty"));
}

TEST_P(gather, column_slices_of_one_matrix_do_not_overlap) {
  const auto m = put<int>({1, 2, 0, 0, 3, 4, 0, 0});
  const auto indices = put<int>({1, 0});
  const auto left = wf::matrix(m.data(), 2, 2, 4);
  call([&](auto p) { wf::gather(p, left, indices, wf::matrix(m.data() + 2, 2, 2, 4)); });
  EXPECT_THAT(m.get(), ElementsAre(1, 2, 3, 4, 3, 4, 1, 2));
  EXPECT_THAT(
      [&] {
        call([&](auto p) { wf::gather(p, left, indices, wf::matrix(m.data() + 1, 2, 2, 4)); });
      },
      throws_saying("overlaps table"));
  EXPECT_THAT([&] { call([&](auto p) { wf::gather(p, m, indices, indices); }); },
              throws_saying("overlaps indices"));
  EXPECT_THAT([&] { call([&](auto p) { wf::gather(p, m, indices, room<int>(3)); }); },
              throws_saying("out has 3", "2"));
}

TEST_P(gather, more_columns_than_one_launch_takes) {
  const auto table = put<int>({10, 20});
  const auto indices = put<int>({1});
  const auto out = room<int>(9);
  const auto cell = [&](int i) { return wf::span(out.data() + i, 1); };
  call([&](auto p) {
    wf::gather(
        p, wf::zip(table, table, table, table, table, table, table, table, table), indices,
        wf::zip(cell(0), cell(1), cell(2), cell(3), cell(4), cell(5), cell(6), cell(7), cell(8)));
  });
  EXPECT_THAT(out.get(), ::testing::Each(20));
}

TEST_P(gather, a_duplicate_of_eight_bytes_comes_whole) {
  std::vector<int64_t> values(100000);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<int64_t>(i) * 0x100000001;
  const auto in = put(values);
  const auto indices = put(std::vector<int>(values.size()));
  const auto out = room<int64_t>(1);
  call([&](auto p) { wf::scatter(p, in, indices, out); });
  EXPECT_THAT(values, ::testing::Contains(out.get()[0]));
}

}  // namespace
}  // namespace test
