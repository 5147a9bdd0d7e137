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

TEST_F(gpu_scratch, comes_from_the_callers_allocator_and_is_not_asked_for_twice) {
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
      EXPECT_EQ(asked, 0);
      EXPECT_EQ(held, full ? 0 : 1);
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

}  // namespace
}  // namespace test
