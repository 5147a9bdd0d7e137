#include <cmath>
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
  const auto values = t.random.values<T>(from.size());
  auto expected = t.random.values<Out>(to.size());
  const auto in = t.put(values, t.random.shift());
  const auto out = t.put(expected, t.random.shift());
  const bool has_result = run_indexed(
      t, indices, t.random.one_in(3), wf::skip, [&](auto p, const auto& by, auto... option) {
        shape.view(from, in, to, out, [&](const auto& a, const auto& b) {
          wf::scatter_reduce(p, a, by, b, Tag{}, option...);
        });
      });
  for (int64_t i = 0; i < from.rows; ++i) {
    for (int64_t c = 0; c < to.columns && indices.row(i) >= 0; ++c) {
      Out& total = expected[to.at(indices.row(i), c)];
      total = serial_merge<Tag, Out>(total, values[from.at(i, c)]);
    }
  }
  const auto found = out.get();
  EXPECT_TRUE(!has_result || same_bits(found, expected))
      << from.rows << " by " << to.columns << " into " << to.rows;
}

using scatter_reduce = policy_test;
ON_EVERY_POLICY(scatter_reduce);

TEST_P(scatter_reduce, differential) {
  repeat({draw_scatter_reduce<float, wf::sum, float>,
          draw_scatter_reduce<float, wf::maximum, float>,
          draw_scatter_reduce<double, wf::minimum, double>,
          draw_scatter_reduce<int32_t, wf::sum, int64_t>,
          draw_scatter_reduce<int32_t, wf::minimum, int32_t>});
}

TEST_P(scatter_reduce, nan_propagates_from_the_input_and_from_the_output) {
  const float nan = std::nanf("");
  const auto in = put<float>({1, nan, -1, -5, 3});
  const auto indices = put<int>({0, 0, 0, 1, 2});
  const auto out = put<float>({0, nan, 4});
  call([&](auto p) { wf::scatter_reduce(p, in, indices, out, wf::minimum{}); });
  EXPECT_THAT(out.get(), ElementsAre(::testing::IsNan(), ::testing::IsNan(), 3));
}

TEST_P(scatter_reduce, large_sums_on_one_key_do_not_stall) {
  constexpr int size = 18000000;
  const auto in = put(std::vector<float>(size, 1));
  const auto indices = put(std::vector<std::uint8_t>(size, 1));
  const auto out = put<float>({0, 0});
  call([&](auto p) { wf::scatter_reduce(p, in, indices, out, wf::sum{}); });
  EXPECT_NEAR(out.get()[1], size, size * 1e-3);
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

using gpu_windows = gpu_test;

TEST_F(gpu_windows, a_plan_stays_on_its_side) {
  const wf::index_plan on_host{wf::host, std::vector{0}, 1};
  EXPECT_THAT([&] { wf::gather(gpu(), gpu_room<int>(1), on_host, gpu_room<int>(1)); },
              throws_saying("built for wf::host"));
}

// Scattered and sorted indices, each against a serial loop, with the samplers' verdict checked.
TEST_F(gpu_windows, are_taken_for_scattered_indices_only) {
  shrink_l2(gpu());
  constexpr int size = 100003;
  dice random{1};
  const auto values = random.values<float>(size);
  const auto table = on_gpu(values);
  for (const bool scattered : {true, false}) {
    std::vector<int> keys(size);
    for (int i = 0; i < size; ++i) keys[i] = scattered ? i : i / 8;
    if (scattered) std::shuffle(keys.begin(), keys.end(), random.engine());
    const auto indices = on_gpu(keys);
    const wf::index_plan plan{gpu(), indices, size};
    EXPECT_EQ(download(wf::span(view_of(plan).bins.gate.votes, 1))[0].scattered,
              scattered ? 16 : 0);

    const auto gathered = gpu_room<float>(size);
    const auto added = on_gpu(std::vector<float>(size));
    const auto placed = on_gpu(std::vector<float>(size));
    wf::gather(gpu(), table, indices, gathered);
    wf::scatter(gpu(), gathered, indices, placed);
    wf::scatter_reduce(gpu(), table, indices, added, wf::sum{});
    wf::scatter_reduce(gpu(), table, plan, added, wf::sum{});
    gpu().synchronize();
    std::vector<float> expected_gathered(size);
    std::vector<float> expected_placed(size);
    std::vector<float> expected_added(size);
    for (int i = 0; i < size; ++i) {
      expected_placed[keys[i]] = expected_gathered[i] = values[keys[i]];
      expected_added[keys[i]] += 2 * values[i];
    }
    EXPECT_TRUE(same_bits(gathered.get(), expected_gathered));
    EXPECT_TRUE(same_bits(placed.get(), expected_placed));
    EXPECT_TRUE(same_bits(added.get(), expected_added));
  }
}

TEST(window_shape, is_for_large_tables_and_many_indices) {
  wf::device_info device;
  device.l2_cache = wf::byte_count{50 << 20};
  device.shared_per_block = wf::byte_count{227 << 10};
  const auto shape = [&](int64_t entries, int64_t rows) {
    return wf::detail::shape_windows(device, {{nullptr, entries}, rows}, 4, 4);
  };
  const auto large = shape(1 << 28, (1 << 28) + 1).value();
  EXPECT_EQ(((1 << 28) >> large.shift) + 1, large.windows);
  EXPECT_GE(large.padded_entries(), 1 << 28);
  EXPECT_FALSE(shape(1 << 28, 1 << 20));
  EXPECT_FALSE(shape(1 << 20, 1 << 28));
  EXPECT_FALSE(shape(int64_t{1} << 33, int64_t{1} << 33));
}

}  // namespace
}  // namespace test
