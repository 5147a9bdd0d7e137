#include "support/own_reducers.cuh"

namespace test {
namespace {

template <class Reducer>
void draw_scan(policy_test& t, const Reducer& reducer) {
  const auto values = t.random.small_values<int>(t.random.size(most_drawn));
  const auto size = static_cast<int64_t>(values.size());
  const bool is_segmented = t.random.one_in(2);
  const auto offsets =
      is_segmented ? t.random.offsets(size, most_drawn) : std::vector<int64_t>{0, size};
  const auto in = t.put(values, t.random.shift());
  const auto starts = t.put(offsets);
  const auto out = t.room<result_of<Reducer>>(size, t.random.shift());
  const bool is_exclusive = t.random.one_in(2);
  auto expected = out.get();
  for (std::size_t s = 0; s + 1 < offsets.size(); ++s) {
    auto state = reducer.identity();
    for (int64_t i = offsets[s]; i < offsets[s + 1]; ++i) {
      const auto before = std::exchange(state, reducer.take(state, values[i], i - offsets[s]));
      expected[i] = reducer.finish(is_exclusive ? before : state);
    }
  }
  const bool ran = call_unless_refused<Reducer>(t, [&](auto p) {
    const auto run = [&](auto... option) {
      is_segmented ? wf::scan_segments(p, in, starts, out, reducer, option...)
                   : wf::scan(p, in, out, reducer, option...);
    };
    is_exclusive ? run(wf::exclusive) : run();
  });
  if (ran) EXPECT_TRUE(same_bits(out.get(), expected));
}

using own_scans = policy_test;
ON_EVERY_POLICY(own_scans);

TEST_P(own_scans, differential_in_order) {
  repeat({[](policy_test& t) { draw_scan(t, ordered_product{}); }});
}

TEST_P(own_scans, differential_with_indices) {
  repeat({[](policy_test& t) { draw_scan(t, weighted_by_index{3}); }});
}

TEST_P(own_scans, argmax_keeps_the_lowest_index_of_its_segment) {
  const auto in = put<float>({1, 5, 5, 2, 7, NAN, 9});
  const auto offsets = put<int>({0, 3, 7});
  const auto out = room<wf::indexed_value<float>>(7);
  call([&](auto p) { wf::scan_segments(p, in, offsets, out, wf::argmax{}); });
  std::vector<int64_t> indices;
  for (const auto& best : out.get()) indices.push_back(best.index);
  EXPECT_THAT(indices, ::testing::ElementsAre(0, 1, 1, 0, 1, 2, 2));
}

}  // namespace
}  // namespace test
