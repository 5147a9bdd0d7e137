// gather_reduce with wf::softmax_weights, against a softmax in double.
#include "support/scratch.hpp"
#include "support/softmax.hpp"

namespace test {
namespace {

constexpr double no_score = -std::numeric_limits<double>::infinity();

// An entry whose index is out of range must not be asked for its score.
struct checked_score {
  const float* scores;
  const int64_t* indices;
  const int64_t* offsets;
  int64_t heads;
  int64_t rows;  // 0 if any index will do
  int* mistakes;

  __host__ __device__ float operator()(int64_t bag, int64_t position, int64_t head) const {
    const bool is_skipped = rows != 0 && (indices[position] < 0 || indices[position] >= rows);
    if (is_skipped || position < offsets[bag] || position >= offsets[bag + 1]) *mistakes = 1;
    return scores[position * heads + head];
  }
};

::testing::AssertionResult is_near(double found, double expected, double tolerance, int64_t bag,
                                   int64_t column) {
  if (found == expected || std::abs(found - expected) <= tolerance ||
      (std::isnan(found) && std::isnan(expected)))
    return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure()
         << "bag " << bag << ", column " << column << " is " << found << ", not " << expected;
}

template <class T, bool IsComputed>
void draw_attention(policy_test& t) {
  const int64_t heads = t.random.pick<int64_t>({1, 1, 2, 3, 8});
  const int64_t each = t.random.pick<int64_t>({1, 3, 4, 8, 16, 40, 128});
  const int64_t columns = heads * each;
  const layout from = layout::draw(t.random, 1 + t.random.size(most_drawn / columns), columns);
  const auto values = t.random.small_values<T>(from.size());
  const index_draw drawn{t.random, t.random.size(4 * most_drawn / columns), from.rows};
  const auto size = static_cast<int64_t>(drawn.values.size());
  const auto given = scores<float>(t.random, size * heads);
  auto offsets = t.random.offsets(size, most_drawn / columns);
  if (drawn.fails()) offsets = {0, size};
  const auto bags = static_cast<int64_t>(offsets.size()) - 1;
  const layout to = layout::draw(t.random, bags, columns);
  const auto table = t.put(values, t.random.shift());
  const auto indices = t.put(drawn.values);
  const auto stored = t.put(given);
  const auto bounds = t.put(offsets);
  const auto out = t.room<float>(to.size());
  const auto totals = t.room<float>(bags * heads);
  const auto mistakes = t.put<int>({0});
  const auto weights = [&] {
    if constexpr (IsComputed) {
      return wf::softmax_weights(
          heads, checked_score{stored.data(), indices.data(), bounds.data(), heads,
                               drawn.mode == spoiling::clamp ? 0 : from.rows, mistakes.data()});
    } else {
      return wf::softmax_weights(wf::matrix(stored, size, heads));
    }
  }();
  const bool has_result = drawn.run(wf::skip, [&](auto option) {
    t.call([&](auto p) {
      wf::gather_reduce(p, from.view(table), indices, bounds, to.view(out), wf::sum{}, weights,
                        option, wf::log_totals(wf::matrix(totals, bags, heads)));
    });
  });
  EXPECT_EQ(mistakes.get()[0], 0);
  if (!has_result) return;

  const auto found = out.get();
  const auto found_totals = totals.get();
  for (int64_t cell = 0; cell < bags * heads; ++cell) {
    const int64_t bag = cell / heads;
    const int64_t first = cell % heads * each;
    const auto score = [&](int64_t i) {
      return drawn.row(i) < 0 ? no_score : given[i * heads + cell % heads];
    };
    double most = no_score;
    for (int64_t i = offsets[bag]; i < offsets[bag + 1]; ++i)
      most = score(i) > most || std::isnan(score(i)) ? score(i) : most;
    double total = 0;
    std::vector<double> sums(each);
    for (int64_t i = offsets[bag]; i < offsets[bag + 1]; ++i) {
      if (score(i) == no_score) continue;
      const double weight = std::exp(score(i) - most);
      total += weight;
      for (int64_t k = 0; k < each; ++k)
        sums[k] += weight * wf::detail::convert<double>(values[from.at(drawn.row(i), first + k)]);
    }
    ASSERT_TRUE(is_near(found_totals[cell], std::isinf(most) ? most : most + std::log(total), 3e-4,
                        bag, first));
    for (int64_t k = 0; k < each; ++k)
      ASSERT_TRUE(is_near(found[to.at(bag, first + k)], total == 0 ? 0 : sums[k] / total, 2e-4, bag,
                          first + k));
  }
}

using attention = policy_test;
ON_EVERY_POLICY(attention);

TEST_P(attention, differential_with_stored_scores) { repeat({draw_attention<float, false>}); }
TEST_P(attention, differential_with_computed_scores) { repeat({draw_attention<__half, true>}); }

TEST_P(attention, has_nothing_to_attend_to) {
  constexpr int size = 100000;
  constexpr int masked = 90000;
  const auto lowest = static_cast<float>(no_score);
  std::vector<float> given(size + 2, lowest);
  std::vector<int> rows(size + 2, 0);
  for (int i = masked; i < size; ++i) {
    rows[i] = 1 + i % 2;
    given[i] = i % 2 == 0 ? 0 : std::log(3.0F);
  }
  const auto table = put<float>({std::nanf(""), 4, 8});
  const auto indices = put(rows);
  const auto stored = put(given);
  const auto offsets = put<int>({0, 0, size, size + 2});
  const auto out = room<float>(3);
  const auto totals = room<float>(3);
  call([&](auto p) {
    wf::gather_reduce(p, table, indices, offsets, out, wf::sum{}, wf::softmax_weights(stored),
                      wf::log_totals(totals));
  });
  using ::testing::FloatNear;
  EXPECT_THAT(out.get(), ::testing::ElementsAre(0, FloatNear(7, 1e-4F), 0));
  EXPECT_THAT(totals.get(),
              ::testing::ElementsAre(lowest, FloatNear(std::log(20000.0F), 1e-4F), lowest));
}

TEST_P(attention, checks_its_shapes) {
  const auto cells = put(std::vector<float>(12, 1));
  const auto indices = put<int>({0, 1});
  const auto offsets = put<int>({0, 2});
  const auto out = room<float>(6);
  const auto totals = room<float>(3);
  const auto attend = [&](int64_t entries, int64_t heads, int64_t totals_heads) {
    return [&, entries, heads, totals_heads] {
      call([&](auto p) {
        wf::gather_reduce(p, wf::matrix(cells, 2, 6), indices, offsets, wf::matrix(out, 1, 6),
                          wf::sum{}, wf::softmax_weights(wf::matrix(cells, entries, heads)),
                          wf::log_totals(wf::matrix(totals, 1, totals_heads)));
      });
    };
  };
  EXPECT_THAT(attend(3, 2, 2), throws_saying("has 3", "indices"));
  EXPECT_THAT(attend(2, 4, 2), throws_saying("4 heads", "6 columns"));
  EXPECT_THAT(attend(2, 2, 3), throws_saying("log_totals has 3", "2"));
}

}  // namespace
}  // namespace test
