// The benchmark's checks can fail.
#include "harness/data.cuh"
#include "support/gpu.hpp"

namespace test {
namespace {

void check_last_element(bench::workload& w) {
  constexpr int64_t size = 100001;
  const auto out = w.array<float>(size);
  bench::expect_sums(w, out, size, [] __host__ __device__(int64_t i) { return bench::term{i, 2}; });
  w.reset();
  EXPECT_FALSE(w.is_right());
  w.fill(out, 2.0F);
  EXPECT_TRUE(w.is_right());
  w.fill(wf::span{out.data() + size - 1, 1}, 2.2F);
  EXPECT_FALSE(w.is_right());
}

TEST(checks, catch_an_unwritten_output_and_a_wrong_last_element) {
  bench::workload w{std::nullopt};
  check_last_element(w);
}

using gpu_checks = gpu_test;

TEST_F(gpu_checks, catch_an_unwritten_output_and_a_wrong_last_element) {
  bench::workload w{gpu()};
  check_last_element(w);
}

}  // namespace
}  // namespace test
