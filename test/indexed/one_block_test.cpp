// Small calls: one launch each, at the sizes where their kernels change.
#include "support/policies.hpp"

namespace test {
namespace {

class gpu_one_block : public gpu_test, public ::testing::WithParamInterface<int> {
 protected:
  const int size = GetParam();

  std::vector<int> keys_below(int limit) const {
    dice random{1};
    std::vector<int> keys(size);
    for (int& key : keys) key = static_cast<int>(random.between(0, limit - 1));
    return keys;
  }

  static void run_as_one_launch(const std::function<void(wf::gpu_policy)>& call) {
    stream_context own;
    const graph captured{own.stream, [&] { call(own.gpu); }};
    EXPECT_EQ(captured.nodes(), 1);
    captured.replay();
    captured.replay();
    own.gpu.synchronize();
    EXPECT_STREQ(own.gpu.last_call().route, "one_block");
  }
};

INSTANTIATE_TEST_SUITE_P(of, gpu_one_block,
                         ::testing::Values(1, 8, 256, 257, 2048, 2049, 6000, 8192));

TEST_P(gpu_one_block, group) {
  for (const int groups : {1, 64, 100000}) {
    const std::vector<int> keys = keys_below(groups);
    const auto values = dice{2}.values<double>(size);
    std::vector<int> order(size);
    std::vector<int> offsets(groups + 1);
    std::vector<double> carried(size);
    wf::group(wf::host, keys, order, offsets, wf::carry(values, carried));
    const auto given = std::pair{on_gpu(keys), on_gpu(values)};
    const auto found = std::pair{gpu_room<int>(size), gpu_room<int>(groups + 1)};
    const auto moved = gpu_room<double>(size);
    run_as_one_launch([&](auto p) {
      wf::group(p, given.first, found.first, found.second, wf::carry(given.second, moved));
    });
    EXPECT_TRUE(same_bits(found.first.get(), order));
    EXPECT_TRUE(same_bits(found.second.get(), offsets));
    EXPECT_TRUE(same_bits(moved.get(), carried));
  }
}

TEST_P(gpu_one_block, factorize) {
  if (size > 6000 && gpu().device().shared_per_block.value() < 80 << 10)
    GTEST_SKIP() << "too little shared memory";
  for (const int limit : {1, 50, INT32_MAX}) {
    const auto keys = as<int64_t>(keys_below(limit));
    std::map<int64_t, int> seen;
    std::vector<int> ids;
    std::vector<int64_t> distinct(size);
    for (const int64_t key : keys) {
      ids.push_back(seen.try_emplace(key, static_cast<int>(seen.size())).first->second);
      distinct[ids.back()] = key;
    }
    const auto given = on_gpu(keys);
    const auto numbered = gpu_room<int>(size);
    const auto kept = on_gpu(std::vector<int64_t>(size));
    const auto count = gpu_room<int>(1);
    run_as_one_launch([&](auto p) { wf::factorize(p, given, numbered, kept, count); });
    EXPECT_TRUE(same_bits(numbered.get(), ids));
    EXPECT_TRUE(same_bits(kept.get(), distinct));
    EXPECT_EQ(count.get()[0], seen.size());
  }
}

TEST_P(gpu_one_block, histogram_and_sums) {
  const int width = size <= 8 ? 4099 : size <= 1024 ? 19 : 1;
  const auto values = dice{2}.small_values<float>(int64_t{size} * width);
  for (const int rows : {1, 50, 300000 / width}) {
    const std::vector<int> keys = keys_below(rows);
    std::vector<int> counts(rows);
    std::vector<float> sums(int64_t{rows} * width);
    for (int i = 0; i < size; ++i) {
      ++counts[keys[i]];
      for (int c = 0; c < width; ++c) sums[keys[i] * width + c] += values[i * width + c];
    }
    const auto indices = on_gpu(keys);
    const auto in = on_gpu(values);
    const auto bins = gpu_room<int>(rows);
    const auto out = gpu_room<float>(int64_t{rows} * width);
    run_as_one_launch([&](auto p) { wf::histogram(p, indices, bins); });
    run_as_one_launch([&](auto p) {
      wf::reduce_by_index(p, wf::matrix(in, size, width), indices, wf::matrix(out, rows, width),
                          wf::sum{});
    });
    EXPECT_TRUE(same_bits(bins.get(), counts));
    EXPECT_TRUE(same_bits(out.get(), sums));
  }
}

// A tenth of the entries share a row, whose sum would stall in bfloat16.
TEST_P(gpu_one_block, sums_into_16_bits) {
  constexpr int rows = 10000;
  const int width = size <= 8 ? 1032 : size <= 257 ? 19 : 8;
  std::vector<int> keys = keys_below(rows);
  for (int i = 5; i < size; i += 10) keys[i] = 77;
  std::vector<float> sums(int64_t{rows} * width, 1);
  const auto out = on_gpu(as<__nv_bfloat16>(sums));
  const std::vector<float> ones(int64_t{size} * width, 1);
  for (int replay = 0; replay < 2; ++replay) {
    for (int i = 0; i < size * width; ++i) ++sums[keys[i / width] * width + i % width];
    sums = as<float>(as<__nv_bfloat16>(sums));
  }
  const auto indices = on_gpu(keys);
  const auto in = on_gpu(as<__nv_bfloat16>(ones));
  run_as_one_launch([&](auto p) {
    wf::scatter_reduce(p, wf::matrix(in, size, width), indices, wf::matrix(out, rows, width),
                       wf::sum{});
  });
  EXPECT_TRUE(same_bits(as<float>(out.get()), sums));
}

}  // namespace
}  // namespace test
