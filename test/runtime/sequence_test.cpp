// Long random sequences of different calls on one context, with bad indices, scratch caps and graph
// replays among them. They show what a call leaves behind for the next, which no single call can.
#include <list>
#include <thread>

#include "support/steps.hpp"

namespace test {
namespace {

class call_sequence {
 public:
  explicit call_sequence(int64_t seed) : seed_{seed}, random_{static_cast<uint64_t>(seed)} {
    if (random_.one_in(2)) shrink_l2(own_.gpu);
    for (int k = 0; k < step_count; ++k) {
      const step& made = steps_.emplace_back(draw_step(random_, random_.one_in(4)));
      const wf::gpu_policy policy = any_policy();
      graphs_.push_back(std::make_unique<graph>(own_.stream, [&] { made.run(policy); }));
    }
  }

  void run(int64_t rounds) {
    for (int64_t round = 0; round < rounds && !::testing::Test::HasFailure(); ++round) {
      SCOPED_TRACE("WARPFIT_SEED=" + std::to_string(seed_) + ", round " + std::to_string(round));
      EXPECT_NO_THROW(run_round());
    }
  }

 private:
  static constexpr int step_count = 36;

  wf::gpu_policy any_policy() {
    const wf::gpu_policy automatic = own_.gpu;
    return random_.pick({automatic, automatic, automatic.custom(), automatic.library()});
  }

  // A few steps with no wait between them. At most one fails, and its error comes once.
  void run_round() {
    std::vector<const step*> taken;
    const step* failing = nullptr;
    errors_.clear();
    for (int64_t left = random_.between(1, 8); left > 0; --left) {
      const int64_t k = random_.between(0, step_count - 1);
      const step& next = steps_[k];
      if (next.error && failing != nullptr) continue;
      if (next.error) failing = &next;
      taken.push_back(&next);
      next.spoil_outputs(own_.stream);
      if (random_.one_in(20)) own_.gpu.release_scratch();
      if (random_.one_in(8)) own_.gpu.limit_scratch(wf::byte_count{random_.size(1 << 22)});
      random_.one_in(3) ? graphs_[k]->replay() : run_to_the_end(next);
    }
    try {
      own_.gpu.synchronize();
    } catch (const wf::index_error& bad) {
      errors_.push_back(bad);
    }
    ASSERT_EQ(errors_.size(), failing != nullptr ? 1U : 0U)
        << (errors_.empty() ? failing->name : errors_[0].what());
    if (failing != nullptr) {
      EXPECT_EQ(errors_[0].position(), failing->error.value().position()) << errors_[0].what();
      EXPECT_EQ(errors_[0].value(), failing->error.value().value()) << errors_[0].what();
    }
    for (const step* done : taken) EXPECT_TRUE(done->is_right(own_.stream));
  }

  // A step may meet an earlier one's error, and then the cap.
  void run_to_the_end(const step& next) {
    const wf::gpu_policy policy = any_policy();
    for (int attempt = 0; attempt < 2; ++attempt) {
      try {
        return next.run(policy);
      } catch (const wf::index_error& bad) {
        errors_.push_back(bad);
      } catch (const wf::cuda_error& failure) {
        if (failure.code() != cudaErrorMemoryAllocation) throw;
        own_.gpu.limit_scratch(std::nullopt);
        if (next.error) drop_error();
      }
    }
    next.run(policy);
  }

  // A call may have found its bad index before it ran out of scratch, and will find it again.
  void drop_error() {
    try {
      own_.gpu.synchronize();
    } catch (const wf::index_error&) {  // NOLINT(bugprone-empty-catch)
    }
  }

  int64_t seed_;
  dice random_;
  stream_context own_;
  std::vector<step> steps_;
  std::vector<std::unique_ptr<graph>> graphs_;
  std::vector<wf::index_error> errors_;
};

using gpu_sequences = gpu_test;

TEST_F(gpu_sequences, of_random_calls_on_four_threads_leave_nothing_behind) {
  std::list<call_sequence> all;
  for (int k = 0; k < 4; ++k) all.emplace_back(setting("WARPFIT_SEED", 0) + k);
  const int64_t rounds = 2 * setting("WARPFIT_DRAWS", 60);
  std::vector<std::thread> threads;
  for (call_sequence& own : all) threads.emplace_back([&own, rounds] { own.run(rounds); });
  for (std::thread& thread : threads) thread.join();
}

}  // namespace
}  // namespace test
