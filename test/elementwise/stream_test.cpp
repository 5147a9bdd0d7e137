#include "support/policies.hpp"
#include "support/tally.hpp"

namespace test {
namespace {

using ::testing::ElementsAre;

template <class T>
void draw_stream(policy_test& t) {
  const int64_t n = t.random.size(most_drawn);
  const bool aligned = t.random.one_in(2);
  const int64_t common = t.random.shift();
  const auto shift = [&] { return aligned ? common : t.random.shift(); };
  const auto xs = t.random.terms<T>(n);
  const auto ys = t.random.terms<T>(n);
  const auto held = t.random.terms<T>(n);
  const auto x = t.put(xs, shift());
  const auto y = t.put(ys, shift());
  const auto out = t.put(held, shift());
  const auto s = t.put<T>({3});
  const int64_t which = t.random.between(0, 3);
  t.call([&](auto p) {
    if (which == 0) wf::scale(p, s, x, out);
    if (which == 1) wf::add(p, x, y, out);
    if (which == 2) wf::triad(p, x, 3, y, out);
    if (which == 3) wf::nstream(p, x, s, y, out);
  });
  std::vector<tally<wf::sum, T>> expected(n);
  for (int64_t i = 0; i < n; ++i) {
    expected[i].take(xs[i], T(which == 0 ? 3 : 1));
    if (which != 0) expected[i].take(ys[i], T(which == 1 ? 1 : 3));
    if (which == 3) expected[i].take(held[i]);
  }
  EXPECT_TRUE(agrees(out.get(), expected));
}

template <class T>
void draw_copy_and_fill(policy_test& t) {
  const int64_t n = t.random.size(4 * most_drawn / sizeof(T));
  const auto values = t.random.values<T>(n + 1);
  const auto in = t.put(values, t.random.shift());
  const auto out = t.room<T>(n + 1, t.random.shift());
  t.call([&](auto p) { wf::copy(p, in, out); });
  EXPECT_TRUE(same_bits(out.get(), values));
  t.call([&](auto p) { wf::fill(p, wf::span(out.data(), n), values[n]); });
  EXPECT_TRUE(same_bits(out.get(), std::vector<T>(n + 1, values[n])));
}

using stream = policy_test;
ON_EVERY_POLICY(stream);

TEST_P(stream, differential_arithmetic) { repeat({draw_stream<float>, draw_stream<double>}); }

TEST_P(stream, differential_copy_and_fill) {
  repeat({draw_copy_and_fill<blob<1>>, draw_copy_and_fill<blob<2, 2>>, draw_copy_and_fill<float>,
          draw_copy_and_fill<double>, draw_copy_and_fill<blob<3>>, draw_copy_and_fill<blob<12, 4>>,
          draw_copy_and_fill<blob<16, 16>>, draw_copy_and_fill<blob<2500>>});
}

TEST_P(stream, nstream_updates_each_element_once) {
  for (const int64_t n : {0, 1, 3, 1000003}) {
    const auto ones = put(std::vector<float>(n, 1));
    const auto out = put(std::vector<float>(n, 10));
    call([&](auto p) { wf::nstream(p, ones, 2, ones, out); });
    EXPECT_TRUE(same_bits(out.get(), std::vector<float>(n, 13)));
  }
}

TEST_P(stream, an_output_may_be_an_input_but_not_overlap_one) {
  const auto x = put<float>({1, 2, 3, 4});
  call([&](auto p) { wf::triad(p, x, 2, x, x); });
  const wf::span front{x.data(), 3};
  const wf::span back{x.data() + 1, 3};
  EXPECT_THAT([&] { call([&](auto p) { wf::scale(p, 2, front, back); }); },
              throws_saying("wf::scale", "out", "overlaps x"));
  EXPECT_THAT([&] { call([&](auto p) { wf::copy(p, back, front); }); }, throws_saying("overlaps"));
  EXPECT_THAT([&] { call([&](auto p) { wf::scale(p, wf::span(x.data(), 1), x, x); }); },
              throws_saying("overlaps s"));
  EXPECT_THAT(x.get(), ElementsAre(3, 6, 9, 12));
}

TEST_P(stream, sizes_that_disagree_are_named) {
  const auto three = room<float>(3);
  const auto four = room<float>(4);
  EXPECT_THAT([&] { call([&](auto p) { wf::add(p, four, three, four); }); },
              throws_saying("wf::add", "y has 3", "4"));
  EXPECT_THAT([&] { call([&](auto p) { wf::copy(p, three, four); }); },
              throws_saying("in has 3", "4"));
  EXPECT_THAT([&] { call([&](auto p) { wf::scale(p, three, four, four); }); },
              throws_saying("s has 3"));
}

TEST(stream_on_host, takes_any_types) {
  const std::vector<short> x{2, 4, 6};
  std::vector<int> out(3);
  wf::scale(wf::host, 0.5, x, out);
  EXPECT_THAT(out, ElementsAre(1, 2, 3));
  std::vector<double> halves(3);
  wf::transform(wf::host, wf::zip(x, out), wf::zip(out, halves),
                [](short a, int b) { return std::tuple{a + b, b / 2.0}; });
  EXPECT_THAT(out, ElementsAre(3, 6, 9));
  EXPECT_THAT(halves, ElementsAre(0.5, 1, 1.5));
}

TEST(stream_on_host, passes_a_functors_exception_on) {
  const auto fail_late = [](int64_t i) {
    if (i == 99999) throw std::out_of_range{"late"};
  };
  EXPECT_THROW(wf::for_each_index(wf::host, wf::domain{100000}, fail_late), std::out_of_range);
}

}  // namespace
}  // namespace test
