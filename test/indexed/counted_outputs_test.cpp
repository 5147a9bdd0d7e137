// wf::first around an output.
#include <numeric>

#include "support/counts.hpp"
#include "support/scratch.hpp"

namespace test {
namespace {

constexpr int untouched = -77;

// Indices into the first `slots` of a longer output. A bad one may well lie within that.
struct counted_slots {
  explicit counted_slots(policy_test& t, int64_t columns = 1)
      : slots{1 + t.random.size(most_for_workspace() / columns)},
        room{slots + t.random.size(most_for_workspace() / columns)},
        drawn{t.random, t.random.size(most_for_workspace() / columns), slots},
        size{static_cast<int64_t>(drawn.values.size())},
        count{t.put<int64_t>({slots})} {
    if (drawn.first_bad >= 0) drawn.values[drawn.first_bad] = slots;
  }

  // The output before the call, and after one on no entries.
  std::vector<int> before(int64_t each = 1) const {
    return std::vector<int>(room * each, untouched);
  }
  std::vector<int> cleared(int64_t each = 1) const {
    auto values = before(each);
    std::fill_n(values.begin(), slots * each, 0);
    return values;
  }

  // Calls f(policy, indices, option), and returns whether there is a result.
  template <class F>
  bool run(policy_test& t, F f) const {
    bool has_result = false;
    t.with_either_width(drawn.values, [&](const auto& indices) {
      has_result =
          drawn.run(wf::skip, [&](auto option) { t.call([&](auto p) { f(p, indices, option); }); });
    });
    return has_result;
  }

  int64_t slots;
  int64_t room;
  index_draw drawn;
  int64_t size;
  guarded<int64_t> count;
};

void expect_untouched_from(const std::vector<int>& values, int64_t first) {
  EXPECT_EQ(std::count(values.begin() + first, values.end(), untouched),
            values.end() - values.begin() - first);
}

void draw_sums_into_first(policy_test& t) {
  const int64_t columns = t.random.one_in(2) ? 1 : t.random.width();
  const counted_slots e{t, columns};
  const auto values = t.random.small_values<int>(e.size * columns);
  auto expected = e.cleared(columns);
  for (int64_t i = 0; i < e.size * columns; ++i) {
    if (const int64_t slot = e.drawn.row(i / columns); slot >= 0)
      expected[slot * columns + i % columns] += values[i];
  }
  const auto in = t.put(values, t.random.shift());
  const auto out = t.put(e.before(columns));
  const bool has_result = e.run(t, [&](auto p, const auto& indices, auto option) {
    columns == 1 ? wf::reduce_by_index(p, in, indices, wf::first(out, e.count), wf::sum{}, option)
                 : wf::reduce_by_index(p, wf::matrix(in, e.size, columns), indices,
                                       wf::first(wf::matrix(out, e.room, columns), e.count),
                                       wf::sum{}, option);
  });
  if (has_result) {
    EXPECT_TRUE(same_bits(out.get(), expected));
  }
  expect_untouched_from(out.get(), e.slots * columns);
}

void draw_histogram_into_first(policy_test& t) {
  const counted_slots e{t};
  auto expected = e.cleared();
  for (int64_t i = 0; i < e.size; ++i) {
    if (e.drawn.row(i) >= 0) ++expected[e.drawn.row(i)];
  }
  const auto out = t.put(e.before());
  const bool has_result = e.run(t, [&](auto p, const auto& indices, auto option) {
    wf::histogram(p, indices, wf::first(out, e.count), option);
  });
  if (has_result) {
    EXPECT_TRUE(same_bits(out.get(), expected));
  }
  expect_untouched_from(out.get(), e.slots);
}

void draw_group_into_first(policy_test& t) {
  const counted_slots e{t};
  const int multiple = t.random.pick({1, 1, 4});
  std::vector<int> starts(e.slots + 1);
  for (int64_t i = 0; i < e.size; ++i) {
    if (e.drawn.row(i) >= 0) ++starts[e.drawn.row(i) + 1];
  }
  for (int64_t g = 0; g < e.slots; ++g)
    starts[g + 1] = starts[g] + cuda::round_up(starts[g + 1], multiple);
  auto expected_offsets = starts;
  expected_offsets.resize(e.room + 1, untouched);
  std::vector<int> expected_places(e.size, -1);
  for (int64_t i = 0; i < e.size; ++i) {
    if (e.drawn.row(i) >= 0) expected_places[i] = starts[e.drawn.row(i)]++;
  }
  const auto offsets = t.put(std::vector<int>(e.room + 1, untouched));
  const auto places = t.room<int>(e.size);
  const bool has_result = e.run(t, [&](auto p, const auto& keys, auto option) {
    wf::group(p, keys, wf::first(offsets, e.count), wf::places(places), wf::pad_to(multiple),
              option);
  });
  expect_untouched_from(offsets.get(), e.slots + 1);
  if (!has_result) return;
  EXPECT_TRUE(same_bits(offsets.get(), expected_offsets));
  EXPECT_TRUE(same_bits(places.get(), expected_places));
}

using counted_outputs = policy_test;
ON_EVERY_POLICY(counted_outputs);

TEST_P(counted_outputs, differential_sums) { repeat({draw_sums_into_first}); }
TEST_P(counted_outputs, differential_histogram) { repeat({draw_histogram_into_first}); }
TEST_P(counted_outputs, differential_group) { repeat({draw_group_into_first}); }

TEST_P(counted_outputs, cut_the_arguments_that_line_up_with_them) {
  using ::testing::ElementsAre;
  const auto values = put<int>({2, 0, 1});
  const auto offsets = put<int>({0, 1, 3, 3});
  const auto two = put<int>({2});
  const auto after = [&](auto operation) {
    const auto out = put(std::vector<int>(3, untouched));
    call([&](auto p) { operation(p, wf::first(out, two)); });
    return out.get();
  };
  EXPECT_THAT(after([&](auto p, auto out) { wf::gather(p, values, values, out); }),
              ElementsAre(1, 2, untouched));
  EXPECT_THAT(after([&](auto p, auto out) { wf::scan(p, values, out, wf::sum{}); }),
              ElementsAre(2, 2, untouched));
  EXPECT_THAT(
      after([&](auto p, auto out) { wf::reduce_segments(p, values, offsets, out, wf::sum{}); }),
      ElementsAre(2, 1, untouched));
  EXPECT_THAT(after([&](auto p, auto out) {
                wf::gather_reduce(p, values, values, offsets, out, wf::sum{});
              }),
              ElementsAre(1, 2, untouched));
  EXPECT_THAT(after([&](auto p, auto out) {
                wf::reduce_each_row(p, wf::matrix(values, 3, 1), out, wf::sum{});
              }),
              ElementsAre(2, 0, untouched));
}

TEST_P(counted_outputs, take_the_views_that_need_no_nvcc) {
  using ::testing::ElementsAre;
  const auto two = put<int>({2});
  const auto ones = put<int>({1, 1});
  const auto counts = put(std::vector<int>(3, untouched));
  const auto sums = put<int>({0, 0, 0});
  call([&](auto p) { wf::histogram(p, wf::iota<int>(2), wf::first(counts, two)); });
  EXPECT_THAT(counts.get(), ElementsAre(1, 1, untouched));
  call([&](auto p) {
    wf::scatter_reduce(p, wf::zip(ones, wf::iota<int>(2)), ones, wf::zip(counts, sums), wf::sum{});
  });
  EXPECT_THAT(counts.get(), ElementsAre(1, 3, untouched));
  EXPECT_THAT(sums.get(), ElementsAre(0, 1, 0));
}

TEST_P(counted_outputs, report_a_count_above_their_room_and_an_index_into_no_slots) {
  const auto indices = put<int>({0, 1});
  const auto out = put<int>({untouched, untouched, untouched});
  const auto count_to = [&](int slots) {
    const auto count = put<int>({slots});
    call([&](auto p) { wf::histogram(p, indices, wf::first(out, count)); });
  };
  expect_index_error([&] { count_to(0); }, 0, 0);
  expect_untouched_from(out.get(), 0);
  expect_index_error([&] { count_to(4); }, 0, 4);
  const auto three = put<int>({3});
  const auto order = room<int>(2);
  expect_index_error(
      [&] { call([&](auto p) { wf::group(p, indices, order, wf::first(out, three)); }); }, 0, 3);
}

}  // namespace
}  // namespace test
