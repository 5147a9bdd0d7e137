// What becomes of the samplers' verdict when other indices take their place in a buffer.
#include <atomic>
#include <chrono>
#include <numeric>

#include "support/policies.hpp"

namespace test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class gpu_verdict : public gpu_test {
 protected:
  static constexpr int size = 1000000;  // enough for windows, and few enough for a lease

  // A scatter of 0, 1, 2 and so on, by a buffer of indices that starts sorted.
  struct scatter_loop {
    scatter_loop() {
      shrink_l2(own.gpu, 2048);
      std::shuffle(shuffled.begin(), shuffled.end(), dice{1}.engine());
    }

    static std::vector<int> counting() {
      std::vector<int> values(size);
      std::iota(values.begin(), values.end(), 0);
      return values;
    }

    void call() { wf::scatter(own.gpu, in, indices, out); }

    // Waits, checks the result, and gives the last call's route.
    std::string route() {
      own.gpu.synchronize();
      std::vector<int> expected(size);
      const std::vector<int> by = indices.get();
      for (int i = 0; i < size; ++i) expected[by[i]] = i;
      EXPECT_TRUE(same_bits(out.get(), expected));
      return own.gpu.last_call().route;
    }

    std::string call_on(const std::vector<int>& values) {
      indices.set(values);
      call();
      return route();
    }

    void get_a_lease() {
      call_on(sorted);
      call_on(sorted);
      EXPECT_THAT(own.gpu.last_call().reason, HasSubstr("earlier call"));
    }

    stream_context own;
    std::vector<int> sorted = counting();
    std::vector<int> shuffled = counting();
    guarded<int> in = on_gpu(sorted);
    guarded<int> indices = on_gpu(sorted);
    guarded<int> out = gpu_room<int>(size);
  };
};

TEST_F(gpu_verdict, does_not_hold_for_calls_that_are_queued) {
  scatter_loop loop;
  loop.get_a_lease();
  loop.indices.set(loop.shuffled);
  // Nothing runs, and so nothing is reported, until all are queued.
  std::atomic<bool> are_queued{false};
  const auto hold = [](void* flag) {
    const auto latest = std::chrono::steady_clock::now() + std::chrono::seconds{2};
    while (!*static_cast<std::atomic<bool>*>(flag) && std::chrono::steady_clock::now() < latest) {
    }
  };
  ASSERT_CUDA(cudaLaunchHostFunc(loop.own.stream, hold, &are_queued));
  for (int i = 0; i < 3; ++i) loop.call();
  are_queued = true;
  EXPECT_EQ(loop.route(), "windows");
}

TEST_F(gpu_verdict, follows_indices_that_take_turns) {
  scatter_loop loop;
  loop.get_a_lease();
  loop.call_on(loop.shuffled);
  for (int turn = 0; turn < 3; ++turn) {
    EXPECT_EQ(loop.call_on(loop.sorted), "direct");
    EXPECT_EQ(loop.call_on(loop.shuffled), "windows");
  }
}

TEST_F(gpu_verdict, is_trusted_again_after_many_calls_on_local_indices) {
  scatter_loop loop;
  EXPECT_EQ(loop.call_on(loop.shuffled), "windows");
  for (int i = 0; i < 16; ++i) {
    loop.call_on(loop.sorted);
    EXPECT_THAT(loop.own.gpu.last_call().reason, Not(HasSubstr("earlier call")));
  }
  loop.get_a_lease();
}

TEST_F(gpu_verdict, is_found_in_each_replay_of_a_graph) {
  scatter_loop loop;
  loop.get_a_lease();
  const graph captured{loop.own.stream, [&] { loop.call(); }};
  for (const bool are_shuffled : {true, false, true}) {
    loop.indices.set(are_shuffled ? loop.shuffled : loop.sorted);
    captured.replay();
    EXPECT_EQ(loop.route(), are_shuffled ? "windows" : "direct");
  }
}

TEST_F(gpu_verdict, follows_a_count_on_the_device) {
  scatter_loop loop;
  loop.indices.set(loop.shuffled);
  for (const int used : {size, 3, size - 1001, 0}) {
    const auto count = on_gpu<int>({used});
    const auto counted = wf::first(loop.indices, count);
    std::vector<int> expected(size, -1);
    const auto gathered = on_gpu(expected);
    wf::gather(loop.own.gpu, loop.in, counted, gathered);
    loop.own.gpu.synchronize();
    EXPECT_STREQ(loop.own.gpu.last_call().route, used > size / 2 ? "windows" : "direct") << used;
    std::copy_n(loop.shuffled.begin(), used, expected.begin());
    EXPECT_TRUE(same_bits(gathered.get(), expected));

    expected.assign(size, 0);
    const auto bins = gpu_room<int>(size);
    wf::histogram(loop.own.gpu.route("windows"), counted, bins);
    loop.own.gpu.synchronize();
    for (int i = 0; i < used; ++i) ++expected[loop.shuffled[i]];
    EXPECT_TRUE(same_bits(bins.get(), expected));
  }
}

}  // namespace
}  // namespace test
