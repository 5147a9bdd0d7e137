// Working window by window. The differential tests also do, under their small caches.
#include <numeric>

#include "support/policies.hpp"

namespace test {
namespace {

// Every operation that has windows, against a serial loop. Returns whether the samplers
// chose windows.
bool check_operations(wf::context& gpu, const std::vector<int>& keys, int rows) {
  const auto size = static_cast<int64_t>(keys.size());
  const auto values = dice{1}.small_values<float>(rows);
  const auto table = on_gpu(values);
  const auto indices = on_gpu(keys);
  const wf::index_plan plan{gpu, indices, rows};
  const auto gathered = gpu_room<float>(size);
  const auto planned = gpu_room<float>(size);
  std::vector<float> expected_gathered(size);
  std::vector<float> expected_placed(rows, 99);
  std::vector<float> expected_added(rows, 1);
  const auto placed = on_gpu(expected_placed);
  const auto added = on_gpu(expected_added);
  wf::gather(gpu, table, indices, gathered);
  wf::gather(gpu, table, plan, planned);
  wf::scatter(gpu, gathered, indices, placed);
  wf::scatter_reduce(gpu, gathered, indices, added, wf::sum{});
  wf::scatter_reduce(gpu, gathered, plan, added, wf::sum{});
  gpu.synchronize();
  for (int64_t i = 0; i < size; ++i) {
    expected_placed[keys[i]] = expected_gathered[i] = values[keys[i]];
    expected_added[keys[i]] += 2 * values[keys[i]];
  }
  EXPECT_TRUE(same_bits(gathered.get(), expected_gathered));
  EXPECT_TRUE(same_bits(planned.get(), expected_gathered));
  EXPECT_TRUE(same_bits(placed.get(), expected_placed));
  EXPECT_TRUE(same_bits(added.get(), expected_added));
  const wf::detail::window_state* state = wf::detail::view_of(plan).bins.state;
  return state != nullptr && download(wf::span(state, 1))[0].is_chosen != 0;
}

std::vector<int> scattered(int size, int rows) {
  dice random{2};
  std::vector<int> keys(size);
  for (int& key : keys) key = static_cast<int>(random.between(0, rows - 1));
  return keys;
}

using gpu_windows = gpu_test;

TEST_F(gpu_windows, are_taken_for_scattered_indices_only) {
  constexpr int size = 150003;
  shrink_l2(gpu());
  for (const int shared : {60, 28}) {
    shrink_shared(gpu(), shared);
    std::vector<int> keys = scattered(size, size);
    EXPECT_TRUE(check_operations(gpu(), keys, size));
    for (int i = 0; i < size; ++i) keys[i] = i / 8;
    EXPECT_FALSE(check_operations(gpu(), keys, size));
  }
}

// Each table fits L2, and the two together do not.
TEST_F(gpu_windows, are_not_needed_by_a_zip_that_goes_table_by_table) {
  shrink_l2(gpu());
  constexpr int rows = 3000;
  const auto keys = scattered(8 * rows, rows);
  const auto floats = dice{1}.values<float>(rows);
  const auto doubles = dice{2}.values<double>(rows);
  const auto a = gpu_room<float>(8 * rows);
  const auto b = gpu_room<double>(8 * rows);
  wf::gather(gpu(), wf::zip(on_gpu(floats), on_gpu(doubles)), on_gpu(keys), wf::zip(a, b));
  std::vector<float> expected_a;
  std::vector<double> expected_b;
  for (const int key : keys) {
    expected_a.push_back(floats[key]);
    expected_b.push_back(doubles[key]);
  }
  EXPECT_TRUE(same_bits(a.get(), expected_a));
  EXPECT_TRUE(same_bits(b.get(), expected_b));
}

TEST_F(gpu_windows, large_tables_with_sorted_and_equal_stretches) {
  const auto rows = static_cast<int>(gpu().device().l2_cache.value() / 3);
  std::vector<int> keys = scattered(rows + 5, rows);
  std::iota(keys.begin() + 1000, keys.begin() + rows / 8, 77);
  std::fill_n(keys.begin() + rows / 2, std::min(rows / 16, 1000000), rows - 1);
  EXPECT_TRUE(check_operations(gpu(), keys, rows));
}

// Nearly every entry misses L2, but only because it is the first on its sector. Several sorted
// streams may take turns.
TEST_F(gpu_windows, large_sorted_indices_with_wide_gaps_are_not_binned) {
  const int64_t rows = std::min<int64_t>(8 * gpu().device().l2_cache.value(), INT32_MAX);
  if (!has_free_memory(8 * rows)) GTEST_SKIP() << "too little memory";
  wf::buffer<float> out{gpu(), rows};
  wf::fill(gpu(), out, 0);
  for (const auto& [gap, streams] : {std::pair{14, 1}, {22, 1}, {14, 8}}) {
    std::vector<int> keys(rows / gap - 1);
    for (int64_t i = 0; i < rows / gap - 1; ++i)
      keys[i] = static_cast<int>(i % streams * (rows / streams) + i / streams * gap);
    const auto indices = on_gpu(keys);
    wf::scatter_reduce(gpu(), wf::repeat(1.0F, indices.size()), indices, out, wf::maximum{});
    gpu().synchronize();
    EXPECT_EQ(std::string{gpu().last_call().route}, "direct") << gap << " in " << streams;
    EXPECT_THAT(download(wf::span(out.data() + keys.back(), 2)), ::testing::ElementsAre(1, 0));
  }
}

TEST_F(gpu_windows, large_scatter_reduce_into_a_table_in_l2) {
  check_operations(gpu(), scattered(gpu().device().multiprocessors * 140000, 300001), 300001);
}

// Two keys have all but the first million entries of each sixteenth.
TEST_F(gpu_windows, large_sums_on_keys_that_start_late_do_not_stall) {
  shrink_l2(gpu());
  constexpr int size = 1 << 26;
  constexpr int rows = 150000;
  std::vector<int> keys = scattered(size, rows);
  for (int i = 0; i < size; ++i) keys[i] %= i % (size / 16) < 1 << 20 ? rows : 2;
  const auto in = on_gpu(std::vector<float>(size, 1));
  const auto indices = on_gpu(keys);
  const auto count = static_cast<double>(std::count(keys.begin(), keys.end(), 1));
  for (const char* route : {"windows", "direct"}) {
    const auto out = on_gpu(std::vector<float>(rows));
    wf::scatter_reduce(gpu().route(route), in, indices, out, wf::sum{});
    EXPECT_NEAR(out.get()[1], count, count * 2e-4) << route;
  }
}

TEST_F(gpu_windows, one_with_a_single_entry_is_walked) {
  constexpr int size = 150003;
  shrink_l2(gpu());
  shrink_shared(gpu(), 60);
  std::vector<int> keys = scattered(size, size / 2);
  keys[77] = size - 2;
  EXPECT_TRUE(check_operations(gpu(), keys, size));
}

}  // namespace
}  // namespace test
