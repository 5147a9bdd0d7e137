#include <algorithm>

#include "support/policies.hpp"

namespace test {
namespace {

struct first_byte_below {
  int limit;

  template <class T>
  __host__ __device__ bool operator()(const T& value) const {
    return value.bytes[0] < limit;
  }
};

template <class T, bool Ordered>
void draw_select(policy_test& t) {
  const auto values = t.random.values<T>(
      t.random.size(t.random.one_in(10) ? 20 * most_drawn / sizeof(T) : most_drawn));
  const first_byte_below keep{t.random.pick({0, 3, 128, 256})};
  std::vector<T> expected;
  std::copy_if(values.begin(), values.end(), std::back_inserter(expected), keep);
  const auto matched = static_cast<int64_t>(expected.size());
  const auto in = t.put(values, t.random.shift());
  const auto out =
      t.room<T>(t.random.pick({in.size(), matched, t.random.size(matched)}), t.random.shift());
  const auto poison = out.get();
  const auto count = t.room<int32_t>(1);
  const bool waits = t.random.one_in(2);
  t.call([&](auto p) {
    const auto select = [&](auto... option) {
      if (!waits) return wf::select(p, in, out, count, keep, option..., wf::truncate);
      EXPECT_EQ(wf::select(p, in, out, keep, option...), matched);
    };
    if constexpr (Ordered) {
      select();
    } else {
      select(wf::unordered);
    }
  });
  EXPECT_TRUE(waits || count.get()[0] == matched);

  auto found = out.get();
  const int64_t fits = std::min(matched, out.size());
  EXPECT_TRUE(same_bits(std::vector(found.begin() + fits, found.end()),
                        std::vector(poison.begin() + fits, poison.end())));
  found.resize(fits);
  if (Ordered) {
    expected.resize(fits);
    EXPECT_TRUE(same_bits(found, expected));
  } else {
    const auto less = [](const T& a, const T& b) { return std::memcmp(&a, &b, sizeof a) < 0; };
    std::sort(found.begin(), found.end(), less);
    std::sort(expected.begin(), expected.end(), less);
    EXPECT_TRUE(std::includes(expected.begin(), expected.end(), found.begin(), found.end(), less));
  }
}

using select = policy_test;
ON_EVERY_POLICY(select);

TEST_P(select, differential) {
  repeat({draw_select<blob<1>, true>, draw_select<blob<4, 4>, true>, draw_select<blob<12, 4>, true>,
          draw_select<blob<4, 4>, false>});
}

TEST_P(select, refuses_to_work_in_place) {
  const auto values = room<blob<1>>(4);
  EXPECT_THAT([&] { call([&](auto p) { wf::select(p, values, values, first_byte_below{1}); }); },
              throws_saying("overlaps"));
}

using gpu_select = gpu_test;

TEST_F(gpu_select, is_captured_with_its_count_on_the_device) {
  stream_context own;
  const auto in = on_gpu(std::vector<blob<4, 4>>(100000));
  const auto out = gpu_room<blob<4, 4>>(100000);
  const auto counts = gpu_room<int64_t>(3);
  const first_byte_below keep{1};
  const graph captured{
      own.stream, [&] {
        wf::select(own.gpu.library(), in, out, wf::span(counts.data(), 1), keep);
        wf::select(own.gpu.custom(), in, out, wf::span(counts.data() + 1, 1), keep);
        wf::select(own.gpu, in, out, wf::span(counts.data() + 2, 1), keep, wf::unordered);
      }};
  captured.replay();
  captured.replay();
  EXPECT_THAT(counts.get(), ::testing::Each(100000));
}

}  // namespace
}  // namespace test
