// What the archive holds of histogram and reduce_by_index, and of scatter_reduce on zips and into
// 16 bits.
#include "support/counts.hpp"
#include "support/plans.hpp"
#include "support/scratch.hpp"

namespace test {
namespace {

template <class Count>
void draw_histogram(policy_test& t) {
  const int64_t bins = 1 + t.random.size(most_drawn);
  const index_draw indices{t.random,
                           t.random.size(t.random.one_in(8) ? 8 * most_drawn : most_drawn), bins};
  const auto size = static_cast<int64_t>(indices.values.size());
  const auto counts = t.room<Count>(bins, t.random.shift());
  const drawn_count count{t, size};
  const bool is_counted = t.random.one_in(3) && !indices.fails();
  bool has_result = false;
  t.with_either_width(indices.values, [&](const auto& in) {
    has_result = indices.run(wf::skip, [&](auto... option) {
      t.call([&](auto p) {
        is_counted ? wf::histogram(p, count.first(in), counts, option...)
                   : wf::histogram(p, in, counts, option...);
      });
    });
  });
  std::vector<Count> expected(bins);
  for (int64_t i = 0; i < (is_counted ? count.value() : size); ++i) {
    if (indices.row(i) >= 0) ++expected[indices.row(i)];
  }
  EXPECT_TRUE(!has_result || same_bits(counts.get(), expected));
}

template <class T, class Tag, class Out>
void draw_by_index(policy_test& t) {
  const shape_draw shape{t.random};
  const layout to = shape.of(1 + shape.count());
  const layout from = shape.of(shape.count());
  const index_draw indices{t.random, from.rows, to.rows};
  const auto values = t.random.values_for<T, Tag>(from.size());
  const auto held = t.random.values_for<Out, Tag>(to.size());
  const auto in = t.put(values, t.random.shift());
  const auto out = t.put(held, t.random.shift());
  const bool has_result = run_indexed(
      t, indices, t.random.one_in(3), wf::skip, [&](auto p, const auto& by, auto... option) {
        shape.view(from, in, to, out, [&](const auto& a, const auto& b) {
          wf::reduce_by_index(p, a, by, b, Tag{}, option...);
        });
      });
  auto expected = tallies_of<Tag>(held);
  for (int64_t cell = 0; cell < to.rows * to.columns; ++cell)
    expected[to.at(cell / to.columns, cell % to.columns)] = {};
  for (int64_t i = 0; i < from.rows; ++i) {
    for (int64_t c = 0; c < to.columns && indices.row(i) >= 0; ++c)
      expected[to.at(indices.row(i), c)].take(values[from.at(i, c)]);
  }
  EXPECT_TRUE(!has_result || agrees(out.get(), expected));
}

void draw_zip(policy_test& t) {
  const int64_t rows = 1 + t.random.size(most_drawn);
  const int64_t size = t.random.size(most_drawn);
  const index_draw indices{t.random, size, rows};
  const auto narrow = t.random.terms<float>(size);
  const auto wide = t.random.terms<double>(size);
  const auto a = t.put(narrow, t.random.shift());
  const auto b = t.put(wide, t.random.shift());
  const auto by = t.put(as<int32_t>(indices.values), t.random.shift());
  const auto sums = t.put(std::vector<float>(rows, 1));
  const auto wide_sums = t.put(std::vector<double>(rows, 2));
  const auto counts = t.put(std::vector<int>(rows, 3));
  auto of_narrow = tallies_of<wf::sum>(sums.get());
  auto of_wide = tallies_of<wf::sum>(wide_sums.get());
  auto of_ones = counts.get();
  if (!indices.run(wf::skip, [&](auto... option) {
        t.call([&](auto p) {
          wf::scatter_reduce(p, wf::zip(a, wf::repeat(1, size), b), by,
                             wf::zip(sums, counts, wide_sums), wf::sum{}, option...);
        });
      }))
    return;
  for (int64_t i = 0; i < size; ++i) {
    if (indices.row(i) < 0) continue;
    of_narrow[indices.row(i)].take(narrow[i]);
    of_wide[indices.row(i)].take(wide[i]);
    ++of_ones[indices.row(i)];
  }
  EXPECT_TRUE(agrees(sums.get(), of_narrow));
  EXPECT_TRUE(agrees(wide_sums.get(), of_wide));
  EXPECT_TRUE(same_bits(counts.get(), of_ones));
}

// Whole numbers make the sum in float exact, so the one rounding shows. What no index names has
// any bits at all.
template <class T, class Tag, class Out>
void draw_narrow(policy_test& t) {
  using wf::detail::convert;
  const shape_draw shape{t.random};
  const layout to = shape.of(1 + t.random.size(most_for_workspace() / shape.columns));
  const layout from = shape.of(t.random.size(most_for_workspace() / shape.columns));
  const index_draw indices{t.random, from.rows, to.rows};
  const auto values = t.random.small_values<T>(from.size());
  auto expected = t.random.values<Out>(to.size());
  std::map<int64_t, tally<Tag, float>> named;
  for (int64_t i = 0; i < from.rows; ++i) {
    for (int64_t c = 0; c < to.columns && indices.row(i) >= 0; ++c) {
      const int64_t cell = to.at(indices.row(i), c);
      expected[cell] = convert<Out>(static_cast<int>(cell % 5 * 100 - 200));
      named.try_emplace(cell, convert<float>(expected[cell]))
          .first->second.take(convert<float>(values[from.at(i, c)]));
    }
  }
  const auto in = t.put(values, t.random.shift());
  const auto out = t.put(expected, t.random.shift());
  const auto scatter = [&](auto p, const auto& by, auto... option) {
    if constexpr (std::is_same_v<T, Out> || !std::is_same_v<decltype(by), const wf::index_plan&>)
      shape.view(from, in, to, out, [&](const auto& a, const auto& b) {
        wf::scatter_reduce(p, a, by, b, Tag{}, option...);
      });
  };
  if (!run_indexed(t, indices, std::is_same_v<T, Out> && t.random.one_in(3), wf::skip, scatter))
    return;
  for (const auto& [cell, total] : named) expected[cell] = convert<Out>(total.value());
  EXPECT_TRUE(same_bits(out.get(), expected));
}

using by_index = policy_test;
ON_EVERY_POLICY(by_index);

TEST_P(by_index, differential_histogram) {
  repeat({draw_histogram<int32_t>, draw_histogram<int64_t>});
}

TEST_P(by_index, differential) {
  repeat({draw_by_index<float, wf::sum, float>, draw_by_index<double, wf::minimum, double>,
          draw_by_index<int32_t, wf::sum, int64_t>, draw_by_index<int32_t, wf::maximum, int32_t>});
}

TEST_P(by_index, differential_zips) { repeat({draw_zip}); }

TEST_P(by_index, differential_16_bits) {
  repeat({draw_narrow<__half, wf::sum, __half>, draw_narrow<__nv_bfloat16, wf::sum, __nv_bfloat16>,
          draw_narrow<float, wf::maximum, __half>, draw_narrow<float, wf::minimum, __nv_bfloat16>});
}

TEST_P(by_index, a_sum_in_bfloat16_does_not_stall_at_256) {
  const auto out = put(as<__nv_bfloat16>(std::vector<int>{0, 7}));
  const auto ones = put(as<__nv_bfloat16>(std::vector<int>(4096, 1)));
  const auto zeros = put(std::vector<int>(4096));
  call([&](auto p) { wf::scatter_reduce(p, ones, zeros, out, wf::sum{}); });
  EXPECT_THAT(as<int>(out.get()), ::testing::ElementsAre(4096, 7));
}

// The output is so large that there is a total for each entry, and the call too large for one
// launch.
TEST_P(by_index, sparse_sums_into_16_bits_round_once) {
  constexpr int rows = 100000;
  constexpr int size = 9001;
  for (const int width : {3, 24}) {
    std::vector<int> keys(size);
    std::vector<float> sums(int64_t{rows} * width, 2);
    const auto out = put(as<__nv_bfloat16>(sums));
    const auto values = random.small_values<float>(int64_t{size} * width);
    for (int i = 0; i < size; ++i) {
      keys[i] = static_cast<int>(i % 3 == 0 ? random.between(-1, 2) : random.between(0, rows - 1));
      for (int c = 0; c < width && keys[i] >= 0; ++c)
        sums[keys[i] * width + c] += values[i * width + c];
    }
    const auto indices = put(keys);
    const auto in = put(as<__nv_bfloat16>(values));
    if (!had_scratch([&] {
          call([&](auto p) {
            wf::scatter_reduce(p, wf::matrix(in, size, width), indices,
                               wf::matrix(out, rows, width), wf::sum{}, wf::skip);
          });
        }))
      return;
    EXPECT_TRUE(same_bits(out.get(), as<__nv_bfloat16>(sums)));
  }
}

TEST_P(by_index, no_bins_take_no_index) {
  const auto indices = put<int>({0});
  call([&](auto p) { wf::histogram(p, indices, wf::span<int>{}, wf::skip); });
  expect_index_error([&] { call([&](auto p) { wf::histogram(p, indices, wf::span<int>{}); }); }, 0,
                     0);
}

// So many bytes get several copies of each bin. The indices past the count are valid too.
TEST_P(by_index, large_histograms_of_few_bins_end_at_their_count) {
  constexpr int size = 5000003;
  constexpr int used = size - 1000;
  const auto bytes = random.values<std::uint8_t>(size);
  std::vector<int> expected(256);
  for (int i = 0; i < used; ++i) ++expected[bytes[i]];
  const auto count = put<int>({used});
  const auto check = [&](const auto& indices) {
    const auto counts = room<int>(256);
    if (had_scratch(
            [&] { call([&](auto p) { wf::histogram(p, wf::first(indices, count), counts); }); })) {
      EXPECT_EQ(counts.get(), expected);
    }
  };
  check(put(bytes));
  check(put(as<int>(bytes)));
}

}  // namespace
}  // namespace test
