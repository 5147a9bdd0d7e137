#include <cooperative_groups.h>

#include <thread>

#include "runtime/errors/driver.hpp"
#include "support/guarded.hpp"

namespace test {
namespace {

using ::testing::Each;
using ::testing::HasSubstr;
using wf::block_dims;
using wf::byte_count;
using wf::grid_dims;

__global__ void count_visits(int* visits, int64_t nx, int64_t ny, int64_t nz) {
  for (const int64_t z : wf::grid_stride(nz, wf::axis::z)) {
    for (const int64_t y : wf::block_stride(ny, wf::axis::y)) {
      for (const int64_t x : wf::grid_stride(nx)) atomicAdd(visits + (z * ny + y) * nx + x, 1);
    }
  }
}

template <int Threads>
__global__ void __launch_bounds__(Threads) store_bounded(int* out, short value) {
  *out = value;
}

// Touches both ends of its dynamic shared memory, beside 4 KiB of static.
__global__ void use_shared(int* out, int bytes) {
  extern __shared__ char dynamic[];
  __shared__ volatile int fixed[1024];
  fixed[bytes % 1024] = 40;
  volatile char* own = dynamic;
  own[0] = 1;
  own[bytes - 1] = 1;
  *out = fixed[bytes % 1024] + own[0] + own[bytes - 1];
}

__global__ void count_after_grid_sync(int* arrived, int* seen) {
  if (threadIdx.x == 0) atomicAdd(arrived, 1);
  cooperative_groups::this_grid().sync();
  if (threadIdx.x == 0) atomicMin(seen, *arrived);
}

__global__ void store_cluster_size(unsigned* out) {
#if __CUDA_ARCH__ >= 900
  *out = cooperative_groups::this_cluster().num_blocks();
#else
  *out = 0;
#endif
}

__global__ void wait_by_block(wf::block_timer_view timer, int64_t cycles) {
  timer.start();
  for (const int64_t start = clock64(); clock64() - start < cycles * (blockIdx.y + 1);) {
  }
  timer.stop();
}

using gpu_launch = gpu_test;

TEST_F(gpu_launch, a_fitted_launch_visits_every_index_once) {
  for (const auto& d : {wf::domain{3, 65536, 1}, wf::domain{1, 1, 5000000}, wf::domain{1, 1, 1000},
                        wf::domain{700, 350, 2}, wf::domain{5, 0, 5}, wf::domain{1000003, 1, 1}}) {
    for (const int waves : {0, 1}) {
      const auto visits = on_gpu(std::vector<int>(d.volume()));
      wf::fit_options options;
      options.strides = true;
      options.waves = waves;
      wf::launch(gpu(), count_visits, wf::fit(gpu(), count_visits, d, options), visits.data(), d.x,
                 d.y, d.z);
      EXPECT_TRUE(visits.get() == std::vector<int>(d.volume(), 1)) << d;
    }
  }
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

TEST_F(gpu_launch, fit_keeps_to_the_kernels_thread_limit_and_fills_the_device) {
  const wf::domain d{700, 350, 2};
  EXPECT_LE(wf::fit(gpu(), store_bounded<96>, d).block.volume(), 96);
  EXPECT_LE(wf::fit(gpu(), store_bounded<384>, d).block.volume(), 384);
  const wf::domain line{1 << 24};
  const wf::launch_config config = wf::fit(gpu(), store_bounded<768>, line);
  EXPECT_EQ(config.block, block_dims{256});
  EXPECT_THAT(wf::explain(gpu(), store_bounded<768>, config, line),
              ::testing::AllOf(HasSubstr("occupancy: 100.0%"), HasSubstr("limited by threads"),
                               HasSubstr("waves: "), HasSubstr("0 of 16777216 threads")));
}

TEST_F(gpu_launch, refuses_with_the_kernels_name_and_both_figures) {
  const auto out = gpu_room<int>(1);
  const auto attempt = [&](wf::launch_config config, int value) {
    return [=, this_gpu = wf::gpu_policy{gpu()}] {
      wf::launch(this_gpu, store_bounded<384>, config, out.data(), value);
    };
  };
  EXPECT_THAT(attempt({grid_dims{1}, block_dims{385}}, 1),
              throws_saying("store_bounded", "385", "384"));
  EXPECT_THAT(attempt({grid_dims{1}, block_dims{1, 1, 65}}, 1),
              throws_saying("block z is 65", "64"));
  EXPECT_THAT(attempt({grid_dims{1, 65536}, block_dims{1}}, 1),
              throws_saying("grid y is 65536", "65535"));
  EXPECT_THAT(attempt({grid_dims{1}, block_dims{0}}, 1), throws_saying("block x is 0"));
  EXPECT_THAT(attempt({}, 40000), throws_saying("argument 2 is 40000", "32767"));
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

TEST_F(gpu_launch, opts_in_to_large_shared_memory_or_refuses) {
  const auto out = gpu_room<int>(1);
  wf::launch(gpu(), use_shared, {grid_dims{1}, block_dims{1}, byte_count{48 * 1024}}, out.data(),
             48 * 1024);
  EXPECT_THAT(out.get(), Each(42));
  const byte_count most = gpu().device().shared_per_block;
  EXPECT_THAT(
      [&] { wf::launch(gpu(), use_shared, {grid_dims{1}, block_dims{1}, most}, out.data(), 1); },
      throws_saying("4096 bytes of static", wf::detail::concat("allows ", most)));
}

TEST_F(gpu_launch, fit_weighs_shared_memory_or_says_why_nothing_fits) {
  wf::fit_options options;
  options.shared = [](int64_t threads) { return byte_count{threads * 512}; };
  const wf::launch_config config = wf::fit(gpu(), use_shared, wf::domain{100000}, options);
  EXPECT_EQ(config.shared, byte_count{config.block.x * 512});
  EXPECT_THAT(wf::explain(gpu(), use_shared, config), HasSubstr("limited by shared memory"));
  options.shared = byte_count{1 << 20};
  EXPECT_THAT([&] { wf::fit(gpu(), use_shared, wf::domain{100000}, options); },
              throws_saying("no block size fits", "1048576 bytes"));
}

TEST_F(gpu_launch, two_threads_with_different_shared_sizes) {
  const auto keep_launching = [](int bytes) {
    stream_context own;
    wf::buffer<int> out{own.gpu, 1};
    for (int i = 0; i < 300; ++i) {
      wf::launch(own.gpu, use_shared, {grid_dims{1}, block_dims{1}, byte_count{bytes}}, out.data(),
                 bytes);
    }
    EXPECT_EQ(wf::reduce(own.gpu, out, wf::sum{}), 42);
  };
  std::thread large{keep_launching, 58 * 1024};
  keep_launching(4);
  large.join();
}

TEST_F(gpu_launch, cooperative) {
  wf::fit_options options;
  options.waves = 1;
  wf::launch_config config = wf::fit(gpu(), count_after_grid_sync, wf::domain{1 << 28}, options);
  config.cooperative = true;
  const auto counts = on_gpu<int>({0, INT32_MAX});
  wf::launch(gpu(), count_after_grid_sync, config, counts.data(), counts.data() + 1);
  EXPECT_THAT(counts.get(), Each(config.grid.x));
  ++config.grid.x;
  EXPECT_THAT([&] { wf::launch(gpu(), count_after_grid_sync, config, nullptr, nullptr); },
              throws_saying("resident"));
}

TEST_F(gpu_launch, clusters) {
  const auto out = gpu_room<unsigned>(1);
  wf::launch_config config{grid_dims{8, 2}, block_dims{1}};
  config.cluster = {2, 2};
  const auto attempt = [&] { wf::launch(gpu(), store_cluster_size, config, out.data()); };
  if (!gpu().device().has_clusters) {
    EXPECT_THAT(attempt, throws_saying("no clusters"));
    return;
  }
  attempt();
  cudaFuncAttributes built{};
  ASSERT_CUDA(cudaFuncGetAttributes(&built, store_cluster_size));
  EXPECT_THAT(out.get(), Each(built.ptxVersion >= 90 ? 4U : 0U));
  config.cluster = wf::cluster_dims{3};
  EXPECT_THAT(attempt, throws_saying("not a multiple"));
}

template <class Kernel>
void check_loaded(wf::context& gpu, Kernel kernel) {
  const auto out = gpu_room<int>(1);
  const wf::launch_config config = wf::fit(gpu, kernel, wf::domain{1});
  wf::launch(gpu, kernel, config, out.data(), short{7});
  EXPECT_THAT(out.get(), Each(7));
  EXPECT_THAT([&] { wf::launch(gpu, kernel, config, out.data()); },
              throws_saying("takes 2 arguments", "given 1"));
  EXPECT_THAT([&] { wf::launch(gpu, kernel, config, out.data(), 7); },
              throws_saying("argument 2 has 4 bytes", "has 2"));
}

TEST_F(gpu_launch, kernel_handles_are_checked_by_count_and_size) {
  cudaKernel_t kernel = nullptr;
  cudaFunction_t function = nullptr;
  ASSERT_CUDA(cudaGetKernel(&kernel, store_bounded<96>));
  ASSERT_CUDA(cudaGetFuncBySymbol(&function, reinterpret_cast<const void*>(store_bounded<96>)));
  check_loaded(gpu(), kernel);
  check_loaded(gpu(), function);
  EXPECT_THAT([&] { wf::launch(gpu(), cudaKernel_t{}, {}); }, throws_saying("null"));
}

TEST_F(gpu_launch, block_timer_times_each_block) {
  constexpr int64_t cycles = 200000;
  const wf::launch_config config{grid_dims{5, 2}, block_dims{8, 8}};
  wf::block_timer timer{gpu(), config.grid};
  EXPECT_TRUE(timer.read().blocks.empty());
  wf::launch(gpu(), wait_by_block, config, timer.view(), cycles);
  const wf::block_times times = timer.read();
  ASSERT_EQ(times.blocks.size(), 10U);
  for (const wf::block_time& t : times.blocks) {
    EXPECT_GE(t.cycles(), cycles * (t.block / 5 + 1));
    EXPECT_TRUE(t.multiprocessor >= 0 && t.cycles() >= times.min_cycles &&
                t.cycles() <= times.max_cycles);
  }
  EXPECT_GE(times.mean_cycles, 1.5 * cycles);
  wf::launch(gpu(), wait_by_block, {grid_dims{12}, block_dims{1}}, timer.view(), 1);
  EXPECT_THAT([&] { timer.read(); }, throws_saying("room for 10 blocks"));
}

// A driver of CUDA 12.0 lacks the two functions that are hidden here.
TEST_F(gpu_launch, needs_no_driver_that_names_kernels_or_their_parameters) {
  auto& functions = const_cast<wf::detail::driver_functions&>(wf::detail::driver());
  const wf::detail::driver_functions all = functions;
  functions.function_name = nullptr;
  functions.parameter_info = nullptr;
  const auto out = gpu_room<int>(1);
  cudaKernel_t kernel = nullptr;
  EXPECT_EQ(cudaGetKernel(&kernel, store_bounded<96>), cudaSuccess);
  EXPECT_NO_THROW(wf::launch(gpu(), kernel, {}, out.data(), short{7}));
  EXPECT_EQ(wf::reduce(gpu(), out, wf::sum{}), 7);
  const wf::launch_config too_large{grid_dims{1}, block_dims{128}};
  EXPECT_THAT([&] { wf::launch(gpu(), kernel, too_large, out.data(), short{7}); },
              throws_saying("a kernel", "96"));
  functions = all;
}

}  // namespace
}  // namespace test
