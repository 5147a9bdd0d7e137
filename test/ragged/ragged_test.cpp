// What the archive holds of ragged/, from plain C++.
#include <numeric>

#include "support/softmax.hpp"

namespace test {
namespace {

using ::testing::ElementsAre;

template <class T>
void draw_expand(policy_test& t) {
  const shape_draw shape{t.random};
  const layout to = shape.of(shape.count());
  auto offsets = t.random.offsets(to.rows, most_drawn / shape.columns);
  const layout from = shape.of(static_cast<int64_t>(offsets.size()) - 1);
  if (sizeof(T) != alignof(T) && (from.column_stride != 1 || to.column_stride != 1)) return;
  const auto values = t.random.values<T>(from.size());
  auto expected = t.random.values<T>(to.size());
  const auto in = t.put(values, t.random.shift());
  const auto out = t.put(expected, t.random.shift());
  const drawn_count count{t, from.rows};
  const int64_t counted = t.random.between(0, 5);
  t.with_either_width(offsets, [&](const auto& starts) {
    t.call([&](auto p) {
      shape.view(from, in, to, out, [&](const auto& a, const auto& b) {
        if (counted == 0) return wf::expand(p, count.first(a), starts, b);
        counted == 1 ? wf::expand(p, a, count.first(starts), b) : wf::expand(p, a, starts, b);
      });
    });
  });
  for (int64_t s = 0; s < (counted < 2 ? count.value() : from.rows); ++s) {
    for (int64_t i = offsets[s]; i < offsets[s + 1]; ++i) {
      for (int64_t c = 0; c < to.columns; ++c) expected[to.at(i, c)] = values[from.at(s, c)];
    }
  }
  EXPECT_TRUE(same_bits(out.get(), expected));
}

template <class T, class Offset>
void draw_take(policy_test& t) {
  const auto values = t.random.values<T>(t.random.size(most_drawn));
  const auto size = static_cast<int64_t>(values.size());
  const auto offsets = t.random.offsets(size, most_drawn);
  const auto segments = static_cast<int64_t>(offsets.size()) - 1;
  if (segments == 0) return;
  int64_t longest = 1;
  for (int64_t s = 0; s < segments; ++s) longest = std::max(longest, offsets[s + 1] - offsets[s]);
  const int64_t entries = t.random.size(std::min(most_drawn / 4, 200 * most_drawn / longest));
  const index_draw indices{t.random, entries, segments};
  const drawn_count count{t, entries};
  const bool is_counted = t.random.one_in(3) && !indices.fails();

  const auto made = t.room<Offset>(entries + 1, t.random.shift());
  auto ends = made.get();
  std::vector<T> expected;
  ends[0] = 0;
  for (int64_t k = 0; k < (is_counted ? count.value() : entries); ++k) {
    if (const int64_t s = indices.row(k); s >= 0)
      expected.insert(expected.end(), values.begin() + offsets[s], values.begin() + offsets[s + 1]);
    ends[k + 1] = static_cast<Offset>(expected.size());
  }
  const auto total = static_cast<int64_t>(expected.size());
  const auto out =
      t.room<T>(t.random.pick({total, total, total + 70, t.random.size(total)}), t.random.shift());
  auto whole = out.get();
  std::copy_n(expected.begin(), std::min(total, out.size()), whole.begin());

  const auto in = t.put(values, t.random.shift());
  const auto starts = t.put(as<Offset>(offsets), t.random.shift());
  bool has_result = false;
  t.with_either_width(indices.values, [&](const auto& named) {
    has_result = indices.run(wf::skip, [&](auto... option) {
      t.call([&](auto p) {
        is_counted ? wf::gather_segments(p, in, starts, count.first(named), out, made, option...,
                                         wf::truncate)
                   : wf::gather_segments(p, in, starts, named, out, made, option..., wf::truncate);
      });
    });
  });
  EXPECT_TRUE(!has_result || same_bits(made.get(), ends));
  EXPECT_TRUE(!has_result || same_bits(out.get(), whole));
}

using ragged = policy_test;
ON_EVERY_POLICY(ragged);

TEST_P(ragged, differential_expand) {
  repeat({draw_expand<float>, draw_expand<int32_t>, draw_expand<std::uint8_t>,
          draw_expand<std::int16_t>, draw_expand<double>, draw_expand<blob<12, 4>>,
          draw_expand<blob<16, 16>>, draw_expand<blob<3>>});
}

TEST_P(ragged, differential_take) {
  repeat({draw_take<std::uint8_t, int32_t>, draw_take<std::uint8_t, int64_t>,
          draw_take<int32_t, int32_t>, draw_take<blob<3>, int64_t>,
          draw_take<blob<24, 8>, int32_t>});
}

TEST_P(ragged, differential_softmax) { repeat({draw_softmax<float>}); }
TEST_P(ragged, differential_equal_softmax) { repeat({draw_equal_softmax<float>}); }

TEST_P(ragged, differential_bad_offsets) {
  repeat({[](policy_test& t) {
    const int64_t size = t.random.size(most_drawn);
    auto offsets = t.random.offsets(size, most_drawn / 4);
    const auto segments = static_cast<int64_t>(offsets.size()) - 1;
    if (segments == 0) return;
    const int64_t bad = t.random.between(0, segments);
    offsets[bad] =
        t.random.pick<int64_t>({-1, size + 1, INT32_MAX, bad == 0 ? -9 : offsets[bad - 1] - 1});
    // What follows may zigzag, so that the chunks that are valid cover the input many times.
    for (int64_t k = bad + 1; k <= segments && size % 2 == 0; ++k)
      offsets[k] = k % 700 * (size / 700);
    const auto values = t.put(std::vector<float>(size));
    const auto each = t.put(std::vector<float>(segments));
    const auto out = t.room<float>(size);
    const auto made = t.room<int64_t>(segments + 1);
    t.with_either_width(offsets, [&](const auto& starts) {
      const auto expect_error = [&](auto call) {
        expect_index_error([&] { t.call(call); }, bad, offsets[bad]);
      };
      expect_error([&](auto p) { wf::expand(p, each, starts, out); });
      expect_error([&](auto p) { wf::softmax_segments(p, values, starts, out); });
      expect_error([&](auto p) {
        wf::gather_segments(p, values, starts, wf::iota<int>(segments), out, made);
      });
    });
  }});
}

TEST_P(ragged, a_take_reads_only_the_named_offsets) {
  const auto text = put<char>({'a', 'b', 'c', 'd', 'e'});
  const auto offsets = put<int>({-7, 1, 3, 99, 3, 5});
  const auto out = put<char>({'.', '.', '.', '.', '.', '.', '.'});
  const auto made = room<int>(4);
  const auto indices = put<int>({4, 1, 4});
  call([&](auto p) { wf::gather_segments(p, text, offsets, indices, out, made); });
  EXPECT_THAT(out.get(), ElementsAre('d', 'e', 'b', 'c', 'd', 'e', '.'));
  EXPECT_THAT(made.get(), ElementsAre(0, 2, 4, 6));
  indices.set({4, 3, 1});
  expect_index_error(
      [&] { call([&](auto p) { wf::gather_segments(p, text, offsets, indices, out, made); }); }, 3,
      99);
}

TEST_P(ragged, a_take_from_no_segments_has_only_bad_indices) {
  const auto indices = put<int>({0, 0});
  const auto made = room<int>(3);
  const auto take = [&](auto... option) {
    call([&](auto p) {
      wf::gather_segments(p, wf::span<const int>{}, wf::span<const int>{}, indices, wf::span<int>{},
                          made, option...);
    });
  };
  take(wf::skip);
  EXPECT_THAT(made.get(), ElementsAre(0, 0, 0));
  expect_index_error([&] { take(); }, 0, 0);
}

TEST_P(ragged, made_offsets_that_overflow_are_reported_at_the_first) {
  const auto bytes = put(std::vector<char>(1000000, 'x'));
  const auto offsets = put<int>({0, 1000000});
  const auto out = room<char>(2500000);
  const auto take = [&](const auto& made) {
    call([&](auto p) {
      wf::gather_segments(p, bytes, offsets, wf::repeat(0, 2200), out, made, wf::truncate);
    });
  };
  EXPECT_THAT([&] { take(room<int32_t>(2201)); },
              throws_saying<wf::index_error>("indices[2147] takes 1000000", "out_offsets"));
  const auto wide = room<int64_t>(2201);
  take(wide);
  EXPECT_EQ(wide.get().back(), 2200000000);
  EXPECT_EQ(out.get(), std::vector<char>(2500000, 'x'));
}

TEST_P(ragged, takes_equal_segments_and_simple_views) {
  const auto out = put<int>({9, 9, 9, 9, 9, 9, 9});
  call([&](auto p) { wf::expand(p, wf::iota<int>(3), wf::equal_segments(3, 2), out); });
  EXPECT_THAT(out.get(), ElementsAre(0, 0, 1, 1, 2, 2, 9));
  const auto made = room<int>(3);
  const auto indices = put<int>({2, 0});
  call([&](auto p) {
    wf::gather_segments(p, wf::iota<int>(9), wf::equal_segments(3, 3), indices, out, made);
  });
  EXPECT_THAT(out.get(), ElementsAre(6, 7, 8, 0, 1, 2, 9));
  const auto shares = room<float>(4);
  call([&](auto p) {
    wf::softmax_segments(p, wf::repeat(3.0F, 4), wf::equal_segments(2, 2), shares);
  });
  EXPECT_THAT(shares.get(), ::testing::Each(0.5F));
}

TEST_P(ragged, refuses_other_sizes_and_overlaps) {
  const auto values = room<float>(9);
  const auto offsets = put<int>({0, 2, 4});
  const wf::span<float> four{values.data(), 4};
  const wf::span<float> shifted{values.data() + 1, 4};
  EXPECT_THAT([&] { call([&](auto p) { wf::expand(p, four, offsets, room<float>(4)); }); },
              throws_saying("in has 4", "calls for 2"));
  EXPECT_THAT([&] { call([&](auto p) { wf::softmax_segments(p, four, offsets, shifted); }); },
              throws_saying("overlaps"));
  EXPECT_THAT(
      [&] {
        call([&](auto p) {
          wf::gather_segments(p, four, offsets, offsets, room<float>(9), room<int>(3));
        });
      },
      throws_saying("out_offsets has 3", "calls for 4"));
}

TEST_P(ragged, large_with_giant_segments_among_millions_of_empty_ones) {
  if (GetParam() == runs_on::no_scratch) return;
  constexpr int size = 9000000;
  std::vector<int64_t> offsets(2000000, 5);
  offsets.resize(4000000, size / 2);
  for (int at = size / 2; at < size; at += at % 1009 == 0 ? 70001 : 1 + at % 7)
    offsets.push_back(at);
  const auto segments = static_cast<int64_t>(offsets.size()) - 1;
  const auto starts = put(as<int>(offsets));
  std::vector<int> expected(size, -1);
  const auto numbers = put(expected);
  call([&](auto p) { wf::expand(p, wf::iota<int>(segments), starts, numbers); });
  for (int s = 0; s < segments; ++s)
    std::fill(expected.begin() + offsets[s], expected.begin() + offsets[s + 1], s);
  EXPECT_TRUE(same_bits(numbers.get(), expected));

  const auto copy = room<int>(offsets.back() - 5);
  const auto made = room<int>(segments + 1);
  call([&](auto p) {
    wf::gather_segments(p, numbers, starts, wf::iota<int>(segments), copy, made);
  });
  EXPECT_TRUE(same_bits(copy.get(), {expected.begin() + 5, expected.begin() + offsets.back()}));

  const auto values = as<float>(random.small_values<int>(size));
  const auto in = put(values);
  const auto shares = put(values);
  call([&](auto p) { wf::softmax_segments(p, in, starts, shares); });
  const auto first = shares.get();
  EXPECT_TRUE(
      is_softmax(values, layout::elements(size), offsets, first, layout::elements(size), values));
  call([&](auto p) { wf::softmax_segments(p, in, starts, shares); });
  EXPECT_TRUE(same_bits(shares.get(), first));
}

TEST_P(ragged, softmax_of_short_rows_reaches_a_single_longer_segment) {
  constexpr int width = 72;
  constexpr int for_a_team = wf::detail::fitted::softmax::longest_for_a_team;
  for (const int longest : {for_a_team, for_a_team + 1}) {
    std::vector<int> offsets{0};
    std::vector<float> expected;
    for (int segment = 0; segment < 300; ++segment) {
      const int length = segment == 100 ? longest : 4;
      offsets.push_back(offsets.back() + length);
      expected.resize(int64_t{offsets.back()} * width, 1 / static_cast<float>(length));
    }
    const auto starts = put(offsets);
    const auto in = put(std::vector<float>(expected.size(), 3));
    const auto out = room<float>(in.size());
    call([&](auto p) {
      wf::softmax_segments(p, wf::matrix(in, offsets.back(), width), starts,
                           wf::matrix(out, offsets.back(), width));
    });
    EXPECT_THAT(out.get(), ::testing::Pointwise(::testing::FloatNear(1e-6F), expected));
  }
}

using gpu_chunks = gpu_test;

// The pieces are so small and so many that a block takes several at once, across the chunks' ends.
TEST_F(gpu_chunks, large_ones_share_a_block_where_they_meet) {
  std::vector<int> offsets{0};
  std::vector<int> expected;
  for (int segment = 0; segment < 80000; ++segment) {
    offsets.push_back(offsets.back() + (segment % 2000 == 0 ? 100003 + segment / 7 : 0));
    expected.resize(offsets.back(), segment);
  }
  const auto out = gpu_room<int>(offsets.back());
  wf::expand(gpu().custom({256, 1}), wf::iota<int>(80000), on_gpu(offsets), out);
  EXPECT_TRUE(same_bits(out.get(), expected));
}

}  // namespace
}  // namespace test
