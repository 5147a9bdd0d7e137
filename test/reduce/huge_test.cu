// Reductions of more than 2^31 and 2^32 elements or segments.
#include "support/huge.cuh"

namespace test {
namespace {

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
}

TEST_P(gpu_huge, each_element_is_reduced_once) {
  on_both_paths([](wf::gpu_policy p, auto a, auto /*b*/) { check_reductions(p, a); });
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

}  // namespace
}  // namespace test
