// Forcing routes, and reporting them.
#include <numeric>

#include "support/dice.hpp"
#include "support/guarded.hpp"

namespace test {
namespace {

using ::testing::HasSubstr;

class gpu_routes : public gpu_test {
 protected:
  int size = 150000;

  guarded<int> indices(bool are_scattered) const {
    std::vector<int> values(size);
    std::iota(values.begin(), values.end(), 0);
    if (are_scattered) std::shuffle(values.begin(), values.end(), dice{1}.engine());
    return on_gpu(values);
  }

  std::string route() {
    gpu().synchronize();
    return gpu().last_call().route;
  }
};

TEST_F(gpu_routes, a_large_table_gets_windows_for_scattered_indices_only) {
  size = static_cast<int>(gpu().device().l2_cache.value() / 2);  // floats of twice L2
  const auto in = on_gpu(std::vector<float>(size));
  const auto out = on_gpu(std::vector<float>(size));
  for (const bool are_scattered : {true, false}) {
    const auto by = indices(are_scattered);
    const wf::index_plan plan{gpu(), by, size};
    const std::function<void(wf::gpu_policy)> calls[] = {
        [&](auto p) { wf::gather(p, in, by, out); }, [&](auto p) { wf::gather(p, in, plan, out); },
        [&](auto p) { wf::scatter(p, in, by, out); },
        [&](auto p) { wf::scatter_reduce(p, in, by, out, wf::sum{}); },
        [&](auto p) { wf::scatter_reduce(p, in, plan, out, wf::sum{}); }};
    for (const auto& call : calls) {
      call(gpu());
      EXPECT_EQ(route(), are_scattered ? "windows" : "direct");
      EXPECT_THAT(gpu().last_call().reason, HasSubstr("the device chose"));
      EXPECT_EQ(gpu().last_call().tiling == wf::tiling{}, are_scattered);
      for (const char* name : {"windows", "direct"}) {
        call(gpu().route(name));
        EXPECT_EQ(route(), name);
      }
    }
  }
}

TEST_F(gpu_routes, a_call_that_has_not_run_says_that_the_device_will_choose) {
  stream_context own;
  shrink_l2(own.gpu);
  const auto by = indices(true);
  const auto out = gpu_room<int>(size);
  const graph captured{own.stream, [&] { wf::gather(own.gpu, by, by, out); }};
  EXPECT_STREQ(own.gpu.last_call().route, "sampled");
  EXPECT_THAT(own.gpu.last_call().reason, HasSubstr("will choose"));
  captured.replay();
  own.gpu.synchronize();
  EXPECT_STREQ(own.gpu.last_call().route, "windows");

  const auto zeros = on_gpu(std::vector<int>(size));
  wf::gather(own.gpu, by, zeros, out);
  captured.replay();
  own.gpu.synchronize();
  EXPECT_STREQ(own.gpu.last_call().route, "direct");
}

TEST_F(gpu_routes, local_indices_are_sampled_once_until_they_change) {
  size = 1000000;
  shrink_l2(gpu(), 2048);
  const auto by = indices(false);
  const auto table = indices(false);
  const auto out = gpu_room<int>(size);
  const auto gather = [&] {
    wf::gather(gpu(), table, by, out);
    EXPECT_TRUE(same_bits(out.get(), by.get()));
    return route();
  };
  EXPECT_EQ(gather(), "direct");
  EXPECT_THAT(gpu().last_call().reason, ::testing::Not(HasSubstr("earlier call")));
  EXPECT_EQ(gather(), "direct");
  EXPECT_THAT(gpu().last_call().reason, HasSubstr("earlier call"));
  by.set(indices(true).get());
  EXPECT_EQ(gather(), "direct");
  EXPECT_EQ(gather(), "windows");
}

TEST_F(gpu_routes, a_forced_copy_does_not_give_way) {
  if (gpu().device().reaches_host_memory) GTEST_SKIP() << "kernels reach all host memory";
  const auto out = gpu_room<int>(4);
  EXPECT_THAT([&] { wf::copy(gpu().route("tiles"), std::vector<int>(4), out); },
              throws_saying("cuda_memcpy"));
}

TEST_F(gpu_routes, one_that_is_lacking_is_refused_with_the_others) {
  const auto by = on_gpu<int>({1, 0});
  const auto table = on_gpu(std::vector<float>(64, 1));
  const auto out = on_gpu(std::vector<float>(64));
  const auto gather = [&](const std::string& name) {
    return [&, policy = gpu().route(name)] {
      wf::gather(policy, wf::matrix(table, 2, 32), by, wf::matrix(out, 2, 32));
    };
  };
  EXPECT_THAT(gather("window"),
              throws_saying("wf::gather", "no route \"window\"", "direct, cub_for"));
  EXPECT_THAT(gather("windows"), throws_saying("\"windows\" does not fit", "direct, cub_for"));
  EXPECT_THAT(gather(""), throws_saying("no route"));
  EXPECT_THAT(out.get(), ::testing::Each(0));
}

TEST_F(gpu_routes, tune_ranks_them_and_the_winner_is_obeyed) {
  const auto by = indices(true);
  const auto out = gpu_room<int>(size);
  // Every candidate but one does its work many times over.
  const auto call = [&](wf::gpu_policy p) {
    const char* forced = wf::detail::forced_route(p);
    const bool is_favoured = forced != nullptr && std::string{forced} == "windows";
    for (int i = 0; i < (is_favoured ? 1 : 60); ++i) wf::gather(p, by, by, out);
  };
  const wf::tune_result result = wf::tune(gpu(), call, std::chrono::seconds{20});
  EXPECT_STREQ(result.winner.route, "windows");
  EXPECT_THAT(wf::detail::concat(result), HasSubstr("library (cub_for)"));
  wf::gather(gpu(), by, by, out);
  EXPECT_EQ(route(), "windows");
}

}  // namespace
}  // namespace test
