// transform_reduce_segments.
#include <cuda/atomic>

#include "support/counts.hpp"
#include "support/own_reducers.cuh"
#include "support/scratch.hpp"

namespace test {
namespace {

// It counts its calls for each position.
struct value_in_segment {
  int* calls;

  __host__ __device__ static int of(int64_t segment, int64_t position) {
    return static_cast<int>((7 * segment + position) % 15) - 7;
  }
  __host__ __device__ int operator()(int64_t segment, int64_t position) const {
    if (calls != nullptr)
      cuda::atomic_ref<int, cuda::thread_scope_device>{calls[position]}.fetch_add(
          1, cuda::memory_order_relaxed);
    return of(segment, position);
  }
};

template <class Reducer>
void draw_reduced_loop(policy_test& t) {
  const Reducer reducer{};
  const int64_t size = t.random.size(most_drawn);
  const auto offsets = t.random.offsets(size, most_for_workspace());
  const auto segments = static_cast<int64_t>(offsets.size()) - 1;
  const bool is_ordered = segments != 0 && t.random.one_in(2);
  // An entry that is equal to `segments` is skipped.
  const auto order =
      t.random.indices(t.random.size(std::min(2 * segments, most_for_workspace())), segments + 1);
  const auto results = is_ordered ? static_cast<int64_t>(order.size()) : segments;
  const drawn_count count{t, results};
  const bool is_counted = t.random.one_in(3);

  std::vector<result_of<Reducer>> expected(results);
  std::vector<int> expected_calls(size);
  const auto out = t.put(expected);
  const auto calls = t.put(expected_calls);
  for (int64_t k = 0; k < (is_counted ? count.value() : results); ++k) {
    const int64_t s = is_ordered ? order[k] : k;
    expected[k] =
        serial_fold(reducer, s == segments ? 0 : offsets[s + 1] - offsets[s], [&](int64_t i) {
          ++expected_calls[offsets[s] + i];
          return value_in_segment::of(s, offsets[s] + i);
        });
  }
  const auto listed = t.put(order);
  t.with_either_width(offsets, [&](const auto& bounds) {
    const value_in_segment f{calls.data()};
    const bool has_run = call_unless_refused<Reducer>(t, [&](auto p) {
      const auto reduce = [&](const auto& to) {
        is_ordered
            ? wf::transform_reduce_segments(p, bounds, f, to, reducer, wf::order(listed), wf::skip)
            : wf::transform_reduce_segments(p, bounds, f, to, reducer);
      };
      is_counted ? reduce(count.first(out)) : reduce(out);
    });
    if (!has_run) return;
    EXPECT_TRUE(same_bits(out.get(), expected));
    EXPECT_TRUE(same_bits(calls.get(), expected_calls));
  });
}

using reduced_loops = policy_test;
ON_EVERY_POLICY(reduced_loops);

TEST_P(reduced_loops, differential) { repeat({draw_reduced_loop<weighted_by_index>}); }
TEST_P(reduced_loops, differential_in_order) { repeat({draw_reduced_loop<ordered_product>}); }

TEST_P(reduced_loops, large_segments_past_32_bits_are_shared) {
  constexpr int64_t far = int64_t{1} << 39;
  const std::vector<int64_t> offsets{far, far + 3, far + 3, far + 5000003, far + 5000010};
  const auto bounds = put(offsets);
  const auto out = room<int64_t>(4);
  const weighted_by_index reducer{};
  call([&](auto p) { wf::transform_reduce_segments(p, bounds, value_in_segment{}, out, reducer); });
  for (int s = 0; s < 4; ++s) {
    EXPECT_EQ(out.get()[s], serial_fold(reducer, offsets[s + 1] - offsets[s], [&](int64_t i) {
                return value_in_segment::of(s, offsets[s] + i);
              }));
  }
}

TEST_P(reduced_loops, checks_offsets_and_order) {
  const auto falling = put<int>({0, 5, 3});
  const auto rising = put<int>({0, 3, 5});
  const auto order = put<int64_t>({1, 2});
  const auto out = room<int64_t>(2);
  const auto reduce = [&](const auto& offsets, const auto& to, auto... options) {
    call([&](auto p) {
      wf::transform_reduce_segments(p, offsets, value_in_segment{}, to, weighted_by_index{},
                                    options...);
    });
  };
  expect_index_error([&] { reduce(falling, out); }, 2, 3);
  expect_index_error([&] { reduce(rising, out, wf::order(order)); }, 1, 2);
  expect_index_error([&] { reduce(put<int64_t>({0, 1, int64_t{1} << 50}), out); }, 2,
                     int64_t{1} << 50);
  EXPECT_THAT([&] { reduce(rising, head(out, 1)); }, throws_saying("out has 1", "2"));
}

}  // namespace
}  // namespace test
