#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "patterns/indices.hpp"
#include "support/plans.hpp"

namespace test {
namespace {

using ::testing::ElementsAre;

template <class T, class Tag, class Out>
void draw_scatter_reduce(policy_test& t) {
  const shape_draw shape{t.random};
  const layout to = shape.of(1 + shape.count());
  const layout from = shape.of(t.random.one_in(2) ? to.rows : shape.count());
  const index_draw indices{t.random, from.rows, to.rows};
  const auto values = t.random.values_for<T, Tag>(from.size());
  const auto held = t.random.values_for<Out, Tag>(to.size());
  const auto in = t.put(values, t.random.shift());
  const auto out = t.put(held, t.random.shift());
  const bool has_result = run_indexed(
      t, indices, t.random.one_in(3), wf::skip, [&](auto p, const auto& by, auto... option) {
        shape.view(from, in, to, out, [&](const auto& a, const auto& b) {
          wf::scatter_reduce(p, a, by, b, Tag{}, option...);
        });
      });
  auto expected = tallies_of<Tag>(held);
  for (int64_t i = 0; i < from.rows; ++i) {
    for (int64_t c = 0; c < to.columns && indices.row(i) >= 0; ++c)
      expected[to.at(indices.row(i), c)].take(values[from.at(i, c)]);
  }
  const auto found = out.get();
  EXPECT_TRUE(!has_result || agrees(found, expected))
      << from.rows << " by " << to.columns << " into " << to.rows;
}

using scatter_reduce = policy_test;
ON_EVERY_POLICY(scatter_reduce);

TEST_P(scatter_reduce, differential) { repeat(STOCK_DRAWS(draw_scatter_reduce)); }

TEST_P(scatter_reduce, nan_propagates_from_the_input_and_from_the_output) {
  const float nan = std::nanf("");
  const auto in = put<float>({1, nan, -1, -5, 3});
  const auto indices = put<int>({0, 0, 0, 1, 2});
  const auto out = put<float>({0, nan, 4});
  call([&](auto p) { wf::scatter_reduce(p, in, indices, out, wf::minimum{}); });
  EXPECT_THAT(out.get(), ElementsAre(::testing::IsNan(), ::testing::IsNan(), 3));
}

// Each output starts as one of the values and meets two more, in every combination.
template <class T, class Tag>
void check_extremes_of_special_values(policy_test& t) {
  using limits = std::numeric_limits<T>;
  std::vector<T> special{
      limits::quiet_NaN(), limits::infinity(), limits::max(), 2, limits::denorm_min(), 0};
  for (const T value : std::vector<T>(special)) special.push_back(-value);
  const auto kinds = static_cast<int>(special.size());
  const int rows = kinds * kinds * kinds;
  std::vector<T> held(rows);
  std::vector<T> values(2 * rows);
  std::vector<int> keys(2 * rows);
  for (int i = 0; i < rows; ++i) {
    held[i] = special[i % kinds];
    values[i] = special[i / kinds % kinds];
    values[rows + i] = special[i / kinds / kinds];
    keys[i] = keys[rows + i] = i;
  }
  const auto in = t.put(values);
  const auto indices = t.put(keys);
  const auto out = t.put(held);
  t.call([&](auto p) { wf::scatter_reduce(p, in, indices, out, Tag{}); });
  const auto found = out.get();
  for (int i = 0; i < rows; ++i) {
    const std::initializer_list<T> met{held[i], values[i], values[rows + i]};
    if (std::any_of(met.begin(), met.end(), [](T value) { return std::isnan(value); })) {
      EXPECT_TRUE(std::isnan(found[i])) << i;
    } else {
      EXPECT_EQ(found[i], (std::is_same_v<Tag, wf::maximum> ? std::max(met) : std::min(met))) << i;
    }
  }
}

TEST_P(scatter_reduce, extremes_order_infinities_subnormals_and_nans_of_either_sign) {
  check_extremes_of_special_values<float, wf::minimum>(*this);
  check_extremes_of_special_values<float, wf::maximum>(*this);
  check_extremes_of_special_values<double, wf::minimum>(*this);
  check_extremes_of_special_values<double, wf::maximum>(*this);
}

// Plain atomics are 0.3% off at the smallest of these sizes, and stall at the largest.
TEST_P(scatter_reduce, large_sums_on_a_few_keys_do_not_drift) {
  for (const int size : {250000, 4000000, 100000000}) {
    const auto in = put(std::vector<float>(size, 0.3F));
    for (const int keys : {1, 2, 3}) {
      std::vector<std::uint8_t> cycle(size);
      for (int i = 0; i < size; ++i) cycle[i] = static_cast<std::uint8_t>(1 + i % keys);
      const auto indices = put(cycle);
      for (const int rows : {4, 40000, 100000}) {
        const auto out = put(std::vector<float>(rows));
        call([&](auto p) { wf::scatter_reduce(p, in, indices, out, wf::sum{}); });
        const double expected = 0.3 * size / keys;
        EXPECT_NEAR(out.get()[1], expected, expected * 2e-4)
            << size << " onto " << keys << " of " << rows;
      }
    }
  }
}

TEST_P(scatter_reduce, large_rows_whose_hot_key_comes_late_do_not_drift) {
  constexpr int size = 24000000;
  constexpr int rows = 1 << 20;
  constexpr int width = 4;
  std::vector<int> keys(size, 5);
  for (int i = 0; i < size / 8; ++i) keys[i] = 6 + static_cast<int>(random.between(0, rows - 7));
  const auto in = put(std::vector<float>(std::size_t{size} * width, 0.3F));
  const auto indices = put(keys);
  const auto out = put(std::vector<float>(std::size_t{rows} * width));
  call([&](auto p) {
    wf::scatter_reduce(p, wf::matrix(in, size, width), indices, wf::matrix(out, rows, width),
                       wf::sum{});
  });
  constexpr double expected = 0.3 * size * 7 / 8;
  EXPECT_NEAR(out.get()[5 * width + 1], expected, expected * 2e-4);
}

TEST_P(scatter_reduce, zeros_get_the_sign_that_addition_gives_them) {
  for (const int size : {2, 6000, 300000}) {
    std::vector<int> keys(size);
    std::vector<float> zeros(size);
    for (int i = 0; i < size; ++i) {
      keys[i] = i % 2;
      zeros[i] = i % 2 == 0 ? 0.0F : -0.0F;
    }
    const auto in = put(zeros);
    const auto indices = put(keys);
    const std::vector<float> before{-0.0F, -0.0F, -0.0F};
    const std::vector<float> after{0.0F, -0.0F, -0.0F};
    const auto out = put(before);
    call([&](auto p) { wf::scatter_reduce(p, in, indices, out, wf::sum{}); });
    EXPECT_TRUE(same_bits(out.get(), after)) << size;
    out.set(before);
    call([&](auto p) { wf::scatter_reduce(p, in, wf::index_plan{p, indices, 3}, out, wf::sum{}); });
    EXPECT_TRUE(same_bits(out.get(), after)) << size << " with a plan";
  }
}

// A few groups in a row have the same rows, as the corners of particles in one cell do.
TEST_P(scatter_reduce, repeated_groups_of_any_size_add_up) {
  constexpr int size = 100000;
  for (int group = 2; group <= 17; ++group) {
    const std::vector<int> values = random.small_values<int>(size);
    std::vector<int> keys(size);
    std::vector<int> expected(size + group);
    for (int i = 0, cell = 0; i < size; ++i) {
      if (i % group == 0 && random.one_in(6)) cell = i;
      keys[i] = cell + i % group;
      expected[keys[i]] += values[i];
    }
    const auto in = put(values);
    const auto indices = put(keys);
    const auto out = put(std::vector<int>(expected.size()));
    call([&](auto p) { wf::scatter_reduce(p, in, indices, out, wf::sum{}); });
    EXPECT_TRUE(same_bits(out.get(), expected)) << group;
  }
}

// With a power of two of rows, a sort of too few bits would leave the skipped ones among row 0's.
TEST_P(scatter_reduce, skipped_entries_reach_no_row) {
  std::vector<int> keys(4096);
  std::fill_n(keys.begin() + 5, 100, -1);
  const auto in = put(std::vector<float>(keys.size(), 1));
  const auto indices = put(keys);
  const auto out = put(std::vector<float>(1024));
  call([&](auto p) { wf::scatter_reduce(p, in, indices, out, wf::sum{}, wf::skip); });
  EXPECT_EQ(out.get()[0], 3996);
}

using gpu_scatter_reduce = gpu_test;

// The two keys compete for one slot of the cache, and alternate, so that registers merge nothing.
TEST_F(gpu_scatter_reduce, large_sums_on_rival_keys_do_not_stall) {
  constexpr int size = 40000000;
  std::vector<std::uint16_t> keys(size);
  const auto in = on_gpu(std::vector<float>(size, 1));
  for (int i = 1; i < size; i += 2) keys[i] = 10946;
  const auto indices = on_gpu(keys);
  for (const wf::tiling& request : {wf::tiling{}, wf::tiling{1024, 65536}}) {
    const auto out = on_gpu(std::vector<float>(100000));
    wf::scatter_reduce(gpu().custom(request), in, indices, out, wf::sum{});
    EXPECT_NEAR(out.get()[0], size / 2.0, size * 1e-4);
    EXPECT_NEAR(out.get()[10946], size / 2.0, size * 1e-4);
  }
}

TEST_F(gpu_scatter_reduce, large_sums_do_not_drift_on_any_route) {
  constexpr int size = 100000000;
  const auto in = on_gpu(std::vector<float>(size, 0.3F));
  for (const int keys : {1, 3}) {
    std::vector<int> cycle(size);
    for (int i = 0; i < size; ++i) cycle[i] = 7 + i % keys;
    const auto indices = on_gpu(cycle);
    for (const char* route : {"direct", "windows", "sampled", "cub_sort"}) {
      for (const int rows : {1000000, 100000000}) {
        wf::buffer<float> out{gpu(), rows};
        wf::fill(gpu(), out, 0);
        wf::scatter_reduce(gpu().route(route), in, indices, out, wf::sum{});
        const double expected = 0.3 * size / keys;
        EXPECT_NEAR(download(wf::span{out.data() + 7, 1})[0], expected, expected * 2e-4)
            << route << " onto " << keys << " of " << rows;
      }
    }
  }
}

// Sums of small whole numbers, with every 16th entry skipped. key_of(i) may pass `rows`.
template <class T, class KeyOf>
void expect_sums(wf::context& gpu, int size, int width, int rows, KeyOf key_of) {
  std::vector<int> keys(size);
  std::vector<T> values(std::size_t{1} * size * width);
  std::vector<float> expected(std::size_t{1} * rows * width);
  for (int64_t i = 0; i < size; ++i) {
    keys[i] = i % 16 == 5 ? -1 : static_cast<int>(key_of(i) % rows);
    for (int column = 0; column < width; ++column) {
      const auto value = static_cast<float>((i + column) % 5 - 1);
      values[i * width + column] = value;
      if (keys[i] >= 0) expected[int64_t{keys[i]} * width + column] += value;
    }
  }
  const auto out = on_gpu(std::vector<float>(expected.size()));
  wf::scatter_reduce(gpu.route("direct"), wf::matrix(on_gpu(values), size, width), on_gpu(keys),
                     wf::matrix(out, rows, width), wf::sum{}, wf::skip);
  EXPECT_TRUE(same_bits(out.get(), expected)) << size << " rows of " << width << " into " << rows;
}

// A key's four entries lie in one block, but in different warps. Each of them is the NaN for some
// keys.
TEST_F(gpu_scatter_reduce, a_nan_of_either_sign_survives_the_merge_in_a_block) {
  constexpr int size = 1 << 17;
  const float nan = std::numeric_limits<float>::quiet_NaN();
  std::vector<int> keys(size);
  std::vector<float> values(size);
  for (int i = 0; i < size; ++i) {
    keys[i] = i / 256 * 64 + i % 64;
    values[i] = i / 64 % 4 != i % 4 ? static_cast<float>(i % 3 - 1) : i % 8 < 4 ? nan : -nan;
  }
  const auto expect_nans = [&](auto tag) {
    const auto out = on_gpu(std::vector<float>(size / 4));
    wf::scatter_reduce(gpu(), on_gpu(values), on_gpu(keys), out, tag);
    EXPECT_THAT(out.get(), ::testing::Each(::testing::IsNan()));
  };
  expect_nans(wf::maximum{});
  expect_nans(wf::minimum{});
}

// The blocks send the lowest cells in a round of their own.
TEST_F(gpu_scatter_reduce, large_sums_on_ids_that_are_ranked_by_frequency) {
  constexpr int size = 3000000;
  const auto values = dice{1}.small_values<float>(size);
  for (const int first : {0, 70001}) {
    const bench::index_pattern ranked{bench::spread::ranked_zipf, size, 1 << 20};
    std::vector<int> keys(size);
    std::vector<float> expected((1 << 20) + first);
    const auto out = on_gpu(expected);
    for (int i = 0; i < size; ++i)
      expected[keys[i] = first + static_cast<int>(ranked(i))] += values[i];
    wf::scatter_reduce(gpu(), on_gpu(values), on_gpu(keys), out, wf::sum{});
    EXPECT_TRUE(same_bits(out.get(), expected));
  }
}

TEST_F(gpu_scatter_reduce, the_grouped_route_repeats_its_bits) {
  constexpr int size = 20000;
  const auto in = on_gpu(dice{1}.terms<float>(size * 48));
  const auto keys = on_gpu(dice{2}.indices(size, 50));
  const auto sums = [&] {
    const auto out = gpu_room<float>(50 * 48);
    wf::reduce_by_index(gpu().route("grouped"), wf::matrix(in, size, 48), keys,
                        wf::matrix(out, 50, 48), wf::sum{});
    return out.get();
  };
  EXPECT_TRUE(same_bits(sums(), sums()));
}

TEST_F(gpu_scatter_reduce, a_sum_into_16_bits_keeps_the_bits_of_rows_that_no_index_names) {
  constexpr int size = 20000;
  constexpr int width = 64;
  std::vector<__half> before(std::size_t{3} * width, __half_raw{0x8000});  // -0
  std::fill_n(before.begin() + width, width, __half_raw{0xff2f});          // a NaN
  std::vector<__half> expected = before;
  std::fill_n(expected.begin(), width, __half_raw{0});
  const auto zeros = on_gpu(std::vector<__half>(std::size_t{size} * width, __half_raw{0}));
  const auto first_row = on_gpu(std::vector<int>(size));
  for (const wf::gpu_policy policy : {gpu().custom(), gpu().library(), gpu().route("grouped")}) {
    const auto out = on_gpu(before);
    wf::scatter_reduce(policy, wf::matrix(zeros, size, width), first_row, wf::matrix(out, 3, width),
                       wf::sum{});
    EXPECT_TRUE(same_bits(out.get(), expected));
  }
}

TEST_F(gpu_scatter_reduce, a_short_call_adds_rows_in_packs) {
  for (const int width : {4, 12, 64, 1028}) {
    const int size = 700001 / width;
    const int rows = 200000 / width;
    expect_sums<float>(gpu(), size, width, rows, [](int64_t i) { return i * i; });
    expect_sums<float>(gpu(), size, width, rows, [](int64_t /*i*/) { return 3; });
    expect_sums<__half>(gpu(), size, width, rows, [](int64_t i) { return i / 7; });
  }
}

// The longest short call, and one whose warps keep step.
TEST_F(gpu_scatter_reduce, large_sums_into_an_output_beyond_l2) {
  const auto rows = static_cast<int>(gpu().device().l2_cache.value() / 4);
  for (const int size : {1 << 24, (1 << 24) + 1001})
    expect_sums<float>(gpu(), size, 1, rows, [](int64_t i) { return i + i * i % 1000; });
}

// Each has a kernel of its own: a short call, the cache, and no cache.
TEST_F(gpu_scatter_reduce, large_maxima_of_rows) {
  constexpr int width = 32;
  for (const auto& [size, rows] : {std::pair{1 << 16, 4096}, {1 << 20, 256}, {1 << 20, 4096}}) {
    std::vector<int> keys(size);
    std::vector<int> values(std::size_t{1} * size * width);
    std::iota(values.begin(), values.end(), 0);
    for (int i = 0; i < size; ++i) keys[i] = i % rows;
    const auto out = on_gpu(std::vector<int>(std::size_t{width} * rows));
    wf::scatter_reduce(gpu(), wf::matrix(on_gpu(values), size, width), on_gpu(keys),
                       wf::matrix(out, rows, width), wf::maximum{});
    EXPECT_TRUE(same_bits(out.get(), std::vector<int>(values.end() - out.size(), values.end())));
  }
}

}  // namespace
}  // namespace test
