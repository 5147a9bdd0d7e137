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
  const auto factors = weighted ? t.random.terms<T>(size) : std::vector<T>(size, 1);
  const auto held = t.random.values<Out>(to.size());

  const auto table = t.put(values, t.random.shift());
  const auto entries = t.put(as<int>(indices.values), t.random.shift());
  const auto bounds = t.put(offsets);
  const auto weights = t.put(factors, t.random.shift());
  const auto out = t.put(held, t.random.shift());
  const bool has_result = indices.run(wf::skip, [&](auto... option) {
    t.call([&](auto p) {
      shape.view(from, table, to, out, [&](const auto& a, const auto& b) {
        if constexpr (std::is_same_v<Tag, wf::sum>) {
          if (weighted)
            return wf::gather_reduce(p, a, entries, bounds, b, Tag{}, option...,
                                     wf::weights(weights));
        }
        wf::gather_reduce(p, a, entries, bounds, b, Tag{}, option...);
      });
    });
  });
  auto expected = tallies_of<Tag>(held);
  for (int64_t cell = 0; cell < to.rows * to.columns; ++cell) {
    const int64_t bag = cell / to.columns;
    auto& total = expected[to.at(bag, cell % to.columns)] = {};
    for (int64_t i = offsets[bag]; i < offsets[bag + 1]; ++i) {
      if (indices.row(i) < 0) continue;
      total.take(values[from.at(indices.row(i), cell % to.columns)], factors[i]);
    }
  }
  const auto found = out.get();
  EXPECT_TRUE(!has_result || agrees(found, expected)) << size << " by " << to.columns;
}

template <class Position>
void draw_group(policy_test& t) {
  const int64_t groups = 1 + t.random.size(most_drawn);
  const int64_t size = t.random.size(most_drawn);
  const index_draw keys{t.random, size, groups};
  const auto in = t.put(as<Position>(keys.values), t.random.shift());
  const auto order = t.room<Position>(size, t.random.shift());
  const auto offsets = t.room<Position>(groups + 1, t.random.shift());
  if (!keys.run(wf::skip, [&](auto... option) {
        t.call([&](auto p) { wf::group(p, in, order, offsets, option...); });
      }))
    return;
  std::vector<std::vector<Position>> members(groups + 1);
  for (int64_t i = 0; i < size; ++i)
    members[keys.row(i) < 0 ? groups : keys.row(i)].push_back(static_cast<Position>(i));
  std::vector<Position> positions;
  std::vector<Position> starts;
  for (const auto& group : members) {
    starts.push_back(static_cast<Position>(positions.size()));
    positions.insert(positions.end(), group.begin(), group.end());
  }
  EXPECT_TRUE(same_bits(order.get(), positions));
  EXPECT_TRUE(same_bits(offsets.get(), starts));
}

using bags = policy_test;
ON_EVERY_POLICY(bags);

TEST_P(bags, differential) { repeat(STOCK_DRAWS(draw_bags)); }

TEST_P(bags, differential_group) { repeat({draw_group<int32_t>, draw_group<int64_t>}); }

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
