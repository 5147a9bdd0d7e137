// Unusual arguments whose right result, or right refusal, is known.
#include <cmath>

#include "support/rows.hpp"

namespace test::forms {
namespace {

using ::testing::ElementsAre;

using unusual_arguments = policy_test;
ON_EVERY_POLICY(unusual_arguments);

TEST_P(unusual_arguments, a_repeated_value_goes_with_a_plan) {
  const auto indices = put<int>({2, 0, 2});
  const auto added = put<int>({0, 0, 0});
  const auto counted = room<int>(3);
  std::optional<wf::index_plan> plan;
  call([&](auto p) { plan.emplace(p, indices, 3); });
  call([&](auto p) { wf::scatter_reduce(p, wf::repeat(1, 3), plan.value(), added, wf::sum{}); });
  call([&](auto p) { wf::reduce_by_index(p, wf::repeat(1, 3), plan.value(), counted, wf::sum{}); });
  EXPECT_THAT(added.get(), ElementsAre(1, 0, 2));
  EXPECT_THAT(counted.get(), ElementsAre(1, 0, 2));
}

// Of a long output, only the rows that occur get a total.
TEST_P(unusual_arguments, doubles_are_added_to_a_float_in_double) {
  const auto in = put<double>({1e8 + 1, -1e8});
  const auto indices = put<int>({1, 1});
  for (const int rows : {2, 1000}) {
    std::vector<float> expected(2 * rows, 4);
    const auto out = put(expected);
    call([&](auto p) {
      wf::scatter_reduce(p, in, indices, wf::matrix(out, rows, 1, 2), wf::sum{});
    });
    expected[2] = 5;
    EXPECT_EQ(out.get(), expected);
  }
}

TEST(wide_values, give_one_sum_with_and_without_a_plan) {
  const std::vector<double> doubles{1e8 + 1, -1e8};
  const std::vector<int64_t> integers{100000001, -100000000};
  const std::vector<float> ones{1, 1};
  const auto sums_by = [&](const auto& indices) {
    std::vector<float> sums(4);
    std::vector<__half> half{__float2half(0)};
    const auto at = [&](int k) { return wf::span{&sums[k], 1}; };
    wf::scatter_reduce(wf::host, doubles, indices, at(0), wf::sum{});
    wf::scatter_reduce(wf::host, wf::zip(integers, doubles), indices, wf::zip(at(1), at(2)),
                       wf::sum{});
    wf::scatter_reduce(wf::host, ones, indices, at(3), wf::sum{}, wf::weights(doubles));
    wf::scatter_reduce(wf::host, doubles, indices, half, wf::sum{});
    sums.push_back(__half2float(half[0]));
    return sums;
  };
  const std::vector<int> indices{0, 0};
  EXPECT_THAT(sums_by(indices), ElementsAre(1, 1, 1, 1, 1));
  EXPECT_THAT(sums_by(wf::index_plan{wf::host, indices, 1}), ElementsAre(1, 1, 1, 1, 1));
}

TEST_P(unusual_arguments, in_place_needs_one_layout) {
  const std::vector<float> before{1, 2, 3, 4, 5};
  const auto cells = put(before);
  const auto softmax_into = [&](const layout& to) {
    call([&](auto p) {
      wf::softmax_segments(p, wf::matrix(cells, 2, 2), wf::equal_segments(2, 1), to.view(cells));
    });
  };
  EXPECT_THAT([&] { softmax_into({2, 2, 3, 1}); }, throws_saying("out", "overlaps in"));
  EXPECT_THAT([&] { softmax_into({2, 2, 1, 2}); }, throws_saying("out", "overlaps in"));
  const auto into_a_column = [&](auto p) {
    wf::softmax_segments(p, wf::first(cells, 2), wf::equal_segments(2, 1),
                         wf::matrix(cells, 2, 1, 2));
  };
  EXPECT_THAT([&] { call(into_a_column); }, throws_saying("out", "overlaps in"));
  EXPECT_EQ(cells.get(), before);
  softmax_into({2, 2, 2, 1});
  const auto one = ::testing::FloatNear(1, 1e-5F);
  EXPECT_THAT(cells.get(), ElementsAre(one, one, one, one, 5));
}

TEST_P(unusual_arguments, a_value_must_fit_the_elements) {
  const auto bytes = put<std::uint8_t>({1, 2});
  const auto out = put<std::uint8_t>({9, 9});
  const auto indices = put<int>({0, 1});
  const auto integers = put<int>({9, 9});
  const auto floats = put<float>({9, 9});
  const auto refuses = [&](const char* words, auto f) {
    EXPECT_THAT([&] { call(f); }, throws_saying(words, "does not fit"));
  };
  refuses("gather: the fill value is 300",
          [&](auto p) { wf::gather(p, bytes, indices, out, wf::fill_with(300)); });
  refuses("the fill value is nan",
          [&](auto p) { wf::gather(p, indices, indices, integers, wf::fill_with(NAN)); });
  refuses("the fill value is -1", [&](auto p) {
    wf::gather(p, wf::zip(indices, bytes), indices, wf::zip(integers, out), wf::fill_with(-1, -1));
  });
  refuses("empty is 256", [&](auto p) {
    wf::gather_lists(p, bytes, wf::matrix(indices, 1, 2), wf::matrix(out, 1, 2), 256);
  });
  refuses("gather_lists: the fill value is 0.5", [&](auto p) {
    wf::gather_lists(p, bytes, wf::matrix(indices, 1, 2), wf::matrix(out, 1, 2), 0,
                     wf::fill_with(0.5));
  });
  refuses("fill: value is 300", [&](auto p) { wf::fill(p, out, 300); });
  refuses("s is 1e+39", [&](auto p) { wf::scale(p, 1e39, floats, floats); });
  std::optional<wf::index_plan> plan;
  call([&](auto p) { plan.emplace(p, indices, 2, wf::fill_with(300)); });
  refuses("the plan's fill value is 300", [&](auto p) { wf::gather(p, bytes, plan.value(), out); });
  EXPECT_THAT([&] { wf::gathered(bytes, indices, wf::fill_with(300)); },
              throws_saying("gathered: the fill value is 300"));
  EXPECT_THAT(out.get(), ElementsAre(9, 9));
  EXPECT_THAT(integers.get(), ElementsAre(9, 9));
}

template <class T, class Value>
bool fill_takes(Value value) {
  T element{};
  try {
    wf::fill(wf::host, wf::span{&element, 1}, value);
    return true;
  } catch (const wf::argument_error&) {
    return false;
  }
}

TEST(scalars, fit_up_to_the_ends_of_each_type) {
  EXPECT_TRUE(fill_takes<std::uint8_t>(255) && fill_takes<std::int8_t>(-128.0));
  EXPECT_TRUE(fill_takes<int64_t>(-0x1p63) && fill_takes<uint64_t>(0x1p63F) &&
              fill_takes<unsigned>(-0.0));
  EXPECT_TRUE(fill_takes<bool>(1) && fill_takes<int>(true) && fill_takes<int>(__float2half(3)));
  EXPECT_TRUE(fill_takes<float>(0.1) && fill_takes<float>(HUGE_VAL) &&
              fill_takes<float>(std::nan("")));
  EXPECT_TRUE(fill_takes<float>(INT64_MAX) && fill_takes<__half>(65504) &&
              fill_takes<std::byte>(255));
  EXPECT_FALSE(fill_takes<std::int8_t>(128) || fill_takes<uint64_t>(-1) ||
               fill_takes<int64_t>(UINT64_MAX));
  EXPECT_FALSE(fill_takes<int64_t>(0x1p63) || fill_takes<int>(0x1p31F) ||
               fill_takes<unsigned>(-1.0));
  EXPECT_FALSE(fill_takes<int>(2.5) || fill_takes<int>(HUGE_VAL) || fill_takes<bool>(2));
  EXPECT_FALSE(fill_takes<float>(-1e39) || fill_takes<__half>(65520) || fill_takes<std::byte>(256));
  EXPECT_THAT([] { wf::iota<__half>(70000); }, throws_saying("cannot hold the last value, 69999"));
}

TEST_P(unusual_arguments, a_bad_offset_is_blamed_on_its_cause) {
  const auto two = put<int>({0, 1});
  const auto out = put<int>({0, 0});
  const auto expand_by = [&](const auto& offsets) {
    return [&, offsets] { call([&](auto p) { wf::expand(p, two, offsets, out); }); };
  };
  const auto says = [](const char* words) { return throws_saying<wf::index_error>(words); };
  const auto past = put<int>({0, 2, 5});
  EXPECT_THAT(expand_by(past), says("offsets[2] is 5, but out has only 2 entries"));
  EXPECT_THAT(expand_by(put<int>({0, 2, 1})), says("from 2 to 2, as offsets never fall"));
  EXPECT_THAT(expand_by(wf::equal_segments(2, 2)), throws_saying("but out has only 2 entries"));
  EXPECT_THAT([&] { call([&](auto p) { wf::reduce_segments(p, two, past, out, wf::sum{}); }); },
              says("but in has only 2 entries"));
  EXPECT_THAT([&] { call([&](auto p) { wf::gather_reduce(p, two, two, past, out, wf::sum{}); }); },
              says("but indices has only 2 entries"));
}

}  // namespace
}  // namespace test::forms
