#include <cuda_fp16.h>
#include <thrust/device_vector.h>
#include <cuda/std/span>

#include "support/policies.hpp"

namespace test {
namespace {

template <class T>
void draw_narrow_triad(policy_test& t) {
  const int64_t n = t.random.size(most_drawn);
  const auto xs = t.random.small_values<int>(n);
  const auto ys = t.random.small_values<int>(n);
  const auto x = t.put(as<T>(xs), t.random.between(0, 15));
  const auto y = t.put(as<T>(ys), t.random.between(0, 15));
  const auto out = t.room<T>(n, t.random.between(0, 15));
  t.call([&](auto p) { wf::triad(p, x, 3, y, out); });
  std::vector<int> expected(n);
  for (int64_t i = 0; i < n; ++i) expected[i] = xs[i] + 3 * ys[i];
  EXPECT_TRUE(same_bits(as<int>(out.get()), expected));
}

struct sum_and_difference {
  __host__ __device__ cuda::std::tuple<float, int> operator()(float a, std::int8_t b) const {
    return {a + static_cast<float>(b), static_cast<int>(a) - b};
  }
};

void draw_zip(policy_test& t) {
  const int64_t n = t.random.size(most_drawn);
  auto as_ = t.random.small_values<float>(n);
  const auto bs = t.random.small_values<std::int8_t>(n);
  const auto a = t.put(as_, t.random.shift());
  const auto b = t.put(bs, t.random.shift());
  const auto other = t.room<int>(n, t.random.shift());
  t.call([&](auto p) { wf::transform(p, wf::zip(a, b), wf::zip(a, other), sum_and_difference{}); });
  std::vector<int> differences(n);
  for (int64_t i = 0; i < n; ++i) {
    differences[i] = static_cast<int>(as_[i]) - bs[i];
    as_[i] += static_cast<float>(bs[i]);
  }
  EXPECT_TRUE(same_bits(a.get(), as_));
  EXPECT_TRUE(same_bits(other.get(), differences));
}

struct count_visit {
  int* visits;
  int64_t nx, ny;

  __host__ __device__ void operator()(int64_t x, int64_t y = 0, int64_t z = 0) const {
    visits[(z * ny + y) * nx + x] += x < nx && y < ny ? 1 : 100;
  }
};

template <int Rank>
void check_visits(policy_test& t, const wf::domain<Rank>& d) {
  const auto visits = t.put(std::vector<int>(d.volume()));
  t.call([&](auto p) { wf::for_each_index(p, d, count_visit{visits.data(), d.x, d.y}); });
  EXPECT_TRUE(same_bits(visits.get(), std::vector<int>(d.volume(), 1))) << d;
}

void draw_domain(policy_test& t) {
  check_visits(t, wf::domain{t.random.size(most_drawn)});
  check_visits(t, wf::domain{t.random.size(400), t.random.size(400)});
  check_visits(t, wf::domain{t.random.size(50), t.random.size(50), t.random.size(50)});
}

using transform = policy_test;
ON_EVERY_POLICY(transform);

TEST_P(transform, differential_narrow_types_and_zips) {
  repeat({draw_narrow_triad<std::int8_t>, draw_narrow_triad<__half>, draw_zip});
}

TEST_P(transform, differential_for_each_index) { repeat({draw_domain}); }

TEST_P(transform, for_each_index_past_the_grid_limits) {
  check_visits(*this, wf::domain{3, 65536});
  check_visits(*this, wf::domain{1, 1, 5000000});
  check_visits(*this, wf::domain{0, 3, 4});
  check_visits(*this, wf::domain{3, 4, 0});
  check_visits(*this, wf::domain{int64_t{1} << 32, 0});
  check_visits(*this, wf::domain{0, int64_t{1} << 32});
  EXPECT_THROW(wf::for_each_index(wf::host, wf::domain{INT64_MAX, 2}, count_visit{}),
               wf::argument_error);
}

void use_device_lambdas(wf::gpu_policy policy) {
  thrust::device_vector<int> values(1000);
  const cuda::std::span<int> view{thrust::raw_pointer_cast(values.data()), values.size()};
  wf::for_each_index(policy, wf::domain{view.size()},
                     [=] __device__(int64_t i) { view[i] = static_cast<int>(i); });
  wf::transform(policy, view, values, [] __device__(int v) { return 2 * v; });
  EXPECT_EQ(wf::transform_reduce(
                policy, values, [] __device__(int v) -> int { return v + 1; }, wf::sum{}),
            1000000);
  const auto total = gpu_room<double>(1);
  wf::transform_reduce(
      policy, wf::zip(values, view), [] __device__(int a, int b) { return (a + b) / 8.0; }, total,
      wf::sum{});
  EXPECT_EQ(total.get()[0], 249750);
  const auto kept = gpu_room<int>(1000);
  EXPECT_EQ(wf::select(policy, values, kept, [] __device__(int v) { return v < 10; }), 5);
}

using gpu_transform = gpu_test;

TEST_F(gpu_transform, takes_device_lambdas_and_thrust_vectors) {
  use_device_lambdas(gpu().library());
  use_device_lambdas(gpu().custom());
}

// It holds a hundred values at once, so no block of 1,024 threads has the registers for it.
struct needs_many_registers {
  volatile int* values;

  __device__ void operator()(int64_t /*only*/) const {
    int held[100];
#pragma unroll
    for (int i = 0; i < 100; ++i) held[i] = values[i];
#pragma unroll
    for (int i = 0; i < 100; ++i) values[i] = held[99 - i];
  }
};

TEST_F(gpu_transform, tuning_passes_over_blocks_that_the_functor_cannot_run) {
  const auto values = on_gpu(std::vector<int>(100));
  const auto call = [&](wf::gpu_policy p) {
    wf::for_each_index(p, wf::domain{1}, needs_many_registers{values.data()});
  };
  EXPECT_THAT([&] { call(gpu().custom({1024})); }, throws_saying("accepts block_threads of 1 to"));
  EXPECT_GT(wf::tune(gpu(), call, std::chrono::seconds{20}).ranking.size(), 3U);
}

TEST_F(gpu_transform, functors_are_captured_in_a_graph) {
  stream_context own;
  for (const wf::gpu_policy p : {own.gpu.library(), own.gpu.custom()}) {
    const auto visits = on_gpu(std::vector<int>(6));
    const auto floats = on_gpu(std::vector<float>(6, 10));
    const auto bytes = on_gpu(std::vector<std::int8_t>(6, 1));
    const auto other = gpu_room<int>(6);
    const auto total = gpu_room<int64_t>(1);
    const graph captured{
        own.stream, [&] {
          wf::for_each_index(p, wf::domain{2, 3}, count_visit{visits.data(), 2, 3});
          wf::transform(p, wf::zip(floats, bytes), wf::zip(floats, other), sum_and_difference{});
          wf::transform_reduce(p, wf::zip(visits, other), cuda::std::multiplies<int>{}, total,
                               wf::sum{});
        }};
    captured.replay();
    captured.replay();
    EXPECT_EQ(total.get()[0], 6 * 2 * 10);
  }
}

void call_with_device_lambda(int which) {
  std::vector<int> values{0, 1, 2};
  std::vector<int> out(3);
  const auto same = [] __device__(int v) -> int { return v; };
  if (which == 0) wf::transform(wf::host, values, out, same);
  if (which == 1) wf::gather(wf::host, values, wf::mapped(values, same), out);
}

TEST(transform_on_host, refuses_device_lambdas) {
  for (const int which : {0, 1})
    EXPECT_THAT([=] { call_with_device_lambda(which); }, throws_saying("__host__ __device__"));
}

TEST(transform_on_host, takes_host_lambdas_under_nvcc) {
  std::vector<int> values{1, 2, 3};
  const std::string name = "four";
  wf::transform(wf::host, values, values, [&](int v) { return v * static_cast<int>(name.size()); });
  EXPECT_EQ(wf::transform_reduce(
                wf::host, values, [&](int v) { return v + name.size(); }, wf::sum{}),
            36U);
}

}  // namespace
}  // namespace test
