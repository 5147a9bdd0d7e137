// search_sorted and find_runs.
#include "order/keys.hpp"

namespace test {
namespace {

using ::testing::ElementsAre;

template <class Key, class Position>
void draw_search(policy_test& t) {
  auto given = draw_keys<Key>(t.random, t.random.size(4 * most_for_workspace()));
  const auto size = static_cast<int64_t>(given.size());
  const bool is_sorted = !t.random.one_in(8);
  if (is_sorted) std::sort(given.begin(), given.end(), is_below<Key>);
  auto sought = draw_keys<Key>(t.random, t.random.size(most_for_workspace()));
  for (Key& value : sought) {
    if (size != 0 && t.random.one_in(2)) value = given[t.random.between(0, size - 1)];
  }
  const auto keys = t.put(given, t.random.shift());
  const auto values = t.put(sought, t.random.shift());
  const drawn_count key_count{t, size};
  const drawn_count count{t, values.size()};
  std::vector<Position> expected(values.size(), -7);
  const auto positions = t.put(expected, t.random.shift());
  const bool is_after = t.random.one_in(2);
  t.call([&](auto p) {
    is_after
        ? wf::search_sorted(p, key_count.first(keys), count.first(values), positions, wf::after)
        : wf::search_sorted(p, key_count.first(keys), count.first(values), positions);
  });
  const auto found = positions.get();
  const auto end = given.begin() + key_count.value();
  for (int64_t i = 0; i < count.value(); ++i) {
    const auto before = [&](Key key) {
      return is_after ? !is_below(sought[i], key) : is_below(key, sought[i]);
    };
    expected[i] = static_cast<Position>(
        is_sorted ? std::partition_point(given.begin(), end, before) - given.begin()
                  : std::clamp<int64_t>(found[i], 0, key_count.value()));
  }
  EXPECT_TRUE(same_bits(found, expected)) << count.value() << " in " << key_count.value();
}

template <class First, class Second>
void draw_runs(policy_test& t) {
  const int64_t size = t.random.size(most_for_workspace());
  auto first = draw_keys<First>(t.random, size);
  auto second = draw_keys<Second>(t.random, size);
  const auto usual_length = static_cast<int>(1 + t.random.size(5000));
  for (int64_t i = 1; i < size; ++i) {
    if (!t.random.one_in(usual_length)) first[i] = first[i - 1];
    if (!t.random.one_in(usual_length)) second[i] = second[i - 1];
  }
  const drawn_count count{t, size};
  const bool is_zip = t.random.one_in(2);
  const auto differ = [](auto a, auto b) { return is_below(a, b) || is_below(b, a); };
  std::vector<int64_t> starts;
  for (int64_t i = 0; i < count.value(); ++i) {
    if (i == 0 || differ(first[i], first[i - 1]) || (is_zip && differ(second[i], second[i - 1])))
      starts.push_back(i);
  }
  const auto runs = static_cast<int64_t>(starts.size());
  const int64_t room = t.random.one_in(2) ? t.random.between(0, runs + 3) : runs;
  starts.push_back(count.value());
  starts.resize(room + 1, -7);
  auto expected = t.random.values<First>(room);
  const auto distinct = t.put(expected);
  for (int64_t run = 0; run < std::min(runs, room); ++run) expected[run] = first[starts[run]];

  const auto keys = t.put(first, t.random.shift());
  const auto more_keys = t.put(second, t.random.shift());
  const auto more_distinct = t.room<Second>(room);
  const auto offsets = t.put(std::vector<int64_t>(room + 1, -7));
  const auto found = t.room<int>(1);
  t.call([&](auto p) {
    if (is_zip) {
      wf::find_runs(p, count.first(wf::zip(keys, more_keys)), wf::zip(distinct, more_distinct),
                    offsets, found, wf::truncate);
    } else {
      found.set({static_cast<int>(wf::find_runs(p, count.first(keys), distinct, offsets))});
    }
  });
  EXPECT_THAT(found.get(), ElementsAre(runs));
  EXPECT_TRUE(same_bits(offsets.get(), starts));
  EXPECT_TRUE(same_bits(distinct.get(), expected));
}

using searches = policy_test;
ON_EVERY_POLICY(searches);

TEST_P(searches, differential) {
  repeat({draw_search<int, int>, draw_search<float, int64_t>, draw_search<double, int>,
          draw_search<uint64_t, int>, draw_search<std::int16_t, int>});
}

TEST_P(searches, differential_runs) {
  repeat({draw_runs<float, std::uint8_t>, draw_runs<int64_t, double>, draw_runs<__half, int>});
}

TEST_P(searches, a_nan_is_found_where_the_sort_puts_it) {
  const float nan = std::nanf("");
  const auto keys = put<float>({1, 3, INFINITY, nan, -nan});
  const auto values = put<float>({-nan});
  const auto position = room<int>(1);
  call([&](auto p) { wf::search_sorted(p, keys, values, position); });
  EXPECT_THAT(position.get(), ElementsAre(3));
  call([&](auto p) { wf::search_sorted(p, keys, values, position, wf::after); });
  EXPECT_THAT(position.get(), ElementsAre(5));
}

TEST_P(searches, too_little_room_for_runs_is_reported) {
  const auto keys = put<int>({7, 7, 2, 7});
  const auto count = room<int>(1);
  const auto find = [&](int64_t runs, int64_t starts) {
    const auto distinct = room<int>(runs);
    const auto offsets = room<int>(starts);
    call([&](auto p) { wf::find_runs(p, keys, distinct, offsets, count); });
  };
  EXPECT_THAT([&] { find(2, 3); }, throws_saying<wf::index_error>("room for 2", "room for 3"));
  EXPECT_THAT([&] { find(3, 3); }, throws_saying("offsets has 3", "4"));
  find(0, 1);
  EXPECT_THAT(count.get(), ElementsAre(3));
}

}  // namespace
}  // namespace test
