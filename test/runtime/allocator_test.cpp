// A user's allocator, which the context keeps memory from or only borrows from.
#include <map>

#include "support/pipeline.hpp"

namespace test {
namespace {

// cudaMallocAsync, with a record of what is out.
struct recording_allocator {
  wf::scratch_allocator functions() {
    return {[this](wf::byte_count bytes, cudaStream_t stream) {
              void* memory = nullptr;
              EXPECT_EQ(cudaMallocAsync(&memory, bytes.value(), stream), cudaSuccess);
              out[memory] = bytes;
              ++asked;
              return memory;
            },
            [this](void* memory, wf::byte_count bytes, cudaStream_t stream) {
              EXPECT_EQ(out[memory], bytes);
              out.erase(memory);
              EXPECT_EQ(cudaFreeAsync(memory, stream), cudaSuccess);
            }};
  }

  std::map<const void*, wf::byte_count> out;
  int asked = 0;
};

using gpu_allocator = gpu_test;

TEST_F(gpu_allocator, serves_buffers_and_plans) {
  recording_allocator record;
  stream_context own;
  const wf::buffer<int> older{own.gpu, 100};
  own.gpu.set_scratch_allocator(record.functions());
  {
    const wf::buffer<int> values{own.gpu, 100};
    EXPECT_EQ(record.out.count(values.data()), 1);
    const auto indices = on_gpu<int>({2, 0, 1});
    const wf::index_plan plan{own.gpu, indices, 3};
    wf::byte_count total;
    for (const auto& [memory, bytes] : record.out) total = total + bytes;
    EXPECT_EQ(total, values.size_bytes() + plan.size_bytes());
  }
  EXPECT_THAT(record.out, ::testing::IsEmpty());
}

TEST_F(gpu_allocator, gets_a_buffer_back_after_it_has_been_replaced) {
  recording_allocator first;
  recording_allocator second;
  wf::context own;
  own.set_scratch_allocator(first.functions());
  std::optional<wf::buffer<int>> values{std::in_place, own, 100};
  own.set_scratch_allocator(second.functions());
  values.reset();
  EXPECT_THAT(first.out, ::testing::IsEmpty());
  EXPECT_EQ(second.asked, 0);
}

TEST_F(gpu_allocator, lends_scratch_for_one_call_also_in_a_capture) {
  recording_allocator record;
  stream_context own;
  shrink_l2(own.gpu);
  pipeline work{own.gpu, 300000};
  wf::scratch_allocator lender = record.functions();
  lender.lends = true;
  own.gpu.set_scratch_allocator(lender);
  const auto run = [&] {
    work.run(own.gpu, [&] { EXPECT_THAT(record.out, ::testing::IsEmpty()); });
    wf::buffer<int> temporary{own.gpu, 1000};
    wf::fill(own.gpu, temporary, 1);
    EXPECT_GT(std::exchange(record.asked, 0), 1);
    EXPECT_EQ(own.gpu.scratch_bytes(), wf::byte_count{0});
  };
  work.draw(1);
  run();
  own.gpu.synchronize();
  work.check();

  const graph captured{own.stream, run};
  EXPECT_THAT(record.out, ::testing::IsEmpty());
  for (const int seed : {2, 3}) {
    work.draw(seed);
    captured.replay();
    own.gpu.synchronize();
    work.check();
  }
}

TEST_F(gpu_allocator, may_be_set_in_a_capture_before_the_first_call) {
  recording_allocator record;
  stream_context own;
  auto sevens = on_gpu<int>({0, 0});
  const graph captured{own.stream, [&] {
                         own.gpu.set_scratch_allocator(record.functions());
                         wf::fill(own.gpu, sevens, 7);
                         EXPECT_THROW(own.gpu.set_scratch_allocator(record.functions()),
                                      wf::argument_error);
                       }};
  captured.replay();
  own.gpu.synchronize();
  EXPECT_THAT(sevens.get(), ::testing::ElementsAre(7, 7));
}

}  // namespace
}  // namespace test
