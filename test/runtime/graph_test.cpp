#include "support/pipeline.hpp"

namespace test {
namespace {

using gpu_graph = gpu_test;

TEST_F(gpu_graph, a_first_call_is_captured_and_replayed_after_larger_ones) {
  for (const wf::path choice : {wf::path::automatic, wf::path::library, wf::path::custom}) {
    stream_context own;
    shrink_l2(own.gpu);
    const wf::gpu_policy policy = choice == wf::path::library  ? own.gpu.library()
                                  : choice == wf::path::custom ? own.gpu.custom()
                                                               : own.gpu;
    pipeline small{own.gpu, 200000};
    own.gpu.release_scratch();
    const graph captured{own.stream, [&] { small.run(policy); }};
    for (int seed = 0; seed < 2; ++seed) {
      small.draw(seed);
      captured.replay();
      own.gpu.synchronize();
      small.check();

      pipeline large{own.gpu, 600000};
      large.draw(7);
      large.run(policy);
      own.gpu.synchronize();
      large.check();
      own.gpu.release_scratch();
      EXPECT_GT(own.gpu.scratch_bytes(), wf::byte_count{});
    }
  }
}

TEST_F(gpu_graph, the_ways_that_need_no_scratch_are_captured) {
  stream_context own;
  shrink_l2(own.gpu);
  pipeline work{own.gpu, 200000};
  own.gpu.limit_scratch(wf::byte_count{0});
  const graph captured{own.stream, [&] { work.run(own.gpu); }};
  work.draw(1);
  captured.replay();
  own.gpu.synchronize();
  work.check();
}

TEST_F(gpu_graph, copies_to_and_from_pinned_memory_are_captured) {
  stream_context own;
  wf::buffer<int> pinned{own.gpu, 2, wf::memory::pinned};
  const auto middle = gpu_room<int>(1);
  const graph captured{own.stream, [&] {
                         wf::copy(own.gpu, wf::span(pinned.data(), 1), middle);
                         wf::copy(own.gpu, middle, wf::span(pinned.data() + 1, 1));
                       }};
  pinned.data()[0] = 42;
  captured.replay();
  own.gpu.synchronize();
  EXPECT_EQ(pinned.data()[1], 42);
}

TEST_F(gpu_graph, replays_report_bad_indices_and_keep_their_fill_values) {
  stream_context own;
  const auto table = on_gpu(dice{1}.values<blob<12>>(3));
  const auto indices = on_gpu<int>({0, 3});
  const auto out = gpu_room<blob<12>>(2);
  const auto filled = gpu_room<blob<12>>(2);
  const graph captured{own.stream, [&] {
                         wf::gather(own.gpu, table, indices, filled,
                                    wf::fill_with(blob<12>{{1, 2, 3}}));
                         wf::gather(own.gpu, table, indices, out);
                       }};
  for (int round = 0; round < 3; ++round) {
    wf::fill(own.gpu, filled, blob<12>{{9}});
    captured.replay();
    expect_index_error([&] { own.gpu.synchronize(); }, 1, 3);
    EXPECT_TRUE(same_bits(filled.get(), {table.get()[0], blob<12>{{1, 2, 3}}}));
  }
}

TEST_F(gpu_graph, calls_that_wait_throw_without_spoiling_the_capture) {
  stream_context own;
  const auto values = on_gpu<float>({1, 2});
  wf::append_buffer<int> found{own.gpu, 4};
  const graph captured{
      own.stream, [&] {
        EXPECT_THAT([&] { wf::reduce(own.gpu, values, wf::sum{}); }, throws_saying("captured"));
        EXPECT_THAT([&] { own.gpu.synchronize(); }, throws_saying("captured"));
        EXPECT_THAT([&] { found.size(); }, throws_saying("captured"));
        EXPECT_THAT([&] { wf::tune(own.gpu, [](wf::gpu_policy) {}); }, throws_saying("captured"));
        EXPECT_THAT([&] { own.gpu.release_scratch(); }, throws_saying("during capture"));
        wf::scale(own.gpu, 2, values, values);
      }};
  captured.replay();
  EXPECT_EQ(wf::reduce(own.gpu, values, wf::sum{}), 6);
}

TEST_F(gpu_graph, set_stream_can_enter_and_leave_a_capture) {
  const stream_context other;
  const auto values = on_gpu<float>({1, 2});
  wf::scale(gpu(), 2, values, values);
  const graph captured{other.stream, [&] {
                         gpu().set_stream(other.stream);
                         wf::scale(gpu(), 3, values, values);
                       }};
  captured.replay();
  gpu().set_stream(nullptr);
  EXPECT_EQ(wf::reduce(gpu(), values, wf::sum{}), 18);
}

}  // namespace
}  // namespace test
