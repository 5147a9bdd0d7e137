// wf::first, wf::iota and wf::repeat from plain C++. A call with a count must do exactly what the
// same call does on spans of that size.
#include "support/counts.hpp"

#include <numeric>

namespace test {
namespace {

using ::testing::ElementsAre;

TEST(first, of_a_known_count_is_a_checked_span) {
  std::vector<int> values{1, 2, 3};
  wf::fill(wf::host, wf::first(values, 2), 9);
  EXPECT_THAT(values, ElementsAre(9, 9, 3));
  EXPECT_EQ(wf::first(values, 3).size(), 3);
  EXPECT_THAT([&] { wf::first(values, 4); }, throws_saying("the range has 3"));
  EXPECT_THAT([&] { wf::first(values, -1); }, throws_saying("is -1"));
}

// Whole numbers, so that sums are exact in any order.
struct counted_draw {
  policy_test& t;
  int64_t size = t.random.size(t.random.one_in(4) ? 60000 : 5000);
  int64_t width = size > 5000 ? 1 : t.random.pick({1, 3, 8});
  int64_t rows = 1 + t.random.size(3000);
  drawn_count count{t, size};
  int64_t kept = count.value();

  guarded<float> values = t.put(t.random.small_values<float>(size * width), t.random.shift());
  guarded<float> table = t.put(t.random.small_values<float>(rows * width), t.random.shift());
  guarded<int> indices = t.put(with_bad_tail(t.random.indices(size, rows)), t.random.shift());

  std::vector<int> with_bad_tail(std::vector<int64_t> drawn) const {
    std::fill(drawn.begin() + kept, drawn.end(), -7);
    return as<int>(drawn);
  }

  template <class Range>
  auto rows_of(const Range& range, int64_t height) const {
    return wf::matrix(range.data(), height, width);
  }

  template <class T = float, class Counted, class Known>
  void compare(int64_t out_size, Counted counted, Known known) const {
    const auto found = t.put(std::vector<T>(out_size, 5), t.random.shift());
    const auto expected = t.put(std::vector<T>(out_size, 5));
    t.call([&](auto p) { counted(p, found); });
    t.call([&](auto p) { known(p, expected); });
    EXPECT_TRUE(same_bits(found.get(), expected.get()))
        << kept << " of " << size << " by " << width;
  }
};

void draw_streams(policy_test& t) {
  const counted_draw d{t};
  const auto x = head(d.values, d.size);
  const auto few = head(d.values, d.kept);
  const auto y = t.put(t.random.small_values<float>(d.size), t.random.shift());
  d.compare(
      d.size, [&](auto p, auto& out) { wf::copy(p, d.count.first(x), out); },
      [&](auto p, auto& out) { wf::copy(p, few, head(out, d.kept)); });
  d.compare(
      d.size, [&](auto p, auto& out) { wf::nstream(p, y, 2, d.count.first(x), out); },
      [&](auto p, auto& out) { wf::nstream(p, head(y, d.kept), 2, few, head(out, d.kept)); });
  d.compare(
      1, [&](auto p, auto& out) { wf::reduce(p, d.count.first(x), out, wf::maximum{}); },
      [&](auto p, auto& out) { wf::reduce(p, few, out, wf::maximum{}); });
  d.compare(
      1, [&](auto p, auto& out) { wf::reduce(p, d.count.first(x), out, wf::exact_sum{}); },
      [&](auto p, auto& out) { wf::reduce(p, few, out, wf::exact_sum{}); });
  const drawn_count other{t, d.size};
  const int64_t least = std::min(d.kept, other.value());
  d.compare(
      1, [&](auto p, auto& out) { wf::dot(p, d.count.first(x), other.first(y), out); },
      [&](auto p, auto& out) { wf::dot(p, head(x, least), head(y, least), out); });
}

void draw_moves(policy_test& t) {
  const counted_draw d{t};
  const auto table = d.rows_of(d.table, d.rows);
  d.compare(
      d.size * d.width,
      [&](auto p, auto& out) {
        wf::gather(p, table, d.count.first(d.indices), d.rows_of(out, d.size));
      },
      [&](auto p, auto& out) {
        wf::gather(p, table, head(d.indices, d.kept), d.rows_of(out, d.kept));
      });
  std::vector<int> order(d.size);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), t.random.engine());
  const auto places = t.put(order);
  d.compare(
      d.size * d.width,
      [&](auto p, auto& out) {
        wf::scatter(p, d.count.first(d.rows_of(d.values, d.size)), places, d.rows_of(out, d.size));
      },
      [&](auto p, auto& out) {
        wf::scatter(p, d.rows_of(d.values, d.kept), head(places, d.kept), d.rows_of(out, d.size));
      });
  const auto lists = t.put(as<int>(t.random.indices(d.rows * d.width, d.rows)));
  d.compare(
      d.size * d.width,
      [&](auto p, auto& out) {
        wf::gather_lists(p, d.table, d.rows_of(lists, d.rows), d.rows_of(out, d.size), 0,
                         wf::order(d.count.first(d.indices)));
      },
      [&](auto p, auto& out) {
        wf::gather_lists(p, d.table, d.rows_of(lists, d.rows), d.rows_of(out, d.kept), 0,
                         wf::order(head(d.indices, d.kept)));
      });
}

void draw_counted_keys(policy_test& t) {
  const counted_draw d{t};
  d.compare(
      d.rows * d.width,
      [&](auto p, auto& out) {
        wf::scatter_reduce(p, d.rows_of(d.values, d.size), d.count.first(d.indices),
                           d.rows_of(out, d.rows), wf::sum{});
      },
      [&](auto p, auto& out) {
        wf::scatter_reduce(p, d.rows_of(d.values, d.kept), head(d.indices, d.kept),
                           d.rows_of(out, d.rows), wf::sum{});
      });
  const auto offsets = [&](const guarded<int>& out) {
    return wf::span{out.data() + d.size, d.rows + 1};
  };
  d.compare<int>(
      d.size + d.rows + 1,
      [&](auto p, auto& out) {
        wf::group(p, d.count.first(d.indices), head(out, d.size), offsets(out));
      },
      [&](auto p, auto& out) {
        wf::group(p, head(d.indices, d.kept), head(out, d.kept), offsets(out));
      });
}

void draw_segments(policy_test& t) {
  const counted_draw d{t};
  auto starts = t.random.offsets(d.kept, 20000);
  const int64_t segments = std::max<int64_t>(static_cast<int64_t>(starts.size()) - 1, 0);
  const drawn_count count{t, segments};
  const int64_t few = count.value();
  if (segments != 0) std::fill(starts.begin() + few + 1, starts.end(), -1);
  const auto offsets = t.put(as<int>(starts));
  const auto known = head(offsets, std::min(few + 1, offsets.size()));
  const auto in = d.rows_of(d.values, d.size);
  d.compare(
      segments * d.width,
      [&](auto p, auto& out) {
        wf::reduce_segments(p, d.count.first(in), count.first(offsets), d.rows_of(out, segments),
                            wf::sum{});
      },
      [&](auto p, auto& out) {
        wf::reduce_segments(p, in, known, d.rows_of(out, few), wf::sum{});
      });
  d.compare(
      segments,
      [&](auto p, auto& out) {
        wf::gather_reduce(p, d.table, d.count.first(d.indices), count.first(offsets), out,
                          wf::sum{}, wf::weights(head(d.values, d.size)));
      },
      [&](auto p, auto& out) {
        wf::gather_reduce(p, d.table, d.indices, known, head(out, few), wf::sum{},
                          wf::weights(head(d.values, d.size)));
      });
  d.compare(
      d.size, [&](auto p, auto& out) { wf::reduce_each_row(p, d.count.first(in), out, wf::sum{}); },
      [&](auto p, auto& out) {
        wf::reduce_each_row(p, d.rows_of(d.values, d.kept), head(out, d.kept), wf::sum{});
      });
  d.compare(
      d.width,
      [&](auto p, auto& out) { wf::reduce_each_column(p, d.count.first(in), out, wf::sum{}); },
      [&](auto p, auto& out) {
        wf::reduce_each_column(p, d.rows_of(d.values, d.kept), out, wf::sum{});
      });
  d.compare(
      d.size, [&](auto p, auto& out) { wf::dot_each_row(p, in, d.count.first(in), out); },
      [&](auto p, auto& out) {
        wf::dot_each_row(p, d.rows_of(d.values, d.kept), d.rows_of(d.values, d.kept),
                         head(out, d.kept));
      });
}

using counts = policy_test;
ON_EVERY_POLICY(counts);

TEST_P(counts, differential) {
  repeat({draw_streams, draw_moves, draw_counted_keys, draw_segments});
}

// The kernels for long calls, and blocks that take several tiles each.
TEST_P(counts, large_ones_reach_every_entry) {
  constexpr int size = 9000000;
  constexpr int kept = 7000003;
  const auto count = put<int>({kept});
  std::vector<int> numbers(size + 1);
  std::iota(numbers.begin(), numbers.end(), 0);
  const auto offsets = put(numbers);
  const auto positions = head(offsets, size);
  const auto out = put(std::vector<int>(size));
  const auto expect = [&](int factor) {
    std::vector<int> expected(size);
    for (int i = 0; i < kept; ++i) expected[i] = factor * i;
    EXPECT_TRUE(same_bits(out.get(), expected)) << factor;
  };
  call([&](auto p) {
    wf::reduce_segments(p, positions, wf::first(offsets, count), out, wf::sum{});
  });
  expect(1);
  call([&](auto p) {
    wf::scatter_reduce(p, positions, wf::first(positions, count), out, wf::sum{});
  });
  expect(2);
  call([&](auto p) { wf::scan_segments(p, positions, wf::first(offsets, count), out, wf::sum{}); });
  expect(1);
}

TEST_P(counts, an_offset_past_the_count_is_reported) {
  const auto in = put<float>({1, 2, 3, 4});
  const auto count = put<int>({3});
  const auto offsets = put<int>({0, 2, 4});
  const auto out = room<float>(2);
  expect_index_error(
      [&] {
        call(
            [&](auto p) { wf::reduce_segments(p, wf::first(in, count), offsets, out, wf::sum{}); });
      },
      2, 4);
  expect_index_error(
      [&] {
        call([&](auto p) {
          wf::reduce_segments(p, wf::first(in, count), wf::equal_segments(2, 2), out, wf::sum{});
        });
      },
      2, 4);
}

TEST_P(counts, bad_ones_are_refused) {
  const auto numbers = room<int>(6);
  const auto one = [&](int i) { return wf::span{numbers.data() + i, 1}; };
  EXPECT_THAT([&] { wf::first(numbers, numbers); }, throws_saying("count has 6"));
  EXPECT_THAT([&] { call([&](auto p) { wf::copy(p, wf::first(numbers, one(2)), numbers); }); },
              throws_saying("overlaps a count"));
  const auto nested = wf::first(
      wf::first(wf::first(wf::first(wf::first(numbers, one(0)), one(1)), one(2)), one(3)), one(4));
  EXPECT_THAT([&] { call([&](auto p) { wf::reduce(p, nested, wf::sum{}); }); },
              throws_saying("at most 4"));
  EXPECT_THAT([] { wf::iota<std::int8_t>(129); }, throws_saying("cannot hold"));
}

TEST_P(counts, iota_and_repeat_need_no_nvcc) {
  const auto keys = put<int>({2, 0, 2, 2});
  const auto out = put<float>({0, 0, 0});
  call([&](auto p) { wf::scatter_reduce(p, wf::repeat(1.0F, 4), keys, out, wf::sum{}); });
  EXPECT_THAT(out.get(), ElementsAre(1, 0, 3));
  call([&](auto p) { wf::triad(p, wf::iota<float>(3), 10, wf::repeat(2.0F, 3), out); });
  EXPECT_THAT(out.get(), ElementsAre(20, 21, 22));
  const auto sums = room<int>(3);
  call([&](auto p) {
    wf::gather_reduce(p, keys, wf::iota(4), wf::iota(4), sums, wf::sum{},
                      wf::weights(wf::repeat(3, 4)));
  });
  EXPECT_THAT(sums.get(), ElementsAre(6, 0, 6));
  const auto wide = room<blob<3>>(2);
  call([&](auto p) { wf::copy(p, wf::repeat(blob<3>{{1, 2, 3}}, 2), wide); });
  EXPECT_THAT(wide.get()[1].bytes, ElementsAre(1, 2, 3));
  const auto positions = room<int64_t>(3);
  call([&](auto p) { EXPECT_EQ(wf::select(p, wf::iota(4), positions, wf::where(keys)), 3); });
  EXPECT_THAT(positions.get(), ElementsAre(0, 2, 3));
  call([&](auto p) { wf::gather(p, keys, wf::index_plan{p, wf::iota(3), 4}, sums); });
  EXPECT_THAT(sums.get(), ElementsAre(2, 0, 2));
}

TEST_P(counts, limit_the_offsets_of_a_call_without_segments) {
  const auto values = put(std::vector<float>(10));
  const auto count = put<int>({3});
  const auto offsets = put<int>({5});
  const auto reduce = [&](auto p) {
    wf::reduce_segments(p, wf::first(values, count), offsets, wf::span<float>{}, wf::sum{});
  };
  expect_index_error([&] { call(reduce); }, 0, 5);
}

using gpu_counts = gpu_test;

// Each round keeps the values that are not 0, and takes one off them.
TEST_F(gpu_counts, a_loop_is_captured_once_and_follows_its_counts) {
  constexpr int size = 100000;
  stream_context own;
  std::vector<float> start(size);
  for (int i = 0; i < size; ++i) start[i] = static_cast<float>(i % 10);
  const auto values = on_gpu(start);
  const auto kept = gpu_room<float>(size);
  const auto counts = on_gpu<int>({size, 0});
  const wf::span live{counts.data(), 1};
  const wf::span next{counts.data() + 1, 1};
  const wf::span bits{reinterpret_cast<const int*>(values.data()), size};
  const graph round{own.stream, [&] {
                      wf::select(own.gpu, wf::first(values, live), kept, next, wf::where(bits));
                      wf::add(own.gpu, wf::first(kept, next), wf::repeat(-1.0F, size), values);
                      wf::copy(own.gpu, next, live);
                    }};
  for (int left = 9; left >= 0; --left) {
    round.replay();
    ASSERT_EQ(counts.get()[0], left * size / 10);
  }
}

}  // namespace
}  // namespace test
