// What a graph owns, and when a context keeps memory or gives it back.
#include <chrono>
#include <numeric>

#include "support/dice.hpp"
#include "support/full_device.hpp"
#include "support/guarded.hpp"

namespace test {
namespace {

using ::testing::ElementsAre;

int64_t free_device_bytes() {
  std::size_t available = 0;
  std::size_t total = 0;
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  EXPECT_EQ(cudaMemGetInfo(&available, &total), cudaSuccess);
  return static_cast<int64_t>(available);
}

// A call whose scratch grows with `size`: some 16 bytes for each key.
struct sorting_call {
  explicit sorting_call(int most) : keys{on_gpu(std::vector<int>(most))} {}

  void operator()(wf::gpu_policy gpu, int64_t size) const {
    wf::group(gpu.library(), wf::first(keys, size), wf::first(order, size), offsets);
  }

  guarded<int> keys;
  guarded<int> order = gpu_room<int>(keys.size());
  guarded<int> offsets = gpu_room<int>(2);
};

using gpu_ownership = gpu_test;

TEST_F(gpu_ownership, a_captured_copy_keeps_a_snapshot_of_pageable_memory) {
  stream_context own;
  const auto to = gpu_room<int>(4);
  for (const wf::gpu_policy policy : {wf::gpu_policy{own.gpu}, own.gpu.custom()}) {
    std::vector<int> source{1, 2, 3, 4};
    const graph captured{own.stream, [&] { wf::copy(policy, source, to); }};
    source.assign(4, -1);
    for (int replay = 0; replay < 2; ++replay) {
      to.set({0, 0, 0, 0});
      captured.replay();
      EXPECT_THAT(to.get(), ElementsAre(1, 2, 3, 4));
    }
  }
}

TEST_F(gpu_ownership, a_captured_copy_reads_what_the_graph_itself_wrote_to_the_host) {
  stream_context own;
  const auto from = on_gpu<int>({1, 2});
  const auto to = gpu_room<int>(2);
  std::vector<int> between(2);
  const graph captured{own.stream, [&] {
                         wf::copy(own.gpu, from, between);
                         wf::copy(own.gpu, between, to);
                       }};
  from.set({5, 6});
  captured.replay();
  EXPECT_THAT(to.get(), ElementsAre(5, 6));
}

// The calls use the zeroed words, the workspace and the blocks beyond it.
TEST_F(gpu_ownership, graphs_of_one_context_run_at_once_and_beside_its_calls) {
  constexpr int size = 1 << 21;
  constexpr int groups = 1000;
  struct lane {
    stream_context on;
    guarded<int> keys = gpu_room<int>(size);
    guarded<int> order = gpu_room<int>(size);
    guarded<int> offsets = gpu_room<int>(groups + 1);
    guarded<int> sums = gpu_room<int>(size);
    guarded<int> total = gpu_room<int>(1);
    std::vector<int> expected_order = std::vector<int>(size);
    std::vector<int> expected_sums = std::vector<int>(size);
    std::optional<graph> captured;
  };
  const auto work = [&](const lane& l) {
    wf::group(gpu(), l.keys, l.order, l.offsets);
    wf::scan(gpu(), l.keys, l.sums, wf::sum{});
    wf::reduce(gpu(), l.keys, l.total, wf::sum{});
  };
  std::array<lane, 3> lanes;
  dice random{1};
  for (lane& l : lanes) {
    std::vector<int> keys(size);
    for (int& key : keys) key = static_cast<int>(random.between(0, groups - 1));
    l.keys.set(keys);
    std::vector<int> offsets(groups + 1);
    wf::group(wf::host, keys, l.expected_order, offsets);
    std::partial_sum(keys.begin(), keys.end(), l.expected_sums.begin());
    gpu().set_stream(l.on.stream);
    work(l);
    if (&l != &lanes.back()) l.captured.emplace(l.on.stream, [&] { work(l); });
  }
  for (int round = 0; round < 10 && !HasFailure(); ++round) {
    for (int repeat = 0; repeat < 20; ++repeat) {
      for (const lane& l : lanes) l.captured ? l.captured->replay() : work(l);
    }
    for (const lane& l : lanes) {
      EXPECT_TRUE(same_bits(l.order.get(), l.expected_order));
      EXPECT_TRUE(same_bits(l.sums.get(), l.expected_sums));
      EXPECT_EQ(l.total.get()[0], l.expected_sums.back());
    }
  }
  gpu().set_stream(nullptr);
}

TEST_F(gpu_ownership, a_graph_outlives_its_context) {
  const stream_context other;
  const sorting_call sort{1 << 20};
  std::optional<graph> captured;
  {
    const wf::context brief{other.stream};
    captured.emplace(other.stream, [&] { sort(brief, 1 << 20); });
  }
  const sorting_call unrelated{1 << 20};
  unrelated(gpu(), 1 << 20);
  ASSERT_CUDA(cudaDeviceSynchronize());
  captured->replay();
  EXPECT_THAT(sort.offsets.get(), ElementsAre(0, 1 << 20));
  EXPECT_EQ(sort.order.get().back(), (1 << 20) - 1);
}

TEST_F(gpu_ownership, destroyed_graphs_leave_only_the_scratch_of_the_last) {
  constexpr int step = 100000;
  const sorting_call sort{40 * step};
  sort(gpu(), 40 * step);
  const int64_t of_the_last = gpu().scratch_bytes().value();
  stream_context own;
  for (int size = step; size <= 40 * step; size += step) {
    sort(own.gpu, size);
    own.gpu.synchronize();
    const graph captured{own.stream, [&] { sort(own.gpu, size); }};
    captured.replay();
    EXPECT_EQ(sort.offsets.get()[1], size);
  }
  EXPECT_LE(own.gpu.scratch_bytes().value(), of_the_last);
}

TEST_F(gpu_ownership, a_cap_that_fits_a_call_fits_its_capture) {
  const sorting_call sort{1 << 20};
  stream_context own;
  sort(own.gpu, 1 << 20);
  const wf::byte_count needed = own.gpu.scratch_bytes();
  own.gpu.limit_scratch(needed);
  const graph captured{own.stream, [&] { sort(own.gpu, 1 << 20); }};
  EXPECT_EQ(own.gpu.scratch_bytes(), needed);
}

TEST_F(gpu_ownership, releasing_scratch_does_not_wait_for_a_living_graph) {
  const sorting_call sort{1 << 20};
  stream_context own;
  const graph captured{own.stream, [&] { sort(own.gpu, 1 << 20); }};
  auto quickest = std::chrono::steady_clock::duration::max();
  for (int round = 0; round < 20; ++round) {
    const auto start = std::chrono::steady_clock::now();
    own.gpu.release_scratch();
    quickest = std::min(quickest, std::chrono::steady_clock::now() - start);
  }
  EXPECT_LT(quickest, std::chrono::milliseconds{2});
  EXPECT_GT(own.gpu.scratch_bytes(), wf::byte_count{0});
}

// The tests below take all of the device's memory, or watch how much is free.

TEST_F(gpu_ownership, a_call_works_at_once_after_huge_allocations_are_freed) {
  constexpr int size = 1 << 26;
  const sorting_call sort{size};
  sort(gpu(), size);  // loading its kernels takes memory too
  gpu().release_scratch();
  gpu().synchronize();
  {
    const auto taken = all_free_memory();
    EXPECT_THAT([&] { sort(gpu(), size); }, throws_saying<wf::cuda_error>("out of memory"));
  }
  EXPECT_NO_THROW(sort(gpu(), size));
  EXPECT_EQ(sort.offsets.get()[1], size);
}

TEST_F(gpu_ownership, a_huge_freed_buffer_is_kept_until_it_is_released) {
  constexpr int64_t bytes = int64_t{1} << 31;
  const int64_t before = free_device_bytes();
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(wf::buffer<char>(gpu(), bytes).size(), bytes);
    gpu().synchronize();
    EXPECT_LE(free_device_bytes(), before - bytes / 2);
    gpu().release_scratch();
    EXPECT_GT(free_device_bytes(), before - bytes / 2);
  }
}

TEST_F(gpu_ownership, a_huge_freed_buffer_serves_whoever_runs_short) {
  const sorting_call sort{1 << 26};
  sort(gpu(), 1000);
  const int64_t most = free_device_bytes() - (256 << 20);
  const auto take_and_free = [&] { EXPECT_EQ(wf::buffer<char>(gpu(), most).size(), most); };
  take_and_free();
  sort(gpu(), 1 << 26);
  take_and_free();  // for which the scratch has to go
  gpu().synchronize();
  void* plain = nullptr;
  ASSERT_CUDA(cudaMalloc(&plain, most));
  ASSERT_CUDA(cudaFree(plain));
}

}  // namespace
}  // namespace test
