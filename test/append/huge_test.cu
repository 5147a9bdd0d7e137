// Selections and appends of more than 2^31 and 2^32 elements.
#include "support/huge.cuh"

namespace test {
namespace {

struct is_not_zero {
  __device__ bool operator()(byte value) const { return value != 0; }
};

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

TEST_P(gpu_huge, each_element_is_selected_once) { on_both_paths(check_select); }

using gpu_huge_rows = gpu_test;

// With this tiling, one warp lists all of the rows.
TEST_F(gpu_huge_rows, are_selected_by_one_warp) {
  constexpr int64_t n = int64_t{1} << 31;
  if (!has_free_memory(3 * n)) GTEST_SKIP() << "too little memory";
  constexpr int64_t width = 1048575;
  const int64_t rows = n / width + 1;
  wf::buffer<byte> in{gpu(), rows * width};
  wf::buffer<byte> out{gpu(), rows * width};
  write_pattern(gpu(), in);
  wf::fill(gpu(), out, 255);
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

void check_appends(wf::gpu_policy p, int64_t n) {
  wf::append_buffer<int64_t> found{p, 10};
  wf::for_each_index(p, wf::domain{n},
                     [view = found.view()] __device__(int64_t i) { view.append(i); });
  EXPECT_EQ(found.attempted(), n);
  EXPECT_EQ(found.size(), 10);
}

TEST_P(gpu_huge, every_append_is_counted) { check_appends(gpu(), n); }

}  // namespace
}  // namespace test
