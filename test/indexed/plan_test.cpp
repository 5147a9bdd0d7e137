#include <cmath>
#include <set>

#include "support/policies.hpp"

namespace test {
namespace {

using ::testing::ElementsAre;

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

template <class T, class Out>
std::vector<float> planned_sums(policy_test& t, int width) {
  const auto in = t.put(as<T>(std::vector<float>{1, 2, 4, 8}));
  const auto indices = t.put(width == 1 ? std::vector<int>{1, 0, 1, 1} : std::vector<int>{0, 0});
  const auto out = t.put(as<Out>(std::vector<float>{16, 32}));
  t.call([&](auto p) {
    const wf::index_plan plan{p, indices, 2 / width};
    width == 1
        ? wf::scatter_reduce(p, in, plan, out, wf::sum{})
        : wf::scatter_reduce(p, wf::matrix(in, 2, 2), plan, wf::matrix(out, 1, 2), wf::sum{});
  });
  return as<float>(out.get());
}

// The manual lists them as precompiled, so this file must link.
TEST_P(plan, sums_16_bits_into_either_output) {
  for (const auto sums :
       {planned_sums<__half, float>, planned_sums<__half, __half>,
        planned_sums<__nv_bfloat16, float>, planned_sums<__nv_bfloat16, __nv_bfloat16>}) {
    EXPECT_THAT(sums(*this, 1), ElementsAre(18, 45));
    EXPECT_THAT(sums(*this, 2), ElementsAre(21, 42));
  }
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

TEST_P(plan, for_one_use_is_smaller_and_refuses_the_other) {
  const auto indices = put<int>({2, 0, 2, 1});
  const auto table = put<float>({10, 20, 30});
  const auto entries = room<float>(4);
  std::optional<wf::index_plan> both;
  std::optional<wf::index_plan> gathers;
  std::optional<wf::index_plan> scatters;
  call([&](auto p) {
    both.emplace(p, indices, 3);
    gathers.emplace(p, indices, 3, wf::for_gather);
    scatters.emplace(p, indices, 3, wf::clamp, wf::for_scatter);
  });
  EXPECT_EQ(gathers->size_bytes(), wf::byte_count{16});
  EXPECT_EQ(scatters->size_bytes().value(), both->size_bytes().value() - 16);
  EXPECT_EQ(scatters->size(), 4);

  call([&](auto p) { wf::gather(p, table, gathers.value(), entries); });
  EXPECT_THAT(entries.get(), ElementsAre(30, 10, 30, 20));
  call([&](auto p) { wf::scatter_reduce(p, entries, scatters.value(), table, wf::sum{}); });
  EXPECT_THAT(table.get(), ElementsAre(20, 40, 90));
  call([&](auto p) { scatters->assign(p, put<int>({9, 2, 0, -1})); });
  call([&](auto p) { wf::scatter(p, entries, scatters.value(), table); });
  EXPECT_THAT(table.get(), ElementsAre(20, 40, 10));

  EXPECT_THAT([&] { call([&](auto p) { wf::gather(p, table, scatters.value(), entries); }); },
              throws_saying("wf::gather", "built with wf::for_scatter"));
  EXPECT_THAT([&] { call([&](auto p) { wf::scatter(p, entries, gathers.value(), table); }); },
              throws_saying("wf::scatter", "built with wf::for_gather"));
  EXPECT_THAT(
      [&] {
        call([&](auto p) { wf::scatter_reduce(p, entries, gathers.value(), table, wf::sum{}); });
      },
      throws_saying("wf::scatter_reduce", "built with wf::for_gather"));
  EXPECT_THAT(table.get(), ElementsAre(20, 40, 10));
}

TEST_P(plan, for_gather_still_checks_its_indices) {
  const auto indices = put<int>({0, 3});
  expect_index_error(
      [&] { call([&](auto p) { const wf::index_plan built{p, indices, 3, wf::for_gather}; }); }, 1,
      3);
}

TEST_P(plan, large_rows_that_mostly_share_one_index) {
  constexpr int size = 3000000;
  constexpr int width = 3;
  std::vector<int> keys(size, 70);
  for (int i = 0; i < size; i += 1000) keys[i] = i / 1000 % 50;
  const auto in = put(std::vector<float>(std::size_t{size} * width, 1));
  const auto indices = put(keys);
  const auto out = put(std::vector<float>(100 * width, 1));
  call([&](auto p) {
    wf::scatter_reduce(p, wf::matrix(in, size, width), wf::index_plan{p, indices, 100},
                       wf::matrix(out, 100, width), wf::sum{});
  });
  std::vector<float> expected(100 * width, 1);
  for (const int key : keys) {
    for (int column = 0; column < width; ++column) ++expected[key * width + column];
  }
  EXPECT_TRUE(same_bits(out.get(), expected));
}

using gpu_plan = gpu_test;

TEST_F(gpu_plan, keeps_its_bits_in_a_second_sampled_call_and_takes_the_tiling_that_it_reports) {
  std::vector<int> keys(1000000);
  for (std::size_t i = 0; i < keys.size(); ++i) keys[i] = static_cast<int>(i / 1000);
  const auto in = on_gpu(dice{1}.terms<float>(1000000));
  const wf::index_plan sorted{gpu(), on_gpu(keys), 1000};
  const auto sums = [&](wf::gpu_policy policy) {
    const auto out = on_gpu(std::vector<float>(1000));
    wf::scatter_reduce(policy, in, sorted, out, wf::sum{});
    return out.get();
  };
  const auto sampled = sums(gpu().route("sampled"));
  EXPECT_TRUE(same_bits(sums(gpu().route("sampled")), sampled));
  const auto usual = sums(gpu());
  EXPECT_TRUE(same_bits(sums(gpu().custom(gpu().last_call().tiling)), usual));
}

TEST_F(gpu_plan, stays_on_its_side) {
  const wf::index_plan on_host{wf::host, std::vector{0}, 1};
  EXPECT_THAT([&] { wf::gather(gpu(), gpu_room<int>(1), on_host, gpu_room<int>(1)); },
              throws_saying("built for wf::host"));
}

}  // namespace
}  // namespace test
