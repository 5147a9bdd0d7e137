#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <set>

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

TEST_P(scatter_reduce, large_sums_on_one_key_do_not_stall) {
  constexpr int size = 18000000;
  const auto in = put(std::vector<float>(size, 1));
  const auto indices = put(std::vector<std::uint8_t>(size, 1));
  const auto out = put<float>({0, 0});
  call([&](auto p) { wf::scatter_reduce(p, in, indices, out, wf::sum{}); });
  EXPECT_NEAR(out.get()[1], size, size * 1e-3);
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

TEST_F(gpu_scatter_reduce, large_rows_without_a_wide_atomic_take_the_library_path) {
  constexpr int size = 1 << 20;
  constexpr int width = 32;
  std::vector<int> keys(size);
  std::vector<int> values(std::size_t{size} * width);
  std::iota(values.begin(), values.end(), 0);
  const auto in = on_gpu(values);
  for (const auto& [rows, path] :
       {std::pair{256, wf::path::custom}, std::pair{4096, wf::path::library}}) {
    for (int i = 0; i < size; ++i) keys[i] = i % rows;
    const auto out = on_gpu(std::vector<int>(std::size_t{width} * rows));
    const auto indices = on_gpu(keys);
    wf::scatter_reduce(gpu(), wf::matrix(in, size, width), indices, wf::matrix(out, rows, width),
                       wf::maximum{});
    EXPECT_EQ(gpu().last_call().path, path);
    EXPECT_TRUE(same_bits(out.get(), std::vector<int>(values.end() - out.size(), values.end())));
  }
}

using plan = policy_test;
ON_EVERY_POLICY(plan);

TEST_P(plan, makes_floating_sums_repeat) {
  std::vector<float> values(50000);
  for (float& value : values)
    value = std::ldexp(static_cast<float>(random.between(-9999, 9999)),
                       static_cast<int>(random.between(-20, 20)));
  const auto in = put(values);
  std::vector<int> keys(values.size());
  for (int& key : keys) key = static_cast<int>(random.between(0, 9));
  const auto indices = put(keys);
  std::set<std::vector<float>> results;
  for (int run = 0; run < 20; ++run) {
    random = dice{4};  // one tiling throughout
    const auto out = put(std::vector<float>(10));
    call(
        [&](auto p) { wf::scatter_reduce(p, in, wf::index_plan{p, indices, 10}, out, wf::sum{}); });
    results.insert(out.get());
  }
  EXPECT_EQ(results.size(), 1U);
}

TEST_P(plan, is_refilled_and_keeps_its_option_and_table_size) {
  const auto table = put<float>({10, 20, 30});
  const auto out = room<float>(2);
  const auto first = put<int>({2, 5});
  const auto second = put<int64_t>({-1, 1});
  std::optional<wf::index_plan> filling;
  std::optional<wf::index_plan> skipping;
  call([&](auto p) {
    filling.emplace(p, first, 3, wf::fill_with(-1));
    skipping.emplace(p, first, 3, wf::skip);
  });
  call([&](auto p) { wf::gather(p, table, filling.value(), out); });
  EXPECT_THAT(out.get(), ElementsAre(30, -1));
  call([&](auto p) { filling->assign(p, second); });
  call([&](auto p) { wf::gather(p, table, filling.value(), out); });
  EXPECT_THAT(out.get(), ElementsAre(-1, 20));
  EXPECT_EQ(filling->size(), 2);
  EXPECT_EQ(filling->table_size(), 3);
  EXPECT_EQ(filling->size_bytes(), wf::byte_count{44});

  EXPECT_THAT([&] { call([&](auto p) { wf::gather(p, table, skipping.value(), out); }); },
              throws_saying("needs wf::fill_with"));
  call([&](auto p) { wf::gather(p, table, skipping.value(), out, wf::fill_with(7)); });
  EXPECT_THAT(out.get(), ElementsAre(30, 7));
  EXPECT_THAT([&] { call([&](auto p) { wf::gather(p, room<float>(4), filling.value(), out); }); },
              throws_saying("table has 4", "3"));
  EXPECT_THAT([&] { call([&](auto p) { filling->assign(p, room<int>(3)); }); },
              throws_saying("indices has 3", "2"));
}

using gpu_plan = gpu_test;

TEST_F(gpu_plan, stays_on_its_side) {
  const wf::index_plan on_host{wf::host, std::vector{0}, 1};
  EXPECT_THAT([&] { wf::gather(gpu(), gpu_room<int>(1), on_host, gpu_room<int>(1)); },
              throws_saying("built for wf::host"));
}

}  // namespace
}  // namespace test
