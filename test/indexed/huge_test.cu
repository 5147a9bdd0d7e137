// Counts past 2^31 and 2^32, through every family. The data is made and checked on the device.
#include "support/guarded.hpp"

namespace test {
namespace {

using byte = std::uint8_t;

__host__ __device__ byte pattern(int64_t i) { return static_cast<byte>(i % 251); }

int64_t pattern_sum(int64_t count) {
  return count / 251 * (250 * 251 / 2) + (count % 251) * (count % 251 - 1) / 2;
}

template <class Holds>
__global__ void count_wrong(int64_t count, Holds holds, unsigned long long* wrong) {
  for (const int64_t i : wf::grid_stride(count)) {
    if (!holds(i)) atomicAdd(wrong, 1);
  }
}

template <class Holds>
bool holds_for_all(int64_t count, Holds holds) {
  const auto wrong = on_gpu<unsigned long long>({0});
  count_wrong<<<2048, 256>>>(count, holds, wrong.data());
  return wrong.get()[0] == 0;
}

struct add_pattern {
  byte* out;

  __device__ void operator()(int64_t i) const { out[i] += pattern(i); }
};

struct has_pattern {
  const byte* values;
  int factor;

  __device__ bool operator()(int64_t i) const {
    return values[i] == static_cast<byte>(factor * pattern(i));
  }
};

struct is_not_zero {
  __device__ bool operator()(byte value) const { return value != 0; }
};

void check_elementwise(wf::gpu_policy p, wf::span<byte> a, wf::span<byte> b) {
  wf::fill(p, a, 0);
  wf::for_each_index(p, wf::domain{a.size()}, add_pattern{a.data()});
  wf::copy(p, a, b);
  wf::add(p, a, b, b);
  EXPECT_TRUE(holds_for_all(a.size(), has_pattern{b.data(), 2}));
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
}

void check_select(wf::gpu_policy p, wf::span<byte> a, wf::span<byte> b) {
  const int64_t kept = a.size() - (a.size() + 250) / 251;
  EXPECT_EQ(wf::select(p, a, b, is_not_zero{}), kept);
  EXPECT_TRUE(holds_for_all(kept, [=] __device__(int64_t i) { return b[i] == i % 250 + 1; }));
}

// The pattern serves as indices into a small table, and as a table for indices near its end.
void check_indexed(wf::gpu_policy p, wf::span<byte> a, wf::span<byte> b) {
  const int64_t n = a.size();
  std::vector<byte> triples(251);
  for (int i = 0; i < 251; ++i) triples[i] = static_cast<byte>(3 * i);
  wf::gather(p, on_gpu(triples), a, b);
  EXPECT_TRUE(holds_for_all(n, has_pattern{b.data(), 3}));
  const auto small = gpu_room<byte>(251);
  wf::scatter(p, b, a, small);
  EXPECT_EQ(small.get(), triples);
  const auto far = on_gpu<int64_t>({n - 1, n});
  const auto two = gpu_room<byte>(2);
  wf::gather(p, a, far, two);
  expect_index_error([&] { p.synchronize(); }, 1, n);
  wf::gather(p, a, far, two, wf::clamp);
  EXPECT_THAT(two.get(), ::testing::Each(pattern(n - 1)));
  wf::fill(p, wf::span(a.data() + n - 2, 1), 255);
  wf::gather(p, small, a, b);
  expect_index_error([&] { p.synchronize(); }, n - 2, 255);
}

using gpu_huge = gpu_test;

TEST_F(gpu_huge, each_element_is_processed_once) {
  for (const int64_t n : {(int64_t{1} << 31) + 5, (int64_t{1} << 32) + 5}) {
    if (!has_free_memory(3 * n)) GTEST_SKIP() << "too little memory for " << n;
    wf::buffer<byte> first{gpu(), n};
    wf::buffer<byte> second{gpu(), n};
    const wf::span a{first.data(), n};
    const wf::span b{second.data(), n};
    for (const wf::gpu_policy p : {gpu().library(), gpu().custom()}) {
      check_elementwise(p, a, b);
      check_reductions(p, a);
      check_select(p, a, b);
      const auto counts = on_gpu(std::vector<int64_t>(251));
      wf::scatter_reduce(gpu(), a, a, counts, wf::sum{});
      EXPECT_EQ(counts.get()[250], 250 * (n / 251));
      check_indexed(p, a, b);
    }
  }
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

TEST_F(gpu_huge, row_times_width_passes_2_to_the_31) {
  constexpr int64_t rows = 2800000;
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

TEST_F(gpu_huge, group_has_64_bit_positions) {
  constexpr int64_t n = (int64_t{1} << 31) + 5;
  if (!has_free_memory(18 * n)) GTEST_SKIP() << "too little memory";
  wf::buffer<byte> keys{gpu(), n};
  wf::buffer<int64_t> order{gpu(), n};
  check_group(gpu().custom(), {keys.data(), n}, {order.data(), n});
  EXPECT_THAT([&] { wf::group(gpu(), keys, order, gpu_room<int32_t>(252)); },
              throws_saying("32 bits", "2147483653"));
}

}  // namespace
}  // namespace test
