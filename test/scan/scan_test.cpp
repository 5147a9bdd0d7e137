#include "support/counts.hpp"
#include "support/rows.hpp"
#include "support/tally.hpp"

namespace test {
namespace {

using ::testing::ElementsAre;

// Positions outside the segments must keep what they hold.
template <class Tag, class T, class Out>
::testing::AssertionResult is_scanned(const std::vector<T>& values,
                                      const std::vector<int64_t>& offsets, bool is_exclusive,
                                      bool has_total, std::vector<Out> found,
                                      const std::vector<Out>& before) {
  for (std::size_t s = 0; s + 1 < offsets.size(); ++s) {
    tally<Tag, Out> total;
    for (int64_t i = offsets[s]; i < offsets[s + 1] + (has_total ? 1 : 0); ++i) {
      if (!is_exclusive) total.take(values[i]);
      if (!total.admits(found[i]))
        return ::testing::AssertionFailure() << "element " << i << " of " << values.size() << " is "
                                             << found[i] << ", not " << total.value();
      if (is_exclusive && i < offsets[s + 1]) total.take(values[i]);
      found[i] = before[i];
    }
  }
  return same_bits(found, before);
}

template <class T, class Tag, class Out = T>
void draw_scan(policy_test& t) {
  const auto values =
      t.random.values_for<T, Tag>(t.random.size(t.random.one_in(8) ? 5 * most_drawn : most_drawn));
  const auto size = static_cast<int64_t>(values.size());
  const bool is_exclusive = t.random.one_in(2);
  const bool has_total = is_exclusive && t.random.one_in(2);
  const bool is_in_place = std::is_same_v<T, Out> && t.random.one_in(3);
  const auto out = t.room<Out>(size + (has_total ? 1 : 0), t.random.shift());
  auto before = out.get();
  std::copy(values.begin(), values.end(), before.begin());
  out.set(before);
  const auto apart = t.put(values, t.random.shift());
  const wf::span in{is_in_place ? reinterpret_cast<T*>(out.data()) : apart.data(), size};
  const drawn_count count{t, size};
  const bool is_counted = t.random.one_in(3);
  t.call([&](auto p) {
    const auto run = [&](const auto& from) {
      is_exclusive ? wf::scan(p, from, out, Tag{}, wf::exclusive) : wf::scan(p, from, out, Tag{});
    };
    is_counted ? run(count.first(in)) : run(in);
  });
  EXPECT_TRUE(is_scanned<Tag>(values, {0, is_counted ? count.value() : size}, is_exclusive,
                              has_total, out.get(), before));
}

template <class T, class Tag, class Out = T>
void draw_segmented(policy_test& t) {
  const auto values = t.random.values_for<T, Tag>(t.random.size(most_drawn));
  const auto size = static_cast<int64_t>(values.size());
  auto offsets = t.random.offsets(size, most_drawn);
  const auto segments = std::max<int64_t>(static_cast<int64_t>(offsets.size()) - 1, 0);
  const bool is_exclusive = t.random.one_in(2);
  const auto before = as<Out>(values);
  const auto out = t.put(before, t.random.shift());
  const auto apart = t.put(values, t.random.shift());
  const wf::span in{std::is_same_v<T, Out> && t.random.one_in(3) ? reinterpret_cast<T*>(out.data())
                                                                 : apart.data(),
                    size};
  const drawn_count count{t, segments};
  const bool is_counted = t.random.one_in(3);
  t.with_either_width(offsets, [&](const auto& starts) {
    t.call([&](auto p) {
      const auto run = [&](const auto& at) {
        is_exclusive ? wf::scan_segments(p, in, at, out, Tag{}, wf::exclusive)
                     : wf::scan_segments(p, in, at, out, Tag{});
      };
      is_counted ? run(count.first(starts)) : run(starts);
    });
  });
  if (is_counted) offsets.resize(count.value() + 1);
  EXPECT_TRUE(is_scanned<Tag>(values, offsets, is_exclusive, false, out.get(), before));
}

template <class Length, class Offset>
void draw_offsets(policy_test& t) {
  std::vector<Length> lengths(t.random.size(most_drawn));
  for (Length& length : lengths) length = static_cast<Length>(t.random.size(100));
  const auto size = static_cast<int64_t>(lengths.size());
  const auto in = t.put(lengths, t.random.shift());
  const auto out = t.room<Offset>(size + 1, t.random.shift());
  const drawn_count count{t, size};
  const bool is_counted = t.random.one_in(2);
  auto expected = out.get();
  expected[0] = 0;
  for (int64_t i = 0; i < (is_counted ? count.value() : size); ++i)
    expected[i + 1] = expected[i] + static_cast<Offset>(lengths[i]);
  t.call([&](auto p) {
    is_counted ? wf::make_offsets(p, count.first(in), out) : wf::make_offsets(p, in, out);
  });
  EXPECT_TRUE(same_bits(out.get(), expected));
}

using scan = policy_test;
ON_EVERY_POLICY(scan);

TEST_P(scan, differential) { repeat(STOCK_DRAWS(draw_scan)); }
TEST_P(scan, differential_segments) { repeat(STOCK_DRAWS(draw_segmented)); }

TEST_P(scan, differential_offsets) {
  repeat({draw_offsets<int32_t, int32_t>, draw_offsets<int32_t, int64_t>,
          draw_offsets<uint64_t, int32_t>, draw_offsets<std::uint8_t, int64_t>,
          draw_offsets<std::uint32_t, std::uint32_t>});
}

TEST_P(scan, differential_bad_offsets) {
  repeat({[](policy_test& t) {
    const int64_t size = t.random.size(most_drawn);
    auto offsets = t.random.offsets(size, most_drawn);
    if (offsets.empty()) return;
    const int64_t bad = t.random.between(0, static_cast<int64_t>(offsets.size()) - 1);
    offsets[bad] =
        t.random.pick<int64_t>({-1, size + 1, INT32_MAX, bad == 0 ? -9 : offsets[bad - 1] - 1});
    const auto values = t.put(std::vector<int>(size));
    t.with_either_width(offsets, [&](const auto& starts) {
      expect_index_error(
          [&] { t.call([&](auto p) { wf::scan_segments(p, values, starts, values, wf::sum{}); }); },
          bad, offsets[bad]);
    });
  }});
}

TEST_P(scan, takes_equal_segments_and_simple_views) {
  const auto out = put<int>({9, 9, 9, 9, 9, 9, 9});
  call([&](auto p) {
    wf::scan_segments(p, wf::iota<int>(7), wf::equal_segments(2, 3), out, wf::sum{});
  });
  EXPECT_THAT(out.get(), ElementsAre(0, 1, 3, 3, 7, 12, 9));
  call([&](auto p) { wf::make_offsets(p, wf::repeat(5, 6), out); });
  EXPECT_THAT(out.get(), ElementsAre(0, 5, 10, 15, 20, 25, 30));
}

TEST_P(scan, offsets_that_overflow_or_fall_are_reported_at_the_first) {
  std::vector<int> lengths(2200, 1000000);
  const auto in = put(lengths);
  const auto narrow = room<int32_t>(2201);
  const auto wide = room<int64_t>(2201);
  expect_index_error([&] { call([&](auto p) { wf::make_offsets(p, in, narrow); }); }, 2147,
                     1000000);
  call([&](auto p) { wf::make_offsets(p, in, wide); });
  EXPECT_EQ(wide.get().back(), 2200000000);
  lengths[77] = lengths[2000] = -1;
  in.set(lengths);
  EXPECT_THAT([&] { call([&](auto p) { wf::make_offsets(p, in, wide); }); },
              throws_saying<wf::index_error>("lengths[77] is -1"));
  const auto vast = put(std::vector<int64_t>(2200, INT64_MAX / 2));
  expect_index_error([&] { call([&](auto p) { wf::make_offsets(p, vast, wide); }); }, 2,
                     INT64_MAX / 2);
}

TEST_P(scan, refuses_other_sizes_and_overlaps) {
  const auto values = room<float>(9);
  const auto refusal = [&](wf::span<float> in, wf::span<float> out) {
    return [=] { call([&](auto p) { wf::scan(p, in, out, wf::sum{}); }); };
  };
  EXPECT_THAT(refusal({values.data(), 4}, {values.data() + 4, 5}), throws_saying("out has 5"));
  EXPECT_THAT(refusal({values.data(), 4}, {values.data() + 1, 4}), throws_saying("overlaps"));
}

TEST_P(scan, large_sums_do_not_stall_and_keep_their_bits) {
  constexpr int size = 40000003;
  const auto in = put(std::vector<float>(size, 0.3F), 1);
  const auto out = room<float>(size);
  std::vector<float> earlier;
  for (int run = 0; run < 2; ++run) {
    random = dice{4};  // one tiling throughout
    call([&](auto p) { wf::scan(p, in, out, wf::sum{}); });
    if (GetParam() == runs_on::library) break;  // CUB adds its tiles one by one, in any grouping
    const auto found = out.get();
    for (int i = 0; i < size; i += 99991)
      ASSERT_NEAR(found[i], 0.3 * (i + 1), 0.3 * (i + 1) * 1e-5) << i;
    EXPECT_TRUE(run == 0 || same_bits(found, earlier));
    earlier = found;
  }
}

TEST_P(scan, large_with_a_giant_segment_among_millions_of_empty_ones) {
  constexpr int size = 9000000;
  std::vector<int64_t> offsets(3000000, 5);
  offsets.resize(6000000, size / 2);
  for (int at = size / 2; at < size; at += 1 + at % 7) offsets.push_back(at);
  const auto values = random.small_values<int>(size);
  const auto out = put(values);
  const auto starts = put(as<int>(offsets));
  call([&](auto p) { wf::scan_segments(p, out, starts, out, wf::sum{}); });
  EXPECT_TRUE(is_scanned<wf::sum>(values, offsets, false, false, out.get(), values));
}

using gpu_scan = gpu_test;

TEST_F(gpu_scan, is_never_tuned_to_the_library) {
  const auto in = on_gpu(std::vector<float>(1000, 1));
  const auto out = gpu_room<float>(1000);
  const auto result = wf::tune(gpu(), [&](wf::gpu_policy p) { wf::scan(p, in, out, wf::sum{}); });
  for (const wf::tune_candidate& candidate : result.ranking) EXPECT_STREQ(candidate.route, "tiles");
}

}  // namespace
}  // namespace test
