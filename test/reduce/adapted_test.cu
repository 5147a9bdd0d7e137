// wf::product, wf::fold, wf::if_empty, and argmin and argmax into integers.
#include <cuda/std/functional>

#include "support/rows.hpp"

namespace test {
namespace {

using ::testing::ElementsAre;

// Odd factors never wrap to 0, so a lost one shows.
void draw_product_and_fold(policy_test& t) {
  auto values = t.random.values<std::uint32_t>(t.random.size(most_drawn));
  uint64_t product = 1;
  uint64_t bits = 0;
  for (std::uint32_t& value : values) product *= value |= 1U, bits ^= value;
  const auto in = t.put(values, t.random.shift());
  t.call([&](auto p) { EXPECT_EQ(wf::reduce(p, in, wf::product{}), product); });
  t.call([&](auto p) { EXPECT_EQ(wf::reduce(p, in, wf::fold(0, cuda::std::bit_xor<>{})), bits); });
}

// Some segments hold nothing but the identity, and are not empty.
void draw_maxima_or_else(policy_test& t) {
  auto values = t.random.small_values<float>(t.random.size(most_drawn));
  for (float& value : values) value = value < 3 ? -std::numeric_limits<float>::infinity() : value;
  const auto offsets = t.random.offsets(static_cast<int64_t>(values.size()), most_drawn);
  std::vector<float> expected;
  for (std::size_t s = 0; s + 1 < offsets.size(); ++s) {
    const auto first = values.begin() + offsets[s];
    const auto last = values.begin() + offsets[s + 1];
    expected.push_back(first == last ? 0.5F : *std::max_element(first, last));
  }
  const auto in = t.put(values, t.random.shift());
  const auto bounds = t.put(offsets);
  const auto out = t.room<float>(bounds.size() - 1);
  t.call(
      [&](auto p) { wf::reduce_segments(p, in, bounds, out, wf::maximum{}, wf::if_empty(0.5)); });
  EXPECT_TRUE(same_bits(out.get(), expected));
}

using adapted_reducers = policy_test;
ON_EVERY_POLICY(adapted_reducers);

TEST_P(adapted_reducers, differential) { repeat({draw_product_and_fold, draw_maxima_or_else}); }

TEST_P(adapted_reducers, an_argmin_into_integers_is_the_index) {
  const auto in = put<float>({3, -1, -1, 8});
  const auto out = room<int>(1);
  call([&](auto p) { wf::reduce(p, in, out, wf::argmin{}); });
  EXPECT_THAT(out.get(), ElementsAre(1));
  call([&](auto p) { wf::reduce(p, wf::first(in, 0), out, wf::argmin{}); });
  EXPECT_THAT(out.get(), ElementsAre(-1));
}

int64_t common_bits(wf::gpu_policy gpu, wf::span<const int> in) {
  return wf::reduce(gpu, in, wf::fold(-1, [] __device__(int64_t a, int64_t b) { return a & b; }));
}

using fold_on_gpu = gpu_test;

TEST_F(fold_on_gpu, takes_a_device_lambda) {
  const auto in = on_gpu<int>({14, 7, 23});
  EXPECT_EQ(common_bits(gpu(), {in.data(), 3}), 6);
  EXPECT_EQ(common_bits(gpu().library(), {in.data(), 0}), -1);
}

}  // namespace
}  // namespace test
