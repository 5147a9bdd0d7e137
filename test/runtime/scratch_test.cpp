#include "runtime/context/state.hpp"
#include "support/pipeline.hpp"

namespace test {
namespace {

using gpu_scratch = gpu_test;

TEST_F(gpu_scratch, under_a_cap_the_automatic_policy_is_still_right) {
  shrink_l2(gpu());
  pipeline work{gpu(), 300000};
  work.draw(1);
  gpu().limit_scratch(wf::byte_count{0});
  EXPECT_EQ(gpu().scratch_bytes(), wf::byte_count{0});
  work.run(gpu());
  gpu().synchronize();
  work.check();
  EXPECT_EQ(gpu().scratch_bytes(), wf::byte_count{0});
  EXPECT_THAT([&] { work.run(gpu().library()); },
              throws_saying<wf::cuda_error>("scratch", "limit is 0 bytes"));
}

TEST_F(gpu_scratch, comes_from_the_callers_allocator_and_is_kept) {
  int asked = 0;
  int held = 0;
  bool is_full = false;
  {
    wf::context own;
    shrink_l2(own);
    pipeline work{own, 300000};
    work.draw(1);
    own.set_scratch_allocator(
        {[&](wf::byte_count bytes, cudaStream_t stream) {
           ++asked;
           if (is_full) throw std::bad_alloc{};
           void* memory = nullptr;
           held += cudaMallocAsync(&memory, bytes.value(), stream) == cudaSuccess ? 1 : 0;
           return memory;
         },
         [&](void* memory, wf::byte_count /*bytes*/, cudaStream_t stream) {
           held -= cudaFreeAsync(memory, stream) == cudaSuccess ? 1 : 0;
         }});
    for (const bool full : {true, false}) {
      is_full = full;
      own.release_scratch();
      work.run(own);
      EXPECT_GT(std::exchange(asked, 0), 0);
      work.run(own);
      own.synchronize();
      work.check();
      EXPECT_EQ(std::exchange(asked, 0) > 0, full);
      EXPECT_EQ(held > 0, !full);
    }
  }
  EXPECT_EQ(held, 0);
}

TEST_F(gpu_scratch, a_refusal_writes_nothing_and_pins_nothing) {
  stream_context own;
  constexpr int size = 200000;
  const auto keys = on_gpu(std::vector<int>(2 * size));
  const auto order = on_gpu(std::vector<int>(2 * size, -1));
  const auto offsets = gpu_room<int>(2);
  const auto group = [&](int count) {
    wf::group(own.gpu.library(), wf::span(keys.data(), count), wf::span(order.data(), count),
              offsets);
  };
  group(size);
  const std::vector<int> before = order.get();
  own.gpu.limit_scratch(own.gpu.scratch_bytes());
  const graph captured{own.stream, [&] {
                         EXPECT_THAT([&] { group(2 * size); },
                                     throws_saying<wf::cuda_error>("scratch", "limit"));
                       }};
  captured.replay();
  EXPECT_EQ(order.get(), before);
  own.gpu.release_scratch();
  EXPECT_EQ(own.gpu.scratch_bytes(), wf::byte_count{0});
}

TEST_F(gpu_scratch, stacks_within_a_call) {
  using wf::detail::room_for;
  for (int round = 0; round < 2; ++round) {
    wf::detail::gpu_call call{gpu(), "test"};
    std::vector<wf::span<uint64_t>> taken;
    for (const int words : {100, 100000, 100000, 300000, 5}) {
      taken.emplace_back(std::get<0>(call.scratch(room_for<uint64_t>{words})), words);
    }
    for (const int words : {5000, 5000, 100}) taken.emplace_back(call.zeroed_words(words), words);
    EXPECT_THAT(download(taken[6]), ::testing::Each(0));
    std::sort(taken.begin(), taken.end(), [](auto a, auto b) { return a.data() < b.data(); });
    for (std::size_t i = 1; i < taken.size(); ++i) EXPECT_LE(taken[i - 1].end(), taken[i].begin());
    EXPECT_EQ(gpu().scratch_bytes(), wf::byte_count{3200000});
  }
}

// This device has memory pools, so the context is told that it has none.
TEST_F(gpu_scratch, and_buffers_need_no_memory_pools) {
  wf::detail::state_of(gpu()).storage.heap.has_pools = false;
  shrink_l2(gpu());
  pipeline work{gpu(), 300000};
  work.draw(1);
  work.run(gpu());
  gpu().synchronize();
  work.check();
  const wf::buffer<int> plain{gpu(), 1000};
  cudaIpcMemHandle_t handle{};  // which memory from a pool does not have
  EXPECT_EQ(cudaIpcGetMemHandle(&handle, const_cast<int*>(plain.data())), cudaSuccess);
}

}  // namespace
}  // namespace test
