// Ragged data whose total passes 2^31 and 2^32.
#include "support/huge.cuh"

namespace test {
namespace {

// Three segments: one of 7 positions, an empty one, and a giant.
void check_giant(wf::gpu_policy p, wf::span<byte> a, wf::span<byte> b) {
  const int64_t n = a.size();
  const auto offsets = on_gpu<int64_t>({0, 7, 7, n});
  wf::expand(p, on_gpu<byte>({4, 5, 6}), offsets, a);
  EXPECT_TRUE(holds_for_all(n, [=] __device__(int64_t i) { return a[i] == (i < 7 ? 4 : 6); }));

  wf::for_each_in_segments(p, offsets, [=] __device__(int64_t segment, int64_t i) {
    a[i] += static_cast<byte>(pattern(i) - 4 - segment);
  });
  EXPECT_TRUE(holds_for_all(n, has_pattern{a.data(), 1}));

  const auto made = gpu_room<int64_t>(4);
  wf::gather_segments(p, a, offsets, on_gpu<int>({2, 1, 0}), b, made);
  EXPECT_THAT(made.get(), ::testing::ElementsAre(0, n - 7, n - 7, n));
  EXPECT_TRUE(holds_for_all(n, [=] __device__(int64_t i) { return b[i] == pattern((i + 7) % n); }));
}

TEST_P(gpu_huge, a_giant_segment_is_expanded_visited_and_taken) { on_both_paths(check_giant); }

void check_softmax(wf::gpu_policy p, wf::span<float> values) {
  const int64_t n = values.size();
  wf::fill(p, values, 3);
  wf::softmax_segments(p, values, on_gpu<int64_t>({0, n - 4, n}), values);
  EXPECT_TRUE(holds_for_all(n, [=] __device__(int64_t i) {
    return fabs(values[i] * static_cast<double>(i < n - 4 ? n - 4 : 4) - 1) < 1e-4;
  }));
}

TEST_P(gpu_huge, a_softmax_shares_one_among_all_of_a_giant_segment) {
  if (!has_free_memory(5 * n)) GTEST_SKIP() << "too little memory";
  wf::buffer<float> values{gpu(), n};
  check_softmax(gpu(), {values.data(), n});
}

using gpu_huge_take = gpu_test;

TEST_F(gpu_huge_take, needs_offsets_of_64_bits) {
  constexpr int64_t length = 1000000;
  constexpr int64_t total = 2200 * length;
  if (!has_free_memory(2 * total)) GTEST_SKIP() << "too little memory";
  const auto in = gpu_room<byte>(length);
  write_pattern(gpu(), {in.data(), length});
  const auto offsets = on_gpu<int64_t>({0, length});
  const auto indices = on_gpu(std::vector<int>(2200));
  wf::buffer<byte> out{gpu(), total};
  for (const wf::gpu_policy p : {gpu().library(), gpu().custom()}) {
    wf::gather_segments(p, in, offsets, indices, gpu_room<byte>(100), gpu_room<int32_t>(2201));
    EXPECT_THROW(p.synchronize(), wf::index_error);
    const auto made = gpu_room<int64_t>(2201);
    wf::fill(p, out, 0);
    wf::gather_segments(p, in, offsets, indices, out, made);
    EXPECT_EQ(made.get().back(), total);
    EXPECT_TRUE(holds_for_all(length, has_pattern{out.data() + total - length, 1}));
  }
}

}  // namespace
}  // namespace test
