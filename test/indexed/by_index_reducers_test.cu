// The reducers by index that are compiled in the caller's file, weights, and views.
#include "support/own_reducers.cuh"
#include "support/plans.hpp"
#include "support/scratch.hpp"
#include "support/warm_keys.hpp"

namespace test {
namespace {

using ::testing::ElementsAre;

// Entries of elements, or of rows.
template <class T, bool Rows>
struct drawn_entries {
  explicit drawn_entries(policy_test& t)
      : columns{Rows ? t.random.width() : 1},
        to{shape(t, 1 + t.random.size(most_for_workspace() / columns))},
        from{shape(t, t.random.size(most_for_workspace() / columns))},
        indices{t.random, from.rows, to.rows},
        values{t.random.small_values<T>(from.size())} {}

  layout shape(policy_test& t, int64_t rows) const {
    return Rows ? layout::draw(t.random, rows, columns) : layout::elements(rows);
  }

  template <class U>
  static auto view(const layout& of, const guarded<U>& array) {
    if constexpr (Rows) {
      return of.view(array);
    } else {
      return array;
    }
  }

  // Calls visit(cell of the output, value, position) in order.
  template <class Visit>
  void for_each(Visit visit) const {
    for (int64_t i = 0; i < from.rows; ++i) {
      for (int64_t c = 0; c < columns && indices.row(i) >= 0; ++c)
        visit(to.at(indices.row(i), c), values[from.at(i, c)], i);
    }
  }

  // Reduces them, and calls check(cell, result) for each of the output's.
  template <class Out, bool MayPlan, class Reducer, class Check>
  void reduce(policy_test& t, const Reducer& reducer, Check check) const {
    const auto in = t.put(values, t.random.shift());
    const auto out = t.room<Out>(to.size(), t.random.shift());
    const auto run = [&](auto p, const auto& by, auto... option) {
      if constexpr (MayPlan || !std::is_same_v<decltype(by), const wf::index_plan&>)
        wf::reduce_by_index(p, view(from, in), by, view(to, out), reducer, option...);
    };
    if (!run_indexed(t, indices, MayPlan && t.random.one_in(3), wf::skip, run)) return;
    const auto found = out.get();
    for (int64_t k = 0; k < to.rows * columns && !::testing::Test::HasFailure(); ++k)
      check(to.at(k / columns, k % columns), found[to.at(k / columns, k % columns)]);
  }

  int64_t columns;
  layout to;
  layout from;
  index_draw indices;
  std::vector<T> values;
};

template <class T, bool Rows>
void draw_mean(policy_test& t) {
  const drawn_entries<T, Rows> entries{t};
  std::vector<float> sums(entries.to.size());
  std::vector<float> counts(entries.to.size());
  entries.for_each(
      [&](int64_t cell, T value, int64_t /*position*/) { sums[cell] += value, ++counts[cell]; });
  entries.template reduce<float, false>(t, wf::mean{}, [&](int64_t cell, float found) {
    EXPECT_THAT(found, ::testing::NanSensitiveFloatEq(sums[cell] / counts[cell]));
  });
}

// Small values tie often, and zeros of both signs tie too.
template <class T, class Tag, bool Rows>
void draw_arg(policy_test& t) {
  drawn_entries<T, Rows> entries{t};
  if constexpr (std::is_floating_point_v<T>) {
    const T infinity = std::numeric_limits<T>::infinity();
    const T nan = std::numeric_limits<T>::quiet_NaN();
    for (T& value : entries.values) {
      if (t.random.one_in(50)) value = t.random.pick<T>({-T{}, infinity, -infinity, nan, -nan});
    }
  }
  std::vector<wf::indexed_value<T>> best(
      entries.to.size(),
      {-1, tally<std::conditional_t<std::is_same_v<Tag, wf::argmax>, wf::maximum, wf::minimum>, T>{}
               .value()});
  entries.for_each([&](int64_t cell, T value, int64_t position) {
    const T held = best[cell].value;
    const bool beats = std::is_same_v<Tag, wf::argmax> ? value > held : value < held;
    if (best[cell].index < 0 || (held == held && (beats || value != value)))
      best[cell] = {position, value};
  });
  entries.template reduce<wf::indexed_value<T>, false>(
      t, Tag{}, [&](int64_t cell, const auto& found) {
        EXPECT_EQ(found.index, best[cell].index);
        EXPECT_TRUE(same_bits<T>({found.value}, {best[cell].value}));
      });
}

template <class Reducer, bool Rows>
void draw_own(policy_test& t) {
  if (std::is_same_v<Reducer, ordered_product> && policy_test::GetParam() == runs_on::library)
    return;
  const Reducer reducer{};
  const drawn_entries<int, Rows> entries{t};
  std::vector states(entries.to.size(), reducer.identity());
  entries.for_each([&](int64_t cell, int value, int64_t position) {
    states[cell] = reducer.take(states[cell], value, position);
  });
  entries.template reduce<result_of<Reducer>, true>(
      t, reducer, [&](int64_t cell, const auto& found) {
        EXPECT_TRUE(same_bits<result_of<Reducer>>({found}, {reducer.finish(states[cell])}));
      });
}

void draw_small_sums(policy_test& t) {
  const drawn_entries<int, false> entries{t};
  std::vector<int> sums(entries.to.size());
  entries.for_each([&](int64_t cell, int value, int64_t /*position*/) { sums[cell] += value; });
  entries.reduce<std::int8_t, false>(t, wf::sum{}, [&](int64_t cell, std::int8_t found) {
    EXPECT_EQ(found, static_cast<std::int8_t>(sums[cell]));
  });
}

template <bool Rows>
void draw_weights(policy_test& t) {
  const drawn_entries<float, Rows> entries{t};
  const int64_t heads =
      entries.columns % 4 == 0 ? t.random.pick<int64_t>({1, 2, entries.columns}) : 1;
  const layout of_weights = Rows ? layout::draw(t.random, entries.from.rows, heads) : entries.from;
  const auto factors = t.random.small_values<float>(of_weights.size());
  const auto in = t.put(entries.values, t.random.shift());
  const auto weights = t.put(factors, t.random.shift());
  const auto by = t.put(as<int32_t>(entries.indices.values));
  std::vector<float> expected(entries.to.size(), 1);
  const auto out = t.put(expected, t.random.shift());
  if (!entries.indices.run(wf::skip, [&](auto... option) {
        t.call([&](auto p) {
          wf::scatter_reduce(p, entries.view(entries.from, in), by, entries.view(entries.to, out),
                             wf::sum{}, wf::weights(entries.view(of_weights, weights)), option...);
        });
      }))
    return;
  int64_t column = 0;
  entries.for_each([&](int64_t cell, float value, int64_t position) {
    expected[cell] +=
        value *
        factors[of_weights.at(position, column++ % entries.columns / (entries.columns / heads))];
  });
  EXPECT_EQ(out.get(), expected);
}

struct bin_of {
  __host__ __device__ int operator()(float value) const { return static_cast<int>(value) + 5; }
};

void draw_binned_values(policy_test& t) {
  const auto values = t.random.small_values<float>(t.random.size(most_drawn));
  const auto in = t.put(values, t.random.shift());
  const auto counts = t.room<int>(11);
  t.call([&](auto p) { wf::histogram(p, wf::mapped(in, bin_of{}), counts, wf::clamp); });
  std::vector<int> expected(11);
  for (const float value : values) ++expected[std::clamp(bin_of{}(value), 0, 10)];
  EXPECT_EQ(counts.get(), expected);
}

using by_index_reducers = policy_test;
ON_EVERY_POLICY(by_index_reducers);

TEST_P(by_index_reducers, differential_by_atomics) {
  repeat({draw_mean<float, false>, draw_mean<float, true>, draw_arg<float, wf::argmax, false>,
          draw_arg<float, wf::argmin, true>, draw_arg<int32_t, wf::argmin, false>,
          draw_arg<double, wf::argmax, false>, draw_small_sums});
}

TEST_P(by_index_reducers, differential_by_groups) {
  repeat({draw_own<ordered_product, false>, draw_own<weighted_by_index, true>});
}

TEST_P(by_index_reducers, differential_weights) {
  repeat({draw_weights<false>, draw_weights<true>});
}
TEST_P(by_index_reducers, differential_binned_values) { repeat({draw_binned_values}); }

TEST_P(by_index_reducers, an_extreme_does_not_start_from_zero) {
  const auto in = put<float>({-4, -1, -9, -1});
  const auto indices = put<int>({0, 0, 2, 0});
  const auto out = room<wf::indexed_value<float>>(3);
  call([&](auto p) { wf::reduce_by_index(p, in, indices, out, wf::argmax{}); });
  const auto found = out.get();
  EXPECT_THAT((std::vector{found[0].index, found[1].index, found[2].index}), ElementsAre(1, -1, 2));
  EXPECT_EQ(found[0].value, -1);
}

TEST_P(by_index_reducers, large_means_and_weighted_sums_do_not_drift) {
  constexpr int size = 1 << 25;
  const warm_keys keys{size, 100000, 12, 500};
  const auto indices = put(keys.indices);
  const auto in = put(std::vector<float>(size, drifting_value));
  const auto out = put(std::vector<float>(keys.rows));
  call([&](auto p) { wf::scatter_reduce(p, in, indices, out, wf::sum{}, wf::weights(in)); });
  EXPECT_LT(keys.error_of_sums(out.get(), drifting_value * drifting_value), most_drift);
  call([&](auto p) { wf::reduce_by_index(p, in, indices, out, wf::mean{}); });
  EXPECT_THAT(out.get(), ::testing::Each(::testing::FloatNear(drifting_value, most_drift)));
}

TEST_P(by_index_reducers, heads_must_divide_the_columns) {
  const auto cells = room<float>(6);
  const auto weights = room<float>(4);
  const auto out = room<float>(3);
  const auto indices = put<int>({0, 0});
  EXPECT_THAT(
      [&] {
        call([&](auto p) {
          wf::scatter_reduce(p, wf::matrix(cells, 2, 3), indices, wf::matrix(out, 1, 3), wf::sum{},
                             wf::weights(wf::matrix(weights, 2, 2)));
        });
      },
      throws_saying("2 heads", "3 columns"));
}

}  // namespace
}  // namespace test
