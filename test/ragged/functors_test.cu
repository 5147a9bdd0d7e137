// What is compiled in the caller's file: the loop, views, other types and log_sum_exp.
#include <cuda/atomic>
#include <queue>

#include "support/softmax.hpp"

namespace test {
namespace {

using ::testing::ElementsAre;
using counter = cuda::atomic_ref<int64_t, cuda::thread_scope_device>;

struct note_visit {
  int64_t* visits;

  __host__ __device__ void operator()(int64_t segment, int64_t position) const {
    counter{visits[position]}.fetch_add(segment + (1 << 20), cuda::memory_order_relaxed);
  }
};

void draw_loop(policy_test& t) {
  const int64_t size = t.random.size(most_drawn);
  const auto offsets = t.random.offsets(size, most_drawn / 4);
  const auto segments = static_cast<int64_t>(offsets.size()) - 1;
  const bool is_ordered = t.random.one_in(2) && segments != 0;
  int64_t longest = 1;
  for (int64_t s = 0; s < segments; ++s) longest = std::max(longest, offsets[s + 1] - offsets[s]);
  const int64_t entries =
      is_ordered ? t.random.size(std::min(most_drawn / 4, 50 * most_drawn / longest)) : segments;
  const index_draw order{t.random, is_ordered ? entries : 0, std::max<int64_t>(segments, 1)};
  const drawn_count count{t, entries};
  const bool is_counted = t.random.one_in(2) && !order.fails();
  std::vector<int64_t> expected(size);
  const auto visits = t.put(expected);
  const auto named = t.put(order.values, t.random.shift());
  const note_visit f{visits.data()};
  bool has_result = true;
  t.with_either_width(offsets, [&](const auto& starts) {
    has_result = order.run(wf::skip, [&](auto... option) {
      t.call([&](auto p) {
        if (!is_ordered)
          return is_counted ? wf::for_each_in_segments(p, count.first(starts), f)
                            : wf::for_each_in_segments(p, starts, f);
        is_counted
            ? wf::for_each_in_segments(p, starts, f, wf::order(count.first(named)), option...)
            : wf::for_each_in_segments(p, starts, f, option..., wf::order(named));
      });
    });
  });
  for (int64_t k = 0; k < (is_counted ? count.value() : entries); ++k) {
    const int64_t s = is_ordered ? order.row(k) : k;
    for (int64_t i = s < 0 ? 0 : offsets[s]; s >= 0 && i < offsets[s + 1]; ++i)
      expected[i] += s + (1 << 20);
  }
  EXPECT_TRUE(!has_result || same_bits(visits.get(), expected));
}

struct halved {
  __host__ __device__ float operator()(float x) const { return x / 2; }
};

void draw_views(policy_test& t) {
  const int64_t size = t.random.size(most_drawn / 2);
  const auto offsets = t.random.offsets(size, most_drawn / 4);
  const auto segments = static_cast<int64_t>(offsets.size()) - 1;
  const auto starts = t.put(offsets);
  auto values = scores<float>(t.random, std::max(size, segments));
  const auto in = t.put(values, t.random.shift());
  for (float& value : values) value /= 2;
  std::vector<float> expected(size, 3);
  const auto out = t.put(expected, t.random.shift());
  t.call(
      [&](auto p) { wf::softmax_segments(p, wf::mapped(head(in, size), halved{}), starts, out); });
  EXPECT_TRUE(is_softmax(values, layout::elements(size), offsets, out.get(), layout::elements(size),
                         expected));

  const auto numbers = t.put(std::vector<int64_t>(size, -1), t.random.shift());
  auto owners = numbers.get();
  t.call([&](auto p) { wf::expand(p, wf::iota(segments), starts, numbers); });
  for (int64_t s = 0; s < segments; ++s)
    std::fill(owners.begin() + offsets[s], owners.begin() + offsets[s + 1], s);
  EXPECT_TRUE(same_bits(numbers.get(), owners));
}

using ragged_functors = policy_test;
ON_EVERY_POLICY(ragged_functors);

TEST_P(ragged_functors, differential_loop) { repeat({draw_loop}); }
TEST_P(ragged_functors, differential_views) { repeat({draw_views}); }
TEST_P(ragged_functors, differential_softmax) {
  repeat({draw_softmax<double>, draw_softmax<__half>});
}

TEST_P(ragged_functors, a_loop_reports_bad_offsets_and_visits_only_good_segments) {
  const auto visits = put(std::vector<int64_t>(4));
  const auto offsets = put<int64_t>({0, 2, int64_t{1} << 50, 4});
  expect_index_error(
      [&] {
        call([&](auto p) { wf::for_each_in_segments(p, offsets, note_visit{visits.data()}); });
      },
      2, int64_t{1} << 50);
  EXPECT_THAT(visits.get(), ElementsAre(::testing::_, ::testing::_, 0, 0));
}

TEST_P(ragged_functors, log_sum_exp_neither_overflows_nor_loses_special_values) {
  constexpr float inf = std::numeric_limits<float>::infinity();
  const float nan = std::nanf("");
  const auto in =
      put<float>({1000, 1000, -inf, -inf, -inf, 2, inf, inf, 1, inf, nan, nan, 1, -1000, -1001});
  const auto offsets = put<int>({0, 0, 2, 4, 6, 9, 11, 13, 15});
  const auto out = room<float>(8);
  call([&](auto p) { wf::reduce_segments(p, in, offsets, out, wf::log_sum_exp{}); });
  using ::testing::FloatEq;
  using ::testing::IsNan;
  EXPECT_THAT(out.get(), ElementsAre(-inf, FloatEq(1000.693147F), -inf, 2, inf, IsNan(), IsNan(),
                                     FloatEq(-999.686738F)));
  const auto many = put(std::vector<float>(100000, 500));
  float whole = 0;
  call([&](auto p) { whole = wf::reduce(p, many, wf::log_sum_exp{}); });
  EXPECT_FLOAT_EQ(whole, 511.512925F);
}

struct reach {
  const int* ends;
  int* levels;
  const int* level;
  wf::append_view<int> next;

  __device__ void operator()(int64_t /*vertex*/, int64_t edge) const {
    if (atomicCAS(levels + ends[edge], -1, *level) == -1) next.append(ends[edge]);
  }
};

struct start_from_one {
  wf::append_view<int> frontier;

  __device__ void operator()(int64_t /*only*/) const { frontier.append(1); }
};

using gpu_ragged = gpu_test;

TEST_F(gpu_ragged, two_captured_levels_of_a_search_are_replayed_to_the_end) {
  constexpr int vertices = 20000;
  dice random{3};
  std::vector<int> offsets{0};
  std::vector<int> ends;
  for (int v = 0; v < vertices; ++v) {
    for (int64_t k = v % 500 == 1 ? 9000 : random.between(0, 3); k > 0; --k)
      ends.push_back(static_cast<int>(random.between(0, vertices - 1)));
    offsets.push_back(static_cast<int>(ends.size()));
  }
  std::vector<int> expected(vertices, -1);
  expected[1] = 0;
  const auto levels = on_gpu(expected);
  for (std::queue<int> open{{1}}; !open.empty(); open.pop()) {
    for (int e = offsets[open.front()]; e < offsets[open.front() + 1]; ++e) {
      if (expected[ends[e]] < 0) expected[ends[e]] = expected[open.front()] + 1, open.push(ends[e]);
    }
  }

  stream_context on;
  const auto starts = on_gpu(offsets);
  const auto targets = on_gpu(ends);
  const auto level = on_gpu<int>({0});
  const auto one = on_gpu<int>({1});
  const auto zero = on_gpu<int>({0});
  wf::append_buffer<int> frontiers[] = {{on.gpu, vertices}, {on.gpu, vertices}};
  wf::for_each_index(on.gpu, wf::domain{1}, start_from_one{frontiers[0].view()});
  const graph two_levels{
      on.stream, [&] {
        for (int k = 0; k < 2; ++k) {
          frontiers[1 - k].clear();
          wf::scatter_reduce(on.gpu, one, zero, level, wf::sum{});
          wf::for_each_in_segments(
              on.gpu, starts,
              reach{targets.data(), levels.data(), level.data(), frontiers[1 - k].view()},
              wf::order(wf::first(frontiers[k].column<0>(), frontiers[k].count())));
        }
      }};
  for (int replay = 0; replay < 10; ++replay) two_levels.replay();
  on.gpu.synchronize();
  EXPECT_EQ(levels.get(), expected);
}

}  // namespace
}  // namespace test
