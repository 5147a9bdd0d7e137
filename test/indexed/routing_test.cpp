// scatter_lists, and group with wf::places.
#include <numeric>

#include "support/rows.hpp"
#include "support/scratch.hpp"

namespace test {
namespace {

using ::testing::ElementsAre;

// No row is named twice, so the result is certain.
template <class T, class Index>
void draw_scatter_lists(policy_test& t) {
  const shape_draw shape{t.random};
  const int64_t slots = t.random.pick<int64_t>({0, 1, 2, 3, 8, 13});
  const layout from = shape.of(shape.count() / (slots + 1));
  const layout to = shape.of(from.rows * slots + t.random.between(0, 5));
  const layout of_lists = layout::draw(t.random, from.rows, slots);
  std::vector<Index> named(to.rows);
  std::iota(named.begin(), named.end(), 0);
  std::shuffle(named.begin(), named.end(), t.random.engine());
  const auto values = t.random.values<T>(from.size());
  const auto held = t.random.values<T>(to.size());
  const int64_t kept = t.random.one_in(3) ? t.random.between(0, from.rows) : from.rows;

  auto expected = held;
  std::vector<Index> indices(of_lists.size());
  for (int64_t k = 0; k < from.rows * slots; ++k) {
    const bool is_left_out = t.random.one_in(6);
    const auto other = static_cast<Index>(t.random.one_in(2) ? -1 : to.rows);
    indices[of_lists.at(k / slots, k % slots)] = is_left_out ? other : named[k];
    for (int64_t c = 0; c < to.columns && !is_left_out && k / slots < kept; ++c)
      expected[to.at(named[k], c)] = values[from.at(k / slots, c)];
  }
  const auto in = t.put(values, t.random.shift());
  const auto lists = t.put(indices, t.random.shift());
  const auto out = t.put(held, t.random.shift());
  const auto count = t.put<int64_t>({kept});
  t.call([&](auto p) {
    shape.view(from, in, to, out, [&](const auto& a, const auto& b) {
      kept == from.rows
          ? wf::scatter_lists(p, a, of_lists.view(lists), b, wf::skip)
          : wf::scatter_lists(p, wf::first(a, count), of_lists.view(lists), b, wf::skip);
    });
  });
  EXPECT_TRUE(same_bits(out.get(), expected))
      << from.rows << " by " << from.columns << " to " << slots;
}

template <class Integer>
void draw_places(policy_test& t) {
  const int64_t groups = 1 + t.random.size(20000);
  index_draw keys{t.random, t.random.size(most_drawn), groups};
  const auto size = static_cast<int64_t>(keys.values.size());
  const int64_t kept = t.random.one_in(3) ? t.random.between(0, size) : size;
  if (keys.first_bad >= kept) keys.first_bad = -1;
  const int64_t multiple = t.random.pick<int64_t>({1, 1, 3, 16});

  std::vector<Integer> starts(groups + 1);
  for (int64_t i = 0; i < kept; ++i) {
    if (keys.row(i) >= 0) ++starts[keys.row(i) + 1];
  }
  for (int64_t g = 0; g < groups; ++g)
    starts[g + 1] = starts[g] + (starts[g + 1] + multiple - 1) / multiple * multiple;
  std::vector<Integer> expected(size, -7);
  auto next = starts;
  for (int64_t i = 0; i < kept; ++i) expected[i] = keys.row(i) < 0 ? -1 : next[keys.row(i)]++;

  const auto given = t.put(as<Integer>(keys.values), t.random.shift());
  const auto count = t.put<int64_t>({kept});
  const auto offsets = t.room<Integer>(groups + 1);
  const auto places = t.put(std::vector<Integer>(size, -7));
  bool has_result = false;
  had_scratch([&] {
    has_result = keys.run(wf::skip, [&](auto option) {
      t.call([&](auto p) {
        kept == size
            ? wf::group(p, given, offsets, wf::places(places), wf::pad_to(multiple), option)
            : wf::group(p, wf::first(given, count), offsets, option, wf::pad_to(multiple),
                        wf::places(places));
      });
    });
  });
  if (!has_result) return;
  EXPECT_TRUE(same_bits(offsets.get(), starts));
  EXPECT_TRUE(same_bits(places.get(), expected)) << size << " into " << groups;
}

using routing = policy_test;
ON_EVERY_POLICY(routing);

TEST_P(routing, differential_scatter_lists) {
  repeat({draw_scatter_lists<float, int>, draw_scatter_lists<std::uint8_t, int64_t>,
          draw_scatter_lists<std::uint16_t, std::uint32_t>});
}

TEST_P(routing, differential_places) { repeat({draw_places<int>, draw_places<int64_t>}); }

TEST_P(routing, an_index_that_is_too_large_is_reported_or_clamped) {
  const auto in = put<int>({10, 20});
  const auto lists = put<int>({1, -5, -1, 0, 4, -1});
  const auto out = put<int>({0, 0, 0, 0});
  const auto scatter = [&](auto... option) {
    call([&](auto p) { wf::scatter_lists(p, in, wf::matrix(lists, 2, 3), out, option...); });
  };
  expect_index_error(scatter, 4, 4);
  scatter(wf::clamp);
  EXPECT_THAT(out.get(), ElementsAre(20, 10, 0, 20));
  EXPECT_THAT(
      [&] { call([&](auto p) { wf::scatter_lists(p, in, wf::matrix(lists, 3, 2), out); }); },
      throws_saying("lists has 3 rows", "2"));
  EXPECT_THAT([&] { call([&](auto p) { wf::scatter_lists(p, in, wf::matrix(lists, 2, 3), in); }); },
              throws_saying("overlap"));
}

TEST_P(routing, places_go_beside_an_order_and_a_carry) {
  const auto keys = put<int>({2, 0, 2, 0});
  const auto order = room<int>(4);
  const auto offsets = room<int>(4);
  const auto places = room<int64_t>(4);
  const auto sorted = room<int>(4);
  call([&](auto p) { wf::group(p, keys, order, offsets, wf::places(places)); });
  EXPECT_THAT(order.get(), ElementsAre(1, 3, 0, 2));
  EXPECT_THAT(places.get(), ElementsAre(2, 0, 3, 1));
  places.set({9, 9, 9, 9});
  call([&](auto p) { wf::group(p, keys, offsets, wf::carry(keys, sorted), wf::places(places)); });
  EXPECT_THAT(sorted.get(), ElementsAre(0, 0, 2, 2));
  EXPECT_THAT(places.get(), ElementsAre(2, 0, 3, 1));
}

TEST_P(routing, padding_that_cannot_be_written_is_refused) {
  const auto keys = put<int>({0, 1});
  const auto offsets = room<int>(3);
  const auto places = room<int>(2);
  const auto group = [&](int64_t multiple, const guarded<int>& to) {
    call([&](auto p) { wf::group(p, keys, offsets, wf::places(to), wf::pad_to(multiple)); });
  };
  EXPECT_THAT([&] { group(0, places); }, throws_saying("pad_to", "at least 1"));
  EXPECT_THAT([&] { group(1 << 30, places); }, throws_saying("offsets has 32 bits", "padding"));
  EXPECT_THAT([&] { group(2, offsets); }, throws_saying("places has 3", "2"));
  group((1 << 30) - 1, places);
  EXPECT_THAT(offsets.get(), ElementsAre(0, (1 << 30) - 1, INT32_MAX - 1));
}

}  // namespace
}  // namespace test
