#include "support/rows.hpp"

namespace test {
namespace {

template <class T, class Tag, class Out>
void draw_bags(policy_test& t) {
  const shape_draw shape{t.random};
  const layout from = shape.of(1 + shape.count());
  const int64_t size = shape.count();
  index_draw indices{t.random, size, from.rows};
  const auto offsets = t.random.offsets(size, most_drawn / shape.columns);
  // Only the indices inside a bag are looked at.
  indices.first_bad = -1;
  for (int64_t i = offsets.back() - 1; i >= offsets.front(); --i)
    indices.first_bad = indices.row(i) < 0 ? i : indices.first_bad;
  const layout to = shape.of(static_cast<int64_t>(offsets.size()) - 1);
  const bool weighted = std::is_same_v<Tag, wf::sum> && t.random.one_in(2);
  const auto values = t.random.values_for<T, Tag>(from.size());
  int64_t heads = weighted && t.random.one_in(2) ? t.random.between(1, shape.columns) : 1;
  while (shape.columns % heads != 0) --heads;
  const bool has_heads = heads > 1 || t.random.one_in(4);
  const layout by_head = has_heads ? layout::draw(t.random, size, heads) : layout::elements(size);
  const auto factors =
      weighted ? t.random.terms<T>(by_head.size()) : std::vector<T>(by_head.size(), 1);
  const auto held = t.random.values<Out>(to.size());

  const auto table = t.put(values, t.random.shift());
  const auto narrow = t.put(as<int>(indices.values), t.random.shift());
  const auto wide = t.put(indices.values, t.random.shift());
  const bool is_wide = t.random.one_in(3);
  const auto bounds = t.put(offsets);
  const auto weights = t.put(factors, t.random.shift());
  const auto out = t.put(held, t.random.shift());
  const bool has_result = indices.run(wf::skip, [&](auto... option) {
    t.call([&](auto p) {
      shape.view(from, table, to, out, [&](const auto& a, const auto& b) {
        const auto reduce = [&](const auto&... factors_option) {
          is_wide ? wf::gather_reduce(p, a, wide, bounds, b, Tag{}, option..., factors_option...)
                  : wf::gather_reduce(p, a, narrow, bounds, b, Tag{}, option..., factors_option...);
        };
        if constexpr (std::is_same_v<Tag, wf::sum>) {
          if (weighted)
            return has_heads ? reduce(wf::weights(by_head.view(weights)))
                             : reduce(wf::weights(weights));
        }
        reduce();
      });
    });
  });
  auto expected = tallies_of<Tag>(held);
  for (int64_t cell = 0; cell < to.rows * to.columns; ++cell) {
    const int64_t bag = cell / to.columns;
    auto& total = expected[to.at(bag, cell % to.columns)] = {};
    for (int64_t i = offsets[bag]; i < offsets[bag + 1]; ++i) {
      if (indices.row(i) < 0) continue;
      total.take(values[from.at(indices.row(i), cell % to.columns)],
                 factors[by_head.at(i, cell % to.columns * heads / to.columns)]);
    }
  }
  const auto found = out.get();
  EXPECT_TRUE(!has_result || agrees(found, expected)) << size << " by " << to.columns;
}

// Small whole numbers, whose sums in float are exact, and then rounded once.
template <class T, class Weight, class Out>
void draw_short_floats(policy_test& t) {
  const shape_draw shape{t.random};
  const layout from = shape.of(1 + shape.count());
  const int64_t size = shape.count();
  const auto indices = t.random.indices(size, from.rows);
  const auto offsets = t.random.offsets(size, most_drawn / shape.columns);
  const layout to = shape.of(static_cast<int64_t>(offsets.size()) - 1);
  const auto values = t.random.small_values<float>(from.size());
  const bool weighted = t.random.one_in(2);
  const auto factors = weighted ? t.random.small_values<float>(size) : std::vector<float>(size, 1);
  std::vector<float> expected(to.size(), 3);
  const auto table = t.put(as<T>(values), t.random.shift());
  const auto weights = t.put(as<Weight>(factors), t.random.shift());
  const auto bounds = t.put(as<int>(offsets));
  const auto out = t.put(as<Out>(expected), t.random.shift());
  t.with_either_width(indices, [&](const auto& entries) {
    t.call([&](auto p) {
      shape.view(from, table, to, out, [&](const auto& a, const auto& b) {
        weighted ? wf::gather_reduce(p, a, entries, bounds, b, wf::sum{}, wf::weights(weights))
                 : wf::gather_reduce(p, a, entries, bounds, b, wf::sum{});
      });
    });
  });
  for (int64_t cell = 0; cell < to.rows * to.columns; ++cell) {
    const int64_t bag = cell / to.columns;
    float& total = expected[to.at(bag, cell % to.columns)] = 0;
    for (int64_t i = offsets[bag]; i < offsets[bag + 1]; ++i)
      total += factors[i] * values[from.at(indices[i], cell % to.columns)];
  }
  EXPECT_TRUE(same_bits(out.get(), as<Out>(expected))) << size << " by " << to.columns;
}

using bags = policy_test;
ON_EVERY_POLICY(bags);

TEST_P(bags, differential) { repeat(STOCK_DRAWS(draw_bags)); }

TEST_P(bags, differential_16_bits) {
  repeat({draw_short_floats<__half, float, __half>, draw_short_floats<__half, __half, float>,
          draw_short_floats<__nv_bfloat16, __nv_bfloat16, __nv_bfloat16>,
          draw_short_floats<__nv_bfloat16, float, float>});
}

// Enough of them to give each thread one of its own. A few are far longer than the others.
template <class T>
void check_bags_of_a_mesh(policy_test& t) {
  constexpr int rows = 5000;
  std::vector<int> offsets{3};
  for (int bag = 0; bag < 200001; ++bag)
    offsets.push_back(offsets.back() +
                      static_cast<int>(t.random.between(0, bag % 997 == 0 ? 900 : 13)));
  auto indices = as<int>(t.random.indices(offsets.back(), rows));
  const int first_bad = offsets[150000];
  indices[first_bad] = rows;
  indices[first_bad + 40] = -1;
  const auto values = t.random.small_values<T>(rows);
  const auto factors = t.random.small_values<T>(offsets.back());
  std::vector<T> expected(offsets.size() - 1);
  for (std::size_t bag = 0; bag < expected.size(); ++bag) {
    for (int i = offsets[bag]; i < offsets[bag + 1]; ++i)
      expected[bag] += indices[i] >= 0 && indices[i] < rows ? factors[i] * values[indices[i]] : 0;
  }
  const auto table = t.put(values);
  const auto entries = t.put(indices, 1);
  const auto bounds = t.put(offsets);
  const auto weights = t.put(factors);
  const auto out = t.room<T>(bounds.size() - 1);
  const auto run = [&](auto... option) {
    t.call([&](auto p) {
      wf::gather_reduce(p, table, entries, bounds, out, wf::sum{}, wf::weights(weights), option...);
    });
  };
  expect_index_error(run, first_bad, rows);
  run(wf::skip);
  EXPECT_TRUE(out.get() == expected);
}

TEST_P(bags, of_a_mesh_are_summed_and_checked) {
  check_bags_of_a_mesh<float>(*this);
  check_bags_of_a_mesh<double>(*this);
}

TEST_P(bags, each_head_weighs_its_share_of_the_columns) {
  const auto table = put<float>({1, 2, 3, 4, 10, 20, 30, 40});
  const auto indices = put<int>({0, 1, 1, 1});
  const auto weights = put<float>({1, 0, 2, 1, 1, 0, 0, 3});
  const auto out = room<float>(8);
  const auto reduce = [&](int rows, int heads) {
    call([&](auto p) {
      wf::gather_reduce(p, wf::matrix(table, 2, 4), indices, wf::equal_segments(2, 2),
                        wf::matrix(out, 2, 4), wf::sum{},
                        wf::weights(wf::matrix(weights.data(), rows, heads)));
    });
  };
  reduce(4, 2);
  EXPECT_THAT(out.get(), ::testing::ElementsAre(21, 42, 30, 40, 10, 20, 90, 120));
  EXPECT_THAT([&] { reduce(2, 4); }, throws_saying("weights has 2", "4"));
  EXPECT_THAT([&] { reduce(4, 0); }, throws_saying("0 heads", "4 columns"));
}

TEST_P(bags, large_with_a_bad_index_deep_in_a_long_bag) {
  constexpr int size = 2000000;
  std::vector<int> keys(size, 1);
  keys[1234567] = keys[1900000] = 2;
  const auto table = put<float>({0, 0, 0, 0, 1, 2, 3, 4});
  const auto indices = put(keys);
  const auto offsets = put<int>({0, 3, size - 1, size});
  const auto out = room<float>(12);
  const auto reduce = [&](auto... option) {
    call([&](auto p) {
      wf::gather_reduce(p, wf::matrix(table, 2, 4), indices, offsets, wf::matrix(out, 3, 4),
                        wf::sum{}, option...);
    });
  };
  expect_index_error([&] { reduce(); }, 1234567, 2);
  reduce(wf::skip);
  constexpr float n = size - 6;
  EXPECT_THAT(out.get(), ::testing::ElementsAre(3, 6, 9, 12, n, 2 * n, 3 * n, 4 * n, 1, 2, 3, 4));
}

TEST_P(bags, a_group_by_is_two_calls) {
  const auto keys = put<int>({2, 0, 2, 3});
  const auto values = put<float>({1, 2, 4, 8});
  const auto order = room<int>(4);
  const auto offsets = room<int>(5);
  const auto out = room<float>(4);
  call([&](auto p) { wf::group(p, keys, order, offsets); });
  call([&](auto p) { wf::gather_reduce(p, values, order, offsets, out, wf::sum{}); });
  EXPECT_THAT(out.get(), ::testing::ElementsAre(2, 0, 5, 8));
  EXPECT_THAT(
      [&] {
        call([&](auto p) {
          wf::gather_reduce(p, values, order, offsets, out, wf::sum{}, wf::weights(room<float>(3)));
        });
      },
      throws_saying("weights has 3"));
  EXPECT_THAT([&] { call([&](auto p) { wf::group(p, keys, order, room<int>(0)); }); },
              throws_saying("offsets is empty"));
}

TEST_P(bags, narrow_values_are_added_in_the_wide_output) {
  const auto values = put<int32_t>({1 << 30});
  const auto indices = put(std::vector<int>(4));
  const auto offsets = put<int>({0, 4});
  const auto out = room<int64_t>(1);
  call([&](auto p) { wf::gather_reduce(p, values, indices, offsets, out, wf::sum{}); });
  call([&](auto p) { wf::scatter_reduce(p, values, wf::span(indices.data(), 1), out, wf::sum{}); });
  EXPECT_THAT(out.get(), ::testing::ElementsAre(int64_t{5} << 30));
}

TEST_P(bags, no_index_is_in_range_of_an_empty_table) {
  const auto none = room<float>(0);
  const auto one = put<float>({5});
  const auto zero = put<int>({0});
  const auto offsets = put<int>({0, 1});
  const auto order = room<int>(1);
  const auto starts = room<int>(1);
  const auto fails = [&](auto operation) { expect_index_error([&] { call(operation); }, 0, 0); };
  fails([&](auto p) { wf::scatter(p, one, zero, none); });
  fails([&](auto p) { wf::scatter_reduce(p, one, zero, none, wf::sum{}); });
  fails([&](auto p) { wf::gather_reduce(p, none, zero, offsets, one, wf::sum{}); });
  fails(
      [&](auto p) { wf::gather_lists(p, none, wf::matrix(zero, 1, 1), wf::matrix(one, 1, 1), 0); });
  fails([&](auto p) { wf::group(p, zero, order, starts); });
  call([&](auto p) {
    const wf::index_plan plan{p, zero, 0, wf::fill_with(7)};
    wf::scatter_reduce(p, one, plan, none, wf::sum{});
    wf::gather(p, none, plan, one);
  });
  EXPECT_THAT(one.get(), ::testing::ElementsAre(7));
}

TEST_P(bags, a_bad_offset_is_reported_before_a_bad_index) {
  const auto values = put<float>({1, 2});
  const auto indices = put<int>({7, 0, 1});
  const auto offsets = put<int>({0, 2, 4});
  const auto out = room<float>(2);
  EXPECT_THAT(
      [&] {
        call([&](auto p) { wf::gather_reduce(p, values, indices, offsets, out, wf::sum{}); });
      },
      throws_saying<wf::index_error>("offsets[2] is 4"));
}

}  // namespace
}  // namespace test
