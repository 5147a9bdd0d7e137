// An index error reaches a program that never synchronizes through warpfit, and the program's own
// CUDA error is left alone.
#include "support/pipeline.hpp"

namespace test {
namespace {

using ::testing::Each;
using ::testing::HasSubstr;

class gpu_errors : public gpu_test {
 protected:
  // Gathers index 3 of 3, and waits with CUDA's own call.
  static void fail_on(wf::gpu_policy gpu) {
    const auto table = on_gpu<int>({1, 2, 3});
    const auto out = gpu_room<int>(1);
    wf::gather(gpu, table, on_gpu<int>({3}), out);
    ASSERT_CUDA(cudaDeviceSynchronize());
  }
};

TEST_F(gpu_errors, the_next_call_throws_it_once_and_does_nothing) {
  const auto out = on_gpu<int>({0, 0});
  const auto indices = on_gpu<int>({1, 0});
  wf::append_buffer<int> found{gpu(), 1};
  const std::function<void()> calls[] = {
      [&] { wf::fill(gpu(), out, 1); },
      [&] { wf::copy(gpu(), std::vector{1, 1}, out); },
      [&] { wf::gather(gpu().library(), indices, wf::iota(2), out); },
      [&] { wf::histogram(gpu(), indices, out); },
      [&] { wf::scan(gpu().custom(), indices, out, wf::sum{}); },
      [&] { found.clear(); }};
  for (const auto& call : calls) {
    out.set({0, 0});
    fail_on(gpu());
    EXPECT_THAT(call, throws_saying<wf::index_error>("wf::gather", "indices[0] is 3"));
    EXPECT_THAT(out.get(), Each(0));
    EXPECT_NO_THROW(call());
    EXPECT_NO_THROW(gpu().synchronize());
  }
}

TEST_F(gpu_errors, the_message_counts_the_calls_as_the_program_made_them) {
  const auto values = on_gpu<int>({0, 1, 2});
  const auto out = gpu_room<int>(3);
  wf::gather(gpu(), values, wf::iota(3), out);
  EXPECT_EQ(wf::reduce(gpu(), values, wf::sum{}), 3);
  fail_on(gpu());
  EXPECT_THAT([&] { wf::fill(gpu(), out, 0); }, throws_saying<wf::index_error>("call 3 of 3"));
}

TEST_F(gpu_errors, a_capture_leaves_it_for_later) {
  stream_context own;
  const auto out = gpu_room<int>(1);
  fail_on(own.gpu);
  const graph captured{own.stream, [&] { wf::fill(own.gpu, out, 1); }};
  expect_index_error([&] { wf::fill(own.gpu, out, 2); }, 0, 3);
}

TEST_F(gpu_errors, one_that_is_thrown_during_a_replay_elsewhere_does_not_hide_later_ones) {
  stream_context own;
  const stream_context elsewhere;
  const auto table = on_gpu<int>({1, 2, 3});
  const auto bad = on_gpu(std::vector<int>(1 << 22, 7));
  const auto out = gpu_room<int>(bad.size());
  own.gpu.set_stream(elsewhere.stream);
  const graph captured{elsewhere.stream, [&] { wf::gather(own.gpu, table, bad, out); }};
  own.gpu.set_stream(own.stream);
  const auto throws = [&] {
    try {
      own.gpu.synchronize();
      return false;
    } catch (const wf::index_error&) {
      return true;
    }
  };
  for (int round = 0; round < 20; ++round) {
    for (int replay = 0; replay < 50; ++replay) captured.replay();
    while (cudaStreamQuery(elsewhere.stream) == cudaErrorNotReady) throws();
    while (throws()) {
    }
    fail_on(own.gpu);
    expect_index_error([&] { own.gpu.synchronize(); }, 0, 3);
  }
}

TEST_F(gpu_errors, a_context_that_ends_with_one_prints_it) {
  const auto printed_by = [](bool checks) {
    ::testing::internal::CaptureStderr();
    {
      const wf::context brief;
      fail_on(brief);
      if (checks) expect_index_error([&] { brief.check(); }, 0, 3);
    }
    return ::testing::internal::GetCapturedStderr();
  };
  EXPECT_THAT(printed_by(false), HasSubstr("wf::gather: indices[0] is 3"));
  EXPECT_EQ(printed_by(true), "");
}

TEST_F(gpu_errors, the_callers_last_error_survives_the_hand_written_routes) {
  for (const bool has_scratch : {true, false}) {
    stream_context own;
    shrink_l2(own.gpu);
    pipeline work{own.gpu, 200000};
    work.draw(1);
    if (!has_scratch) own.gpu.limit_scratch(wf::byte_count{0});
    ASSERT_EQ(cudaSetDevice(999), cudaErrorInvalidDevice);
    work.run(own.gpu.custom(), [&] {
      EXPECT_EQ(cudaPeekAtLastError(), cudaErrorInvalidDevice) << own.gpu.last_call();
    });
    std::vector<int> on_host(4);
    wf::fill(wf::host, on_host, 1);
    wf::copy(own.gpu, on_host, wf::buffer<int>{own.gpu, 4});
    EXPECT_THROW(wf::buffer<char>(own.gpu, int64_t{1} << 50).size(), wf::cuda_error);
    own.gpu.synchronize();
    own.gpu.release_scratch();
    EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidDevice);
  }
}

}  // namespace
}  // namespace test
