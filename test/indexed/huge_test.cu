// Indices and keys that number more than 2^31 and 2^32.
#include <numeric>

#include "support/huge.cuh"

namespace test {
namespace {

// The pattern serves as the indices of one bag, and as the keys of its own values.
void check_indexed_reductions(wf::gpu_policy p, wf::span<byte> a) {
  const int64_t n = a.size();
  std::vector<int64_t> table(251);
  std::iota(table.begin(), table.end(), 0);
  const auto total = gpu_room<int64_t>(1);
  wf::gather_reduce(p, on_gpu(table), a, on_gpu<int64_t>({0, n}), total, wf::sum{});
  EXPECT_EQ(total.get()[0], pattern_sum(n));
  // The library's sort takes 32 bytes for each entry.
  if (p.path() == wf::path::library && !has_free_memory(33 * n)) return;
  const auto sums = on_gpu(std::vector<int64_t>(251));
  wf::scatter_reduce(p, a, a, sums, wf::sum{});
  for (int64_t& key : table) key *= (n - key + 250) / 251;
  EXPECT_EQ(sums.get(), table);
}

TEST_P(gpu_huge, each_entry_is_reduced_once) {
  on_both_paths([](wf::gpu_policy p, auto a, auto /*b*/) { check_indexed_reductions(p, a); });
}

// The pattern serves as indices into a small table, and as a table for indices near its end.
void check_indexed(wf::gpu_policy p, wf::span<byte> a, wf::span<byte> b) {
  const int64_t n = a.size();
  std::vector<byte> triples(251);
  for (int i = 0; i < 251; ++i) triples[i] = static_cast<byte>(3 * i);
  wf::gather(p, on_gpu(triples), a, b);
  EXPECT_TRUE(holds_for_all(n, has_pattern{b.data(), 3}));
  wf::fill(p, b, 0);
  wf::gather_lists(p, on_gpu(triples), wf::matrix(a, n / 3, 3), wf::matrix(b, n / 3, 3), 0);
  EXPECT_TRUE(holds_for_all(n / 3 * 3, has_pattern{b.data(), 3}));
  wf::gather(p, on_gpu(triples), a, b);
  const auto far = on_gpu<int64_t>({n - 1, n});
  const auto two = gpu_room<byte>(2);
  wf::gather(p, a, far, two);
  expect_index_error([&] { p.synchronize(); }, 1, n);
  wf::gather(p, a, far, two, wf::clamp);
  EXPECT_THAT(two.get(), ::testing::Each(pattern(n - 1)));
  wf::fill(p, wf::span(a.data() + n - 2, 1), 255);
  const auto wider = gpu_room<byte>(256);
  wf::scatter(p, b, a, wider);
  EXPECT_EQ(wider.get()[255], triples[pattern(n - 2)]);
  wf::gather(p, on_gpu(triples), a, b);
  expect_index_error([&] { p.synchronize(); }, n - 2, 255);
  wf::scatter(p, on_gpu<byte>({254, 1}), far, a, wf::skip);
  EXPECT_EQ(download(wf::span(a.data() + n - 1, 1))[0], 254);
}

TEST_P(gpu_huge, each_entry_is_moved_once) { on_both_paths(check_indexed); }

// Scattered indices into a table beyond L2, so that all three go window by window.
void check_windows(wf::gpu_policy p, wf::span<byte> table, wf::span<int> indices,
                   wf::span<byte> out, wf::span<int32_t> sums) {
  const int64_t rows = table.size();
  write_pattern(p, table);
  wf::for_each_index(p, wf::domain{indices.size()}, [=] __device__(int64_t i) {
    const std::uint64_t mixed = static_cast<std::uint64_t>(i) * 0x9e3779b97f4a7c15U;
    indices[i] = static_cast<int>((mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9U % (rows - 1));
    if (i + 1 == indices.size()) indices[i] = static_cast<int>(rows - 1);
  });
  wf::gather(p, table, indices, out);
  EXPECT_TRUE(holds_for_all(out.size(),
                            [=] __device__(int64_t i) { return out[i] == pattern(indices[i]); }));
  wf::fill(p, table, 255);
  wf::scatter(p, out, indices, table);
  EXPECT_TRUE(
      holds_for_all(out.size(), [=] __device__(int64_t i) { return table[indices[i]] == out[i]; }));
  wf::fill(p, sums, 0);
  wf::scatter_reduce(p, indices, indices, sums, wf::maximum{});
  EXPECT_TRUE(holds_for_all(out.size(),
                            [=] __device__(int64_t i) { return sums[indices[i]] == indices[i]; }));
}

TEST_P(gpu_huge, windows_take_every_entry) {
  const int64_t rows = gpu().device().l2_cache.value() * 3 / 2;
  if (!has_free_memory(14 * n)) GTEST_SKIP() << "too little memory";
  wf::buffer<byte> table{gpu(), rows};
  wf::buffer<int> indices{gpu(), n};
  wf::buffer<byte> out{gpu(), n};
  wf::buffer<int32_t> sums{gpu(), rows};
  check_windows(gpu(), {table.data(), rows}, {indices.data(), n}, {out.data(), n},
                {sums.data(), rows});
  EXPECT_GT(gpu().scratch_bytes(), wf::byte_count{4 * n});
}

void check_rows(wf::gpu_policy p, wf::span<byte> table, wf::span<byte> out, wf::span<int> indices,
                int64_t width) {
  const int64_t rows = indices.size();
  write_pattern(p, table);
  wf::fill(p, out, 255);
  wf::for_each_index(p, wf::domain{rows},
                     [=] __device__(int64_t i) { indices[i] = static_cast<int>(rows - 1 - i); });
  wf::gather(p, wf::matrix(table, rows, width), indices, wf::matrix(out, rows, width));
  EXPECT_TRUE(holds_for_all(out.size(), [=] __device__(int64_t i) {
    return out[i] == pattern((rows - 1 - i / width) * width + i % width);
  }));
}

TEST_P(gpu_huge, row_times_width_passes_the_count) {
  const int64_t rows = int64_t{2800000} << (GetParam() - 31);
  constexpr int64_t width = 772;
  if (!has_free_memory(3 * rows * width)) GTEST_SKIP() << "too little memory";
  wf::buffer<byte> table{gpu(), rows * width};
  wf::buffer<byte> out{gpu(), rows * width};
  wf::buffer<int> indices{gpu(), rows};
  for (const wf::gpu_policy p : {gpu().library(), gpu().custom()}) {
    check_rows(p, {table.data(), table.size()}, {out.data(), out.size()}, {indices.data(), rows},
               width);
  }
}

void check_group(wf::gpu_policy p, wf::span<byte> keys, wf::span<int64_t> order) {
  const int64_t n = keys.size();
  write_pattern(p, keys);
  wf::fill(p, order, -1);
  const auto starts = gpu_room<int64_t>(252);
  const int64_t* offsets = starts.data();
  wf::group(p, keys, order, starts);
  EXPECT_TRUE(holds_for_all(
      n, [=] __device__(int64_t i) { return order[offsets[i % 251] + i / 251] == i; }));
}

TEST_P(gpu_huge, group_has_64_bit_positions) {
  if (!has_free_memory(18 * n)) GTEST_SKIP() << "too little memory";
  wf::buffer<byte> keys{gpu(), n};
  wf::buffer<int64_t> order{gpu(), n};
  check_group(gpu().custom(), {keys.data(), n}, {order.data(), n});
  EXPECT_THAT([&] { wf::group(gpu(), keys, order, gpu_room<int32_t>(252)); },
              throws_saying("32 bits", std::to_string(n)));
}

struct is_grouped {
  const byte* keys;
  const int64_t* starts;

  __device__ bool operator()(int64_t i) const {
    return starts[i % 251] + i / 251 < starts[i % 251 + 1] &&
           keys[starts[i % 251] + i / 251] == pattern(i);
  }
};

TEST_P(gpu_huge, group_carries_every_value) {
  if (!has_free_memory(12 * n)) GTEST_SKIP() << "too little memory";
  wf::buffer<byte> keys{gpu(), n};
  wf::buffer<byte> carried{gpu(), n};
  write_pattern(gpu(), keys);
  wf::fill(gpu(), carried, 255);
  const auto starts = gpu_room<int64_t>(252);
  wf::group(gpu(), keys, starts, wf::carry(keys, carried));
  EXPECT_TRUE(holds_for_all(n, is_grouped{carried.data(), starts.data()}));
}

void check_keys(wf::gpu_policy p, wf::span<byte> keys, wf::span<int32_t> ids) {
  const int64_t n = keys.size();
  write_pattern(p, keys);
  wf::fill(p, wf::span(keys.data() + n - 1, 1), 255);
  const auto distinct = gpu_room<byte>(252);
  EXPECT_EQ(wf::factorize(p, keys, ids, distinct), 252);
  EXPECT_EQ(distinct.get()[251], 255);
  EXPECT_TRUE(holds_for_all(
      n, [=] __device__(int64_t i) { return ids[i] == (i + 1 == n ? 251 : pattern(i)); }));

  const auto counts = gpu_room<int64_t>(2);
  wf::histogram(p, keys, counts, wf::clamp);
  const int64_t zeros = (n + 249) / 251;
  EXPECT_THAT(counts.get(), ::testing::ElementsAre(zeros, n - zeros));

  const auto best = gpu_room<wf::indexed_value<byte>>(2);
  wf::reduce_by_index(p, keys, keys, best, wf::argmax{}, wf::clamp);
  EXPECT_EQ(best.get()[1].index, n - 1);
}

TEST_P(gpu_huge, keys_are_numbered_counted_and_reduced) {
  if (!has_free_memory(15 * n)) GTEST_SKIP() << "too little memory";
  wf::buffer<byte> keys{gpu(), n};
  wf::buffer<int32_t> ids{gpu(), n};
  check_keys(gpu(), {keys.data(), n}, {ids.data(), n});
}

// The last position of each key wins the scatter.
TEST_P(gpu_huge, a_plan_has_64_bit_positions) {
  if (!has_free_memory(27 * n)) GTEST_SKIP() << "too little memory";
  wf::buffer<byte> keys{gpu(), n};
  wf::buffer<byte> values{gpu(), n};
  write_pattern(gpu(), keys);
  const wf::index_plan plan{gpu().custom(), keys, 251};
  std::vector<byte> table(251);
  std::iota(table.begin(), table.end(), 0);
  wf::gather(gpu(), on_gpu(table), plan, values);
  EXPECT_TRUE(holds_for_all(n, has_pattern{values.data(), 1}));

  wf::fill(gpu(), wf::span(values.data() + n - 1, 1), 255);
  const auto placed = gpu_room<byte>(251);
  wf::scatter(gpu(), values, plan, placed);
  table[pattern(n - 1)] = 255;
  EXPECT_EQ(placed.get(), table);
  const auto sums = on_gpu(std::vector<int64_t>(251));
  wf::scatter_reduce(gpu(), values, plan, sums, wf::sum{});
  EXPECT_EQ(wf::reduce(gpu(), sums, wf::sum{}), pattern_sum(n - 1) + 255);
}

}  // namespace
}  // namespace test
