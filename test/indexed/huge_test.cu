// Counts past 2^31 and 2^32, through every family.
#include <numeric>

#include "support/huge.cuh"

namespace test {

INSTANTIATE_TEST_SUITE_P(past, gpu_huge, ::testing::Values(31, 32),
                         ::testing::PrintToStringParamName());

namespace {

struct is_not_zero {
  __device__ bool operator()(byte value) const { return value != 0; }
};

void check_elementwise(wf::gpu_policy p, wf::span<byte> a, wf::span<byte> b) {
  wf::fill(p, a, 0);
  wf::for_each_index(p, wf::domain{a.size()}, add_pattern{a.data()});
  wf::copy(p, a, b);
  wf::add(p, a, b, b);
  EXPECT_TRUE(holds_for_all(a.size(), has_pattern{b.data(), 2}));
  const int64_t lines = a.size() / 251 / 3;
  wf::for_each_index(p, wf::domain{251, 3, lines}, [=] __device__(int64_t x, int64_t y, int64_t z) {
    b[(z * 3 + y) * 251 + x] += static_cast<byte>(x);
  });
  EXPECT_TRUE(holds_for_all(lines * 3 * 251, has_pattern{b.data(), 3}));
}

void check_reductions(wf::gpu_policy p, wf::span<byte> a) {
  const int64_t n = a.size();
  EXPECT_EQ(wf::reduce(p, a, wf::sum{}), static_cast<std::uint64_t>(pattern_sum(n)));
  std::vector<int64_t> offsets;
  for (int64_t at = 3; at < n; at += 40000003) offsets.push_back(at);
  offsets.insert(offsets.end(), {n - 2, n});
  const auto sums = gpu_room<int64_t>(static_cast<int64_t>(offsets.size()) - 1);
  wf::reduce_segments(p, a, on_gpu(offsets), sums, wf::sum{});
  const auto found = sums.get();
  for (std::size_t s = 0; s < found.size(); ++s)
    EXPECT_EQ(found[s], pattern_sum(offsets[s + 1]) - pattern_sum(offsets[s]));
  const auto columns = gpu_room<int64_t>(251);
  wf::reduce_each_column(p, wf::matrix(a, n / 251, 251), columns, wf::sum{});
  EXPECT_EQ(columns.get()[250], 250 * (n / 251));
  wf::reduce_each_row(p, wf::matrix(a, 251, n / 251), columns, wf::sum{});
  EXPECT_EQ(columns.get()[250], pattern_sum(n / 251 * 251) - pattern_sum(n / 251 * 250));

  wf::reduce_segments(p, a, on_gpu<int64_t>({n, 0}), wf::span(sums.data(), 1), wf::sum{});
  expect_index_error([&] { p.synchronize(); }, 1, 0);
  const wf::span last{a.data() + n - 1, 1};
  wf::fill(p, last, 255);
  EXPECT_EQ(wf::reduce(p, a, wf::argmax{}).index, n - 1);
  wf::fill(p, last, pattern(n - 1));
}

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

void check_select(wf::gpu_policy p, wf::span<byte> a, wf::span<byte> b) {
  const int64_t kept = a.size() - (a.size() + 250) / 251;
  EXPECT_EQ(wf::select(p, a, b, is_not_zero{}), kept);
  EXPECT_TRUE(holds_for_all(kept, [=] __device__(int64_t i) { return b[i] == i % 250 + 1; }));
  wf::fill(p, b, 0);
  EXPECT_EQ(wf::select(p, a, b, is_not_zero{}, wf::unordered), kept);
  EXPECT_EQ(wf::reduce(p, b, wf::sum{}), static_cast<std::uint64_t>(pattern_sum(a.size())));
  EXPECT_THAT([&] { wf::select(p, a, b, gpu_room<int32_t>(1), is_not_zero{}); },
              throws_saying("count has 32 bits"));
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

TEST_P(gpu_huge, each_element_is_processed_once) {
  if (!has_free_memory(3 * n)) GTEST_SKIP() << "too little memory";
  wf::buffer<byte> first{gpu(), n};
  wf::buffer<byte> second{gpu(), n};
  const wf::span a{first.data(), n};
  const wf::span b{second.data(), n};
  for (const wf::gpu_policy p : {gpu().library(), gpu().custom()}) {
    check_elementwise(p, a, b);
    check_reductions(p, a);
    check_select(p, a, b);
    check_indexed_reductions(p, a);
    check_indexed(p, a, b);
  }
}

using gpu_huge_rows = gpu_test;

// With this tiling, one warp lists all of the rows.
TEST_F(gpu_huge_rows, are_selected_by_one_warp) {
  constexpr int64_t n = int64_t{1} << 31;
  if (!has_free_memory(3 * n)) GTEST_SKIP() << "too little memory";
  constexpr int64_t width = 1048575;
  const int64_t rows = n / width + 1;
  wf::buffer<byte> in{gpu(), rows * width};
  wf::buffer<byte> out{gpu(), rows * width};
  wf::fill(gpu(), in, 0);
  wf::fill(gpu(), out, 255);
  wf::for_each_index(gpu(), wf::domain{in.size()}, add_pattern{in.data()});
  const auto mask = on_gpu(std::vector<byte>(rows, 1));
  EXPECT_EQ(wf::select(gpu().custom({32, 128}), wf::matrix(in, rows, width),
                       wf::matrix(out, rows, width), wf::where(mask)),
            rows);
  EXPECT_TRUE(holds_for_all(out.size(), has_pattern{out.data(), 1}));
}

struct is_below {
  int limit;

  __device__ bool operator()(int value) const { return value < limit; }
};

// CUB's own counter wraps when it keeps nearly 2^31 at once, and then it writes 8 GiB early.
TEST_P(gpu_huge, select_writes_nothing_before_its_output) {
  constexpr int64_t guards = (int64_t{1} << 31) + 65536;
  if (!has_free_memory(4 * (2 * n + guards) + (1 << 30))) GTEST_SKIP() << "too little memory";
  wf::buffer<int> in{gpu(), n};
  wf::buffer<int> all{gpu(), guards + n};
  wf::fill(gpu(), in, 1);
  for (const wf::gpu_policy p : {gpu().library(), gpu().custom()}) {
    for (const int64_t size : {n - 6, n - 5, n}) {
      for (const int limit : {0, 2}) {
        const int64_t kept = limit == 0 ? 0 : size;
        wf::fill(p, all, 0);
        EXPECT_EQ(wf::select(p, wf::span{in.data(), size}, wf::span{all.data() + guards, size},
                             is_below{limit}),
                  kept);
        EXPECT_EQ(wf::reduce(p, wf::span{all.data(), guards}, wf::sum{}), 0);
        EXPECT_EQ(wf::reduce(p, all, wf::sum{}), kept);
      }
    }
  }
}

// CUB gives each a block, in launches of at most 2^31 - 1. All are empty but the last.
TEST_P(gpu_huge, so_many_segments_are_all_written) {
  if (!has_free_memory(3 * n)) GTEST_SKIP() << "too little memory";
  wf::buffer<byte> offsets{gpu(), n + 1};
  wf::buffer<byte> out{gpu(), n};
  wf::fill(gpu(), offsets, 0);
  wf::fill(gpu(), wf::span{offsets.data() + n, 1}, 2);
  for (const wf::gpu_policy p : {gpu().library(), gpu().custom()}) {
    wf::fill(p, out, 1);
    wf::reduce_segments(p, on_gpu<byte>({3, 4}), offsets, out, wf::sum{});
    EXPECT_EQ(wf::reduce(p, out, wf::sum{}), 7U);
    EXPECT_EQ(download(wf::span{out.data() + n - 1, 1})[0], 7);
  }
}

struct count_marks {
  unsigned long long* seen;

  __device__ void operator()(int64_t i) const {
    if (i % (1 << 30) == 0) atomicAdd(seen, i >> 30);
  }
};

using gpu_huge_domain = gpu_test;

TEST_F(gpu_huge_domain, has_more_indices_than_a_grid_has_threads) {
  const auto seen = on_gpu<unsigned long long>({0});
  wf::for_each_index(gpu().library(), wf::domain{(int64_t{1} << 40) + 1}, count_marks{seen.data()});
  EXPECT_EQ(seen.get()[0], 1024U * 1025 / 2);
}

void check_appends(wf::gpu_policy p, int64_t n) {
  wf::append_buffer<int64_t> found{p, 10};
  wf::for_each_index(p, wf::domain{n},
                     [view = found.view()] __device__(int64_t i) { view.append(i); });
  EXPECT_EQ(found.attempted(), n);
  EXPECT_EQ(found.size(), 10);
}

TEST_P(gpu_huge, every_append_is_counted) { check_appends(gpu(), n); }

// Scattered indices into a table beyond L2, so that all three go window by window.
void check_windows(wf::gpu_policy p, wf::span<byte> table, wf::span<int> indices,
                   wf::span<byte> out, wf::span<int32_t> sums) {
  const int64_t rows = table.size();
  wf::fill(p, table, 0);
  wf::for_each_index(p, wf::domain{rows}, add_pattern{table.data()});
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
  wf::fill(p, table, 0);
  wf::fill(p, out, 255);
  wf::for_each_index(p, wf::domain{table.size()}, add_pattern{table.data()});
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
  wf::fill(p, keys, 0);
  wf::for_each_index(p, wf::domain{n}, add_pattern{keys.data()});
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

struct rises_by_three {
  const int64_t* offsets;

  __device__ bool operator()(int64_t i) const { return offsets[i] == 3 * i; }
};

TEST_P(gpu_huge, group_carries_every_value) {
  if (!has_free_memory(12 * n)) GTEST_SKIP() << "too little memory";
  wf::buffer<byte> keys{gpu(), n};
  wf::buffer<byte> carried{gpu(), n};
  wf::fill(gpu(), keys, 0);
  wf::fill(gpu(), carried, 255);
  wf::for_each_index(gpu(), wf::domain{n}, add_pattern{keys.data()});
  const auto starts = gpu_room<int64_t>(252);
  wf::group(gpu(), keys, starts, wf::carry(keys, carried));
  EXPECT_TRUE(holds_for_all(n, is_grouped{carried.data(), starts.data()}));
}

TEST_P(gpu_huge, so_many_lengths_become_offsets) {
  if (!has_free_memory(9 * n)) GTEST_SKIP() << "too little memory";
  wf::buffer<int64_t> offsets{gpu(), n + 1};
  wf::make_offsets(gpu(), wf::repeat(3, n), offsets);
  EXPECT_TRUE(holds_for_all(n + 1, rises_by_three{offsets.data()}));
}

TEST_P(gpu_huge, dot_each_row_reaches_the_last_cell) {
  if (!has_free_memory(5 * n)) GTEST_SKIP() << "too little memory";
  constexpr int64_t width = 4099;
  const int64_t rows = n / width + 1;
  wf::buffer<float> cells{gpu(), rows * width};
  wf::fill(gpu(), cells, 1);
  wf::fill(gpu(), wf::span(cells.data() + cells.size() - 1, 1), 3);
  const auto dots = gpu_room<float>(rows);
  wf::dot_each_row(gpu(), wf::matrix(cells, rows, width), wf::matrix(cells, rows, width), dots);
  std::vector<float> expected(rows, width);
  expected.back() += 8;
  EXPECT_TRUE(same_bits(dots.get(), expected));
}

void check_keys(wf::gpu_policy p, wf::span<byte> keys, wf::span<int32_t> ids) {
  const int64_t n = keys.size();
  wf::fill(p, keys, 0);
  wf::for_each_index(p, wf::domain{n}, add_pattern{keys.data()});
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
  wf::fill(gpu(), keys, 0);
  wf::for_each_index(gpu(), wf::domain{n}, add_pattern{keys.data()});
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
