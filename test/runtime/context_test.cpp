#include <numeric>
#include <thread>

#include "runtime/context/state.hpp"
#include "support/pipeline.hpp"

namespace test {
namespace {

static_assert(!std::is_copy_constructible_v<wf::buffer<int>> &&
              std::is_nothrow_move_constructible_v<wf::buffer<int>>);

std::vector<int> counting(int size) {
  std::vector<int> values(size);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

TEST(context, exists_exactly_where_a_device_does) {
  if (wf::device_count() > 0) {
    EXPECT_GT(wf::context{}.device().peak_bytes_per_second, 1e10);
  } else {
    EXPECT_THAT([] { wf::context{}.synchronize(); },
                throws_saying<wf::cuda_error>("no usable GPU"));
  }
}

TEST(buffer, on_the_host_moves_and_refuses_other_memory) {
  wf::buffer<int> first{wf::host, 5};
  wf::fill(wf::host, first, 7);
  const wf::buffer<int> second = std::move(first);
  EXPECT_EQ(first.size(), 0);  // NOLINT(*-use-after-move, *.Move): that state is what is tested
  EXPECT_EQ(wf::reduce(wf::host, second, wf::sum{}), 35);
  EXPECT_THAT([] { wf::buffer<int>(wf::host, 5, wf::memory::pinned).size(); },
              throws_saying("need a context"));
  EXPECT_THAT([] { wf::buffer<int>(wf::host, -5).size(); }, throws_saying("is -5"));
}

TEST(buffer, converts_to_a_span_of_all_of_it) {
  wf::buffer<int> values{wf::host, 5};
  const wf::span writable{values};
  static_assert(std::is_same_v<decltype(writable), const wf::span<int>>);
  static_assert(std::is_same_v<decltype(wf::span{std::as_const(values)}), wf::span<const int>>);
  static_assert(!std::is_convertible_v<const wf::buffer<int>&, wf::span<int>>);
  const wf::span<const int> readable = values;
  EXPECT_EQ(writable.data(), values.data());
  EXPECT_EQ(readable.end(), values.data() + 5);
}

using gpu_context = gpu_test;

TEST_F(gpu_context, buffers_of_every_kind_copy_both_ways) {
  const std::vector<int> values = counting(1000);
  for (const auto kind :
       {wf::memory::device, wf::memory::pinned, wf::memory::managed, wf::memory::host}) {
    for (const wf::gpu_policy policy : {wf::gpu_policy{gpu()}, gpu().library(), gpu().custom()}) {
      wf::buffer<int> middle{gpu(), 1000, kind};
      std::vector<int> back(1000);
      wf::copy(policy, values, middle);
      wf::copy(policy, middle, back);
      gpu().synchronize();
      EXPECT_EQ(back, values);
    }
  }
}

TEST_F(gpu_context, a_failed_allocation_is_an_error_and_leaves_none_behind) {
  EXPECT_THAT([&] { wf::buffer<char>(gpu(), int64_t{1} << 50).size(); },
              throws_saying<wf::cuda_error>("1125899906842624 bytes"));
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

TEST_F(gpu_context, memory_that_the_policy_cannot_reach_is_refused) {
  const auto on_device = gpu_room<int>(4);
  std::vector<int> plain(4);
  EXPECT_THAT([&] { wf::fill(wf::host, on_device, 1); }, throws_saying("out", "device memory"));
  if (!gpu().device().reaches_host_memory) {
    EXPECT_THAT([&] { wf::fill(gpu(), plain, 1); }, throws_saying("out", "plain host memory"));
  }
}

TEST_F(gpu_context, another_callers_stale_error_is_not_ours) {
  const auto values = on_gpu(counting(1000));
  for (const wf::gpu_policy policy : {gpu().library(), gpu().custom()}) {
    ASSERT_NE(cudaSetDevice(999), cudaSuccess);
    EXPECT_EQ(wf::reduce(policy, values, wf::sum{}), 499500);
    pipeline work{gpu(), 4000};
    work.draw(1);
    work.run(policy, [] { ASSERT_NE(cudaSetDevice(999), cudaSuccess); });
    gpu().synchronize();
    work.check();
  }
  cudaGetLastError();  // or the next test would find it
}

TEST_F(gpu_context, reports_the_earliest_failing_call_once_and_stays_usable) {
  const auto table = on_gpu(counting(10));
  const auto late = on_gpu<int>({0, 1, 2, 77});
  const auto early = on_gpu<int>({-5, 1, 2, 3});
  const auto out = gpu_room<int>(4);
  for (int round = 0; round < 300; ++round) {
    wf::gather(gpu(), table, late, out);
    expect_index_error(
        [&] {
          wf::gather(gpu(), table, early, out);
          round % 2 == 0 ? gpu().synchronize() : void(wf::reduce(gpu(), table, wf::sum{}));
        },
        3, 77);
    ASSERT_EQ(wf::reduce(gpu(), table, wf::sum{}), 45);
  }
  wf::gather(gpu(), table, early, out);
  ASSERT_CUDA(cudaDeviceSynchronize());
  EXPECT_THAT([&] { gpu().check(); },
              throws_saying<wf::index_error>("wf::gather", "indices[0] is -5", "0 to 9"));
  EXPECT_NO_THROW(gpu().check());
}

TEST_F(gpu_context, finds_the_lowest_of_millions_of_bad_indices) {
  wf::buffer<int> indices{gpu(), 1 << 22};
  wf::buffer<int> out{gpu(), 1 << 22};
  wf::fill(gpu(), indices, 10);
  wf::fill(gpu(), wf::span(indices.data(), 123457), 9);
  const auto table = on_gpu(counting(10));
  wf::gather(gpu(), table, indices, out);
  expect_index_error([&] { gpu().synchronize(); }, 123457, 10);
}

TEST_F(gpu_context, a_stream_of_another_device_is_refused) {
  const stream_context own;
  const int device = own.gpu.device().ordinal;
  EXPECT_THAT([&] { wf::detail::require_stream_of(device + 1, own.stream); },
              throws_saying("the stream belongs to device " + std::to_string(device)));
  if (wf::device_count() == 1) return;
  ASSERT_CUDA(cudaSetDevice(device + 1));
  EXPECT_THAT([&] { wf::context{own.stream}.synchronize(); }, throws_saying("belongs to device"));
  EXPECT_THAT([&] { wf::context{}.set_stream(own.stream); }, throws_saying("belongs to device"));
  ASSERT_CUDA(cudaSetDevice(device));
}

TEST_F(gpu_context, set_stream_keeps_the_order) {
  const stream_context other;
  const stream_context third;
  wf::buffer<float> values{gpu(), 1 << 22};
  wf::fill(gpu(), values, 1);
  for (int i = 0; i < 20; ++i) {
    gpu().set_stream(i % 2 == 0 ? other.stream : third.stream);
    wf::add(gpu(), values, values, values);
  }
  EXPECT_EQ(gpu().stream(), third.stream);
  EXPECT_EQ(wf::reduce(gpu(), values, wf::minimum{}), 1 << 20);
  gpu().set_stream(nullptr);
}

// Each runs every operation, and every other one also meets a bad index of its own.
TEST_F(gpu_context, eight_threads_each_with_their_own) {
  std::vector<std::thread> threads;
  threads.reserve(8);
  for (int t = 0; t < 8; ++t) {
    threads.emplace_back([t] {
      stream_context own;
      shrink_l2(own.gpu);
      pipeline work{own.gpu, 40000 + 4000 * t};
      const auto bad = on_gpu<int>({0, -1 - t});
      for (const wf::gpu_policy policy : {own.gpu.custom(), own.gpu.library()}) {
        work.draw(t);
        work.run(policy);
        if (t % 2 == 0) {
          wf::gather(policy, bad, bad, gpu_room<int>(2));
          expect_index_error([&] { own.gpu.synchronize(); }, 1, -1 - t);
        }
        EXPECT_NO_THROW(own.gpu.synchronize());
        work.check();
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
}

TEST_F(gpu_context, says_which_path_a_call_took) {
  const auto out = gpu_room<float>(10000);
  wf::fill(gpu().custom({128, 8, 3}), out, 1);
  EXPECT_EQ(gpu().last_call().tiling, (wf::tiling{128, 8, 3}));
  EXPECT_EQ(wf::detail::concat(gpu().last_call()),
            "fill: custom path (grid 3, block 128, 8 items per thread, grid_stride), route tiles: "
            "the caller's "
            "choice");
  wf::fill(gpu().library(), out, 1);
  EXPECT_EQ(gpu().last_call().path, wf::path::library);
  EXPECT_THAT([&] { wf::fill(gpu().custom({2048}), out, 2); }, throws_saying("1 to 1024"));
  EXPECT_THAT(out.get(), ::testing::Each(1));
}

}  // namespace
}  // namespace test
