// Arrays and domains of more than 2^31 and 2^32 elements.
#include "support/huge.cuh"

namespace test {

// For the huge tests of every family.
INSTANTIATE_TEST_SUITE_P(past, gpu_huge, ::testing::Values(31, 32),
                         ::testing::PrintToStringParamName());

namespace {

void check_elementwise(wf::gpu_policy p, wf::span<byte> a, wf::span<byte> b) {
  wf::copy(p, a, b);
  wf::add(p, a, b, b);
  EXPECT_TRUE(holds_for_all(a.size(), has_pattern{b.data(), 2}));
  const int64_t lines = a.size() / 251 / 3;
  wf::for_each_index(p, wf::domain{251, 3, lines}, [=] __device__(int64_t x, int64_t y, int64_t z) {
    b[(z * 3 + y) * 251 + x] += static_cast<byte>(x);
  });
  EXPECT_TRUE(holds_for_all(lines * 3 * 251, has_pattern{b.data(), 3}));
}

TEST_P(gpu_huge, each_element_is_processed_once) { on_both_paths(check_elementwise); }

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

}  // namespace
}  // namespace test
