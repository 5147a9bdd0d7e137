// Scans of more than 2^31 and 2^32 elements.
#include "support/counts.hpp"
#include "support/huge.cuh"

namespace test {
namespace {

using gpu_huge_scan = gpu_test;

bool counts_up(wf::gpu_policy p, wf::span<const int32_t> out, int64_t period) {
  const auto is_wrong = [=] __device__(int64_t i) -> int {
    return out[i] != static_cast<int32_t>(i % period + 1) ? 1 : 0;
  };
  return wf::reduce(p, wf::computed(out.size(), is_wrong), wf::sum{}) == 0;
}

TEST_F(gpu_huge_scan, passes_32_bits_of_positions) {
  constexpr int64_t length = 65536;
  constexpr int64_t size = 70000 * length;
  if (!has_free_memory(7 * size)) GTEST_SKIP() << "too little memory";
  wf::buffer<std::uint8_t> ones{gpu(), size};
  wf::buffer<int32_t> out{gpu(), size};
  wf::buffer<int64_t> offsets{gpu(), 70001};
  wf::fill(gpu(), ones, 1);
  wf::make_offsets(gpu(), wf::repeat(length, 70000), offsets);
  for (const wf::gpu_policy p : {gpu().custom(), gpu().library()}) {
    wf::scan_segments(p, ones, offsets, out, wf::sum{});
    EXPECT_TRUE(counts_up(gpu(), {out.data(), size}, length));
    wf::scan(p, ones, out, wf::sum{});
    EXPECT_TRUE(counts_up(gpu(), {out.data(), size}, size));
    wf::fill(gpu(), head(ones, size - 3), 0);
    EXPECT_EQ(wf::select(p, wf::iota(size), offsets, wf::where(ones)), 3);
    EXPECT_EQ(download(offsets)[2], size - 1);
    wf::fill(gpu(), ones, 1);
    wf::make_offsets(gpu(), wf::repeat(length, 70000), offsets);
  }
}

struct rises_by_three {
  const int64_t* offsets;

  __device__ bool operator()(int64_t i) const { return offsets[i] == 3 * i; }
};

TEST_P(gpu_huge, so_many_lengths_become_offsets) {
  if (!has_free_memory(9 * n)) GTEST_SKIP() << "too little memory";
  wf::buffer<int64_t> offsets{gpu(), n + 1};
  wf::make_offsets(gpu(), wf::repeat(3, n), offsets);
  EXPECT_TRUE(holds_for_all(n + 1, rises_by_three{offsets.data()}));
}

}  // namespace
}  // namespace test
