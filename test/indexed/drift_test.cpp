// Float sums by index, whose keys get many more values than plain atomics can add.
#include <cmath>

#include "support/warm_keys.hpp"

namespace test {
namespace {

using drift = policy_test;
ON_EVERY_POLICY(drift);

TEST_P(drift, large_sums_hold_at_any_share_of_a_key) {
  constexpr int size = 1 << 25;
  const auto in = put(std::vector<float>(size, drifting_value));
  for (const auto& [warm, one_in] : {std::pair{12, 500}, {12, 50}, {1000, 1000}}) {
    for (const int width : {1, 4}) {
      const warm_keys keys{size / width, 100000, warm, one_in};
      const auto indices = put(keys.indices);
      const auto out = put(std::vector<float>(keys.rows * width));
      call([&](auto p) {
        wf::scatter_reduce(p, wf::matrix(in, size / width, width), indices,
                           wf::matrix(out, keys.rows, width), wf::sum{});
      });
      EXPECT_LT(keys.error_of_sums(out.get(), drifting_value), most_drift)
          << warm << " keys with one in " << one_in << ", rows of " << width;
    }
  }
}

using gpu_drift = gpu_test;

TEST_F(gpu_drift, huge_sums_hold_on_every_way_to_the_atomics) {
  constexpr int size = 1 << 28;
  if (!has_free_memory(int64_t{40} * size)) GTEST_SKIP() << "too little memory";
  const warm_keys keys{size, 100000, 12, 500};
  const auto indices = on_gpu(keys.indices);
  const auto in = on_gpu(std::vector<float>(size, drifting_value));
  const auto error_of = [&](auto&& policy, const auto& values, const auto& by, float value) {
    const auto out = on_gpu(std::vector<float>(keys.rows));
    wf::scatter_reduce(policy, values, by, out, wf::sum{});
    return keys.error_of_sums(out.get(), value);
  };
  for (const char* route : {"direct", "windows", "sampled", "cub_sort"})
    EXPECT_LT(error_of(gpu().route(route), in, indices, drifting_value), most_drift) << route;
  EXPECT_LT(error_of(gpu().custom({64, 4}), in, indices, drifting_value), most_drift);

  const wf::index_plan plan{gpu(), indices, keys.rows, wf::for_scatter};
  EXPECT_LT(error_of(gpu(), in, plan, drifting_value), most_drift);

  const auto count = on_gpu<int>({size});
  EXPECT_LT(error_of(gpu(), in, wf::first(indices, count), drifting_value), most_drift);

  const __half half = __float2half(drifting_value);
  EXPECT_LT(error_of(gpu(), on_gpu(std::vector<__half>(size, half)), indices, __half2float(half)),
            most_drift);

  wf::context capped;
  capped.limit_scratch(wf::byte_count{0});
  EXPECT_LT(error_of(capped, in, indices, drifting_value), most_drift);
}

// The sums are exact, so a total that is lost, or put back twice, shows. Under the cap the call
// has several rounds, and the counts end in different ones.
TEST_F(gpu_drift, large_counted_sums_get_each_total_back_once_in_a_graph) {
  constexpr int size = 5000000;
  constexpr int width = 32;
  constexpr int pitch = width + 4;
  const warm_keys keys{size, 100000, 12, 500};
  const auto indices = on_gpu(keys.indices);
  const auto in = on_gpu(std::vector<float>(int64_t{size} * width, 1));
  const auto count = gpu_room<int>(1);
  const auto out = gpu_room<float>(keys.rows * pitch);
  stream_context side;
  side.gpu.limit_scratch(wf::byte_count{0});
  const graph adding{side.stream, [&] {
                       wf::scatter_reduce(side.gpu, wf::matrix(in, size, width),
                                          wf::first(indices, count),
                                          wf::matrix(out, keys.rows, width, pitch), wf::sum{});
                     }};
  for (const int used : {size, 0, 1, 777, size / 4, size / 2 + 1, size - 1}) {
    std::vector<float> expected(out.size(), 5);
    out.set(expected);
    count.set({used});
    ASSERT_CUDA(cudaDeviceSynchronize());
    adding.replay();
    ASSERT_CUDA(cudaDeviceSynchronize());
    for (int i = 0; i < used; ++i) {
      for (int column = 0; column < width; ++column) ++expected[keys.indices[i] * pitch + column];
    }
    EXPECT_TRUE(same_bits(out.get(), expected)) << used;
  }
}

// With rows of five, a step of the kernel is no whole number of periods.
TEST_F(gpu_drift, large_sums_get_back_the_total_of_a_partial_last_period) {
  constexpr int size = 1000000;
  constexpr int width = 5;
  const warm_keys keys{size, 60000, 12, 500};
  const auto indices = on_gpu(keys.indices);
  const auto in = on_gpu(std::vector<float>(int64_t{size} * width, 1));
  const std::vector<float> before(keys.rows * width, 5);
  std::vector<float> expected = before;
  for (int used = 1; used <= size; ++used) {
    for (int column = 0; column < width; ++column)
      ++expected[keys.indices[used - 1] * width + column];
    if (used % 9973 != 0) continue;
    const auto out = on_gpu(before);
    const auto count = on_gpu<int>({used});
    wf::scatter_reduce(gpu().custom({96, 4}), wf::matrix(in, size, width),
                       wf::first(indices, count), wf::matrix(out, keys.rows, width), wf::sum{});
    ASSERT_TRUE(same_bits(out.get(), expected)) << used;
  }
}

TEST_F(gpu_drift, huge_sums_with_too_little_scratch_to_hold_are_refused) {
  constexpr int size = 1 << 30;
  if (!has_free_memory(int64_t{6} * size)) GTEST_SKIP() << "too little memory";
  wf::buffer<float> in{gpu(), size};
  wf::buffer<std::uint8_t> indices{gpu(), size};
  wf::fill(gpu(), in, 1);
  wf::fill(gpu(), indices, 0);
  const auto out = on_gpu(std::vector<float>(100000));
  gpu().limit_scratch(wf::byte_count{0});
  EXPECT_THROW(wf::scatter_reduce(gpu(), in, indices, out, wf::sum{}), wf::cuda_error);
  EXPECT_EQ(out.get()[0], 0);
  gpu().limit_scratch(wf::byte_count{4 << 20});
  wf::scatter_reduce(gpu(), in, indices, out, wf::sum{});
  EXPECT_NEAR(out.get()[0], size, size * most_drift);
}

}  // namespace
}  // namespace test
