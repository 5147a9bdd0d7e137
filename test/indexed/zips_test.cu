// Zips in the reductions, with wf::each.
#include <numeric>

#include "support/counts.hpp"
#include "support/scratch.hpp"

namespace test {
namespace {

// Twice a value. It notes being asked for an entry that is skipped.
struct doubled_unless_skipped {
  const int* values;
  const int* is_skipped;
  int* mistakes;

  __host__ __device__ float operator()(int64_t i) const {
    if (is_skipped[i] != 0) *mistakes = 1;
    return 2.0F * static_cast<float>(values[i]);
  }
};

// From a handful, which each thread keeps for itself, to more than shared memory holds.
int64_t draw_slots(dice& random) { return 1 + random.size(random.pick<int64_t>({8, 300, 30000})); }

struct zip_draw {
  zip_draw(policy_test& t, int64_t slots)
      : drawn{t.random, t.random.size(most_for_workspace()), slots},
        size{static_cast<int64_t>(drawn.values.size())},
        numbers{t.random.small_values<int>(size)},
        reals{t.random.values<double>(size)},
        indices{t.put(drawn.values, t.random.shift())},
        stored_numbers{t.put(numbers, t.random.shift())},
        stored_reals{t.put(reals, t.random.shift())},
        is_skipped{t.put(skipped())},
        mistakes{t.put<int>({0})} {}

  auto doubled() const {
    return wf::computed(
        size, doubled_unless_skipped{stored_numbers.data(), is_skipped.data(), mistakes.data()});
  }

  template <class F>
  void for_each_used(F f) const {
    for (int64_t i = 0; i < size; ++i) {
      if (drawn.row(i) >= 0) f(i, drawn.row(i));
    }
  }

  template <class F>
  bool run(policy_test& t, F f) const {
    const bool has_result =
        drawn.run(wf::skip, [&](auto option) { t.call([&](auto p) { f(p, option); }); });
    EXPECT_EQ(mistakes.get()[0], 0);
    return has_result;
  }

  index_draw drawn;
  int64_t size;
  std::vector<int> numbers;
  std::vector<double> reals;
  guarded<int64_t> indices;
  guarded<int> stored_numbers;
  guarded<double> stored_reals;
  guarded<int> is_skipped;
  guarded<int> mistakes;

 private:
  std::vector<int> skipped() const {
    std::vector<int> flags(size);
    for (int64_t i = 0; i < size; ++i) flags[i] = drawn.row(i) < 0 ? 1 : 0;
    return flags;
  }
};

void draw_zip_by_index(policy_test& t) {
  const int64_t slots = draw_slots(t.random);
  const int64_t room = slots + t.random.pick<int64_t>({0, 1, 5000});
  const zip_draw e{t, slots};
  std::vector<float> sums(room, 9);
  std::vector<double> least(room, 9);
  std::vector<int> counts(room, 9);
  std::vector<float> means(room, 9);
  const auto out_sums = t.put(sums);
  const auto out_least = t.put(least);
  const auto out_counts = t.put(counts);
  const auto out_means = t.put(means);
  std::fill_n(sums.begin(), slots, 0);
  std::fill_n(least.begin(), slots, std::numeric_limits<double>::infinity());
  std::fill_n(counts.begin(), slots, 0);
  e.for_each_used([&](int64_t i, int64_t slot) {
    sums[slot] += 2.0F * static_cast<float>(e.numbers[i]);
    least[slot] = std::min(least[slot], e.reals[i]);
    counts[slot] += 3;
  });
  for (int64_t k = 0; k < slots; ++k)
    means[k] = counts[k] == 0 ? std::nanf("") : sums[k] / (static_cast<float>(counts[k]) / 3);

  const auto count = t.put<int64_t>({slots});
  const auto in = wf::zip(e.doubled(), e.stored_reals, wf::repeat(3, e.size), e.doubled());
  const auto out = wf::first(wf::zip(out_sums, out_least, out_counts, out_means), count);
  const bool has_result = e.run(t, [&](auto p, auto option) {
    wf::reduce_by_index(p, in, e.indices, out,
                        wf::each(wf::sum{}, wf::minimum{}, wf::sum{}, wf::mean{}), option);
  });
  if (!has_result) return;
  EXPECT_TRUE(same_bits(out_sums.get(), sums));
  EXPECT_TRUE(same_bits(out_least.get(), least));
  EXPECT_TRUE(same_bits(out_counts.get(), counts));
  EXPECT_THAT(out_means.get(), ::testing::Pointwise(::testing::NanSensitiveFloatEq(), means));
}

void draw_zip_scatter(policy_test& t) {
  const int64_t slots = draw_slots(t.random);
  const zip_draw e{t, slots};
  auto sums = t.random.small_values<float>(slots);
  auto totals = t.random.values<int64_t>(slots);
  auto greatest = t.random.small_values<int>(slots);
  const auto out_sums = t.put(sums);
  const auto out_totals = t.put(totals);
  const auto out_greatest = t.put(greatest);
  e.for_each_used([&](int64_t i, int64_t slot) {
    sums[slot] += 2.0F * static_cast<float>(e.numbers[i]);
    totals[slot] = wf::detail::wrapping_sum<int64_t>(totals[slot], e.numbers[i]);
    greatest[slot] = std::max(greatest[slot], e.numbers[i]);
  });
  const bool has_result = e.run(t, [&](auto p, auto option) {
    wf::scatter_reduce(p, wf::zip(e.doubled(), e.stored_numbers, e.stored_numbers), e.indices,
                       wf::zip(out_sums, out_totals, out_greatest),
                       wf::each(wf::sum{}, wf::sum{}, wf::maximum{}), option);
  });
  if (!has_result) return;
  EXPECT_TRUE(same_bits(out_sums.get(), sums));
  EXPECT_TRUE(same_bits(out_totals.get(), totals));
  EXPECT_TRUE(same_bits(out_greatest.get(), greatest));
}

void draw_zip_segments(policy_test& t) {
  const auto numbers = t.random.small_values<int>(t.random.size(most_for_workspace()));
  const auto reals = t.random.values<float>(static_cast<int64_t>(numbers.size()));
  const auto offsets = t.random.offsets(static_cast<int64_t>(numbers.size()), most_drawn);
  const auto in_numbers = t.put(numbers, t.random.shift());
  const auto in_reals = t.put(reals, t.random.shift());
  const auto bounds = t.put(offsets);
  std::vector<int> sums;
  std::vector<float> greatest;
  for (std::size_t s = 0; s + 1 < offsets.size(); ++s) {
    const bool is_empty = offsets[s] == offsets[s + 1];
    sums.push_back(std::accumulate(numbers.begin() + offsets[s], numbers.begin() + offsets[s + 1],
                                   is_empty ? -1 : 0));
    greatest.push_back(
        is_empty ? 0.5F
                 : *std::max_element(reals.begin() + offsets[s], reals.begin() + offsets[s + 1]));
  }
  const auto out_sums = t.room<int>(bounds.size() - 1);
  const auto out_greatest = t.room<float>(bounds.size() - 1);
  t.call([&](auto p) {
    wf::reduce_segments(p, wf::zip(in_numbers, in_reals), bounds, wf::zip(out_sums, out_greatest),
                        wf::each(wf::sum{}, wf::maximum{}), wf::if_empty(-1, 0.5));
  });
  EXPECT_EQ(out_sums.get(), sums);
  EXPECT_EQ(out_greatest.get(), greatest);
}

using reduced_zips = policy_test;
ON_EVERY_POLICY(reduced_zips);

TEST_P(reduced_zips, differential_by_index) { repeat({draw_zip_by_index}); }
TEST_P(reduced_zips, differential_scatter) { repeat({draw_zip_scatter}); }
TEST_P(reduced_zips, differential_segments) { repeat({draw_zip_segments}); }

TEST_P(reduced_zips, a_whole_reduction_returns_a_tuple) {
  const auto numbers = put<int>({4, 9, 2});
  call([&](auto p) {
    const auto [sum, best] =
        wf::reduce(p, wf::zip(numbers, numbers), wf::each(wf::sum{}, wf::argmax{}));
    EXPECT_EQ(sum, 15);
    EXPECT_EQ(best.index, 1);
  });
}

TEST_P(reduced_zips, one_reducer_serves_all_and_keeps_special_values) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  const auto reals = put<float>({-infinity, -2, std::nanf(""), 5, -3});
  const auto numbers = put<int64_t>({INT64_MIN, -2, INT64_MAX, 5, -3});
  const auto indices = put<int>({0, 1, 2, 2, 1});
  const auto out_reals = room<float>(4);
  const auto out_numbers = room<int64_t>(4);
  const auto reduce = [&](int64_t second_size) {
    call([&](auto p) {
      wf::reduce_by_index(p, wf::zip(reals, numbers), indices,
                          wf::zip(out_reals, head(out_numbers, second_size)), wf::maximum{},
                          wf::if_empty(7, 8));
    });
  };
  reduce(4);
  EXPECT_THAT(out_reals.get(), ::testing::ElementsAre(-infinity, -2, ::testing::IsNan(), 7));
  EXPECT_THAT(out_numbers.get(), ::testing::ElementsAre(INT64_MIN, -2, INT64_MAX, 8));
  EXPECT_THAT([&] { reduce(3); }, throws_saying("out has 3", "4"));
}

// The sums carry from one half of a word into the other. With a small L2, the most slots are too
// many for one pass.
TEST_P(reduced_zips, wide_integer_sums_end_at_both_counts) {
  constexpr int size = 50000;
  constexpr int used = 30001;
  constexpr int most_slots = 6000;
  std::vector<int64_t> values(size);
  for (int64_t& value : values) value = random.between(-(int64_t{1} << 40), int64_t{1} << 40);
  const auto in = put(values);
  const auto count = put<int>({used});
  for (const int slots : {5, 300, 5000}) {
    std::vector<int> keys(size);
    for (int& key : keys) key = static_cast<int>(random.between(0, slots - 1));
    std::vector<int64_t> expected(most_slots, -7);
    const auto first = put(expected);
    const auto second = put(expected);
    std::fill_n(expected.begin(), slots, 0);
    for (int i = 0; i < used; ++i) expected[keys[i]] += values[i];
    const auto indices = put(keys);
    const auto groups = put<int>({slots});
    if (!had_scratch([&] {
          call([&](auto p) {
            wf::reduce_by_index(p, wf::zip(in, in), wf::first(indices, count),
                                wf::first(wf::zip(first, second), groups), wf::sum{});
          });
        }))
      return;
    EXPECT_TRUE(same_bits(first.get(), expected)) << slots;
    EXPECT_TRUE(same_bits(second.get(), expected)) << slots;
  }
}

}  // namespace
}  // namespace test
