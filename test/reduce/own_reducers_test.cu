#include "support/own_reducers.cuh"

namespace test {
namespace {

template <class Reducer>
void check_whole(policy_test& t, const Reducer& reducer) {
  const auto values = t.random.values<int>(t.random.size(most_drawn));
  const auto in = t.put(values, t.random.shift());
  const auto out = t.room<result_of<Reducer>>(1);
  if (!call_unless_refused<Reducer>(t, [&](auto p) { wf::reduce(p, in, out, reducer); })) return;
  EXPECT_TRUE(same_bits(out.get(),
                        {serial_fold(reducer, in.size(), [&](int64_t i) { return values[i]; })}));
}

template <class Reducer>
void check_segments(policy_test& t, const Reducer& reducer) {
  const shape_draw shape{t.random};
  const layout from = shape.of(shape.count());
  const auto offsets = t.random.offsets(from.rows, most_drawn / shape.columns);
  const layout to = shape.of(static_cast<int64_t>(offsets.size()) - 1);
  const auto values = t.random.values<int>(from.size());
  const auto in = t.put(values, t.random.shift());
  const auto bounds = t.put(offsets);
  const auto out = t.room<result_of<Reducer>>(to.size());
  auto expected = out.get();
  const auto run = [&](auto p) {
    shape.view(from, in, to, out, [&](const auto& a, const auto& b) {
      wf::reduce_segments(p, a, bounds, b, reducer);
    });
  };
  if (!call_unless_refused<Reducer>(t, run)) return;
  for (int64_t s = 0; s < to.rows; ++s) {
    for (int64_t c = 0; c < to.columns; ++c) {
      expected[to.at(s, c)] = serial_fold(reducer, offsets[s + 1] - offsets[s], [&](int64_t i) {
        return values[from.at(offsets[s] + i, c)];
      });
    }
  }
  EXPECT_TRUE(same_bits(out.get(), expected));
}

template <class Reducer>
void check_rows(policy_test& t, const Reducer& reducer) {
  const int64_t columns = t.random.size(most_drawn);
  const layout m = layout::draw(t.random, t.random.size(most_drawn / (columns + 1)), columns);
  const auto values = t.random.values<int>(m.size());
  const auto in = t.put(values, t.random.shift());
  const auto out = t.room<result_of<Reducer>>(m.rows);
  if (!call_unless_refused<Reducer>(
          t, [&](auto p) { wf::reduce_each_row(p, m.view(in), out, reducer); }))
    return;
  std::vector<result_of<Reducer>> expected(m.rows);
  for (int64_t r = 0; r < m.rows; ++r)
    expected[r] = serial_fold(reducer, columns, [&](int64_t c) { return values[m.at(r, c)]; });
  EXPECT_TRUE(same_bits(out.get(), expected));
}

template <class Reducer>
void check_any_shape(policy_test& t, const Reducer& reducer) {
  t.random.pick<void (*)(policy_test&, const Reducer&)>(
      {check_whole<Reducer>, check_segments<Reducer>, check_segments<Reducer>,
       check_rows<Reducer>})(t, reducer);
}

using own_reducers = policy_test;
ON_EVERY_POLICY(own_reducers);

TEST_P(own_reducers, differential_in_order) {
  repeat({[](policy_test& t) { check_any_shape(t, ordered_product{}); }});
}

TEST_P(own_reducers, differential_with_indices) {
  repeat({[](policy_test& t) { check_any_shape(t, weighted_by_index{5}); }});
}

TEST_P(own_reducers, large_order_holds_across_blocks_of_carries) {
  const auto values = random.values<int>(3000000);
  const auto in = put(values);
  const auto out = room<matrix_2x2>(1);
  if (!call_unless_refused<ordered_product>(
          *this, [&](auto p) { wf::reduce(p, in, out, ordered_product{}); }))
    return;
  EXPECT_TRUE(same_bits(out.get(), {serial_fold(ordered_product{}, in.size(),
                                                [&](int64_t i) { return values[i]; })}));
}

TEST_P(own_reducers, equal_segments_past_a_count_are_reported_at_the_first) {
  const auto in = put(random.values<int>(100000));
  const auto count = put<int>({150});
  const auto out = room<matrix_2x2>(1000);
  const auto run = [&](auto p) {
    wf::reduce_segments(p, wf::first(in, count), wf::equal_segments(1000, 100), out,
                        ordered_product{});
  };
  if (GetParam() == runs_on::library) {
    call_unless_refused<ordered_product>(*this, run);
  } else {
    expect_index_error([&] { call(run); }, 2, 200);
  }
}

struct fixed_pair {
  const int x;
  const int y;
};

struct cross_product {
  __host__ __device__ int operator()(const fixed_pair& a, const fixed_pair& b) const {
    return a.x * b.y;
  }
};

TEST_P(own_reducers, inputs_may_have_const_members) {
  const auto first = put(std::vector<fixed_pair>(1000, {2, 3}));
  const auto second = put(std::vector<fixed_pair>(1000, {5, 7}), 1);
  call([&](auto p) {
    EXPECT_EQ(wf::transform_reduce(p, wf::zip(first, second), cross_product{}, wf::sum{}), 14000);
  });
}

TEST_P(own_reducers, a_built_in_index_counts_from_the_segments_start) {
  const auto in = put<float>({9, 1, 5, 5, 2, 7});
  const auto offsets = put<int>({1, 4, 4, 6});
  const auto out = room<wf::indexed_value<float>>(3);
  call([&](auto p) { wf::reduce_segments(p, in, offsets, out, wf::argmax{}); });
  const auto found = out.get();
  EXPECT_THAT((std::vector{found[0].index, found[1].index, found[2].index}),
              ::testing::ElementsAre(1, -1, 1));
}

TEST_P(own_reducers, large_ties_go_to_the_lowest_index_of_a_segment) {
  std::vector<float> values(700000, 1);
  std::fill(values.begin() + 300007, values.end(), 2);
  const auto in = put(values);
  const auto offsets = put<int>({7, 700000});
  const auto out = room<wf::indexed_value<float>>(1);
  call([&](auto p) { wf::reduce_segments(p, in, offsets, out, wf::argmax{}); });
  EXPECT_EQ(out.get()[0].index, 300000);
}

using gpu_merge_path = gpu_test;

// Short segments end on the tiles' edges, and long ones start several warps before their best.
// The offsets cover a small part of the input, so half a warp searches for each edge.
TEST_F(gpu_merge_path, counts_each_index_from_its_segments_start) {
  dice random{3};
  const auto values = random.terms<float>(1 << 23);
  for (const int longest : {2, 3000}) {
    std::vector<int> offsets{0};
    std::vector<int64_t> expected;
    while (offsets.back() < 300000) {
      const auto length = static_cast<int>(random.between(1, longest));
      const auto first = values.begin() + offsets.back();
      expected.push_back(std::max_element(first, first + length) - first);
      offsets.push_back(offsets.back() + length);
    }
    const auto out = gpu_room<wf::indexed_value<float>>(static_cast<int64_t>(expected.size()));
    wf::reduce_segments(gpu().route("merge_path"), on_gpu(values), on_gpu(offsets), out,
                        wf::argmax{});
    std::vector<int64_t> found;
    for (const auto& best : out.get()) found.push_back(best.index);
    EXPECT_TRUE(same_bits(found, expected)) << longest;
  }
}

}  // namespace
}  // namespace test
