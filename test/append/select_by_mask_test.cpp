#include <algorithm>

#include "support/counts.hpp"

namespace test {
namespace {

using ::testing::ElementsAre;

template <class Flag>
std::vector<Flag> drawn_mask(dice& random, int64_t size) {
  const int64_t percent = random.pick({0, 1, 50, 100});
  std::vector<Flag> mask(size);
  // A flag whose low byte is 0 still counts.
  for (Flag& flag : mask)
    flag = random.between(0, 99) < percent ? Flag{1} << (8 * sizeof(Flag) - 2) : 0;
  return mask;
}

// Returns how many match, and puts the rows that fit into `out`.
template <class T, class Flag>
int64_t select_serially(const std::vector<T>& in, const std::vector<Flag>& mask, int64_t count,
                        int64_t width, std::vector<T>& out) {
  int64_t matched = 0;
  for (int64_t i = 0; i < count; ++i) {
    if (mask[i] != 0 && ++matched * width <= static_cast<int64_t>(out.size()))
      std::copy_n(in.begin() + i * width, width, out.begin() + (matched - 1) * width);
  }
  return matched;
}

template <class T, class Flag>
void draw_rows(policy_test& t) {
  const int64_t width = t.random.width();
  const int64_t size = t.random.size(most_drawn / std::max<int64_t>(width, 1));
  const int64_t room = t.random.one_in(2) ? size : t.random.size(size);
  const auto values = t.random.values<T>(size * width);
  const auto flags = drawn_mask<Flag>(t.random, size);
  const auto in = t.put(values, t.random.shift());
  const auto mask = t.put(flags, t.random.shift());
  const auto out = t.room<T>(room * width, t.random.shift());
  auto expected = out.get();
  const int64_t matched = select_serially(values, flags, size, width, expected);
  t.call([&](auto p) {
    EXPECT_EQ(
        wf::select(p, wf::matrix(in, size, width), wf::matrix(out, room, width), wf::where(mask)),
        matched);
  });
  EXPECT_TRUE(same_bits(out.get(), expected));
}

template <class Flag>
void draw_masked_zip(policy_test& t) {
  const int64_t size = t.random.size(t.random.one_in(8) ? 10 * most_drawn : most_drawn);
  const auto narrow = t.random.values<std::uint16_t>(size);
  const auto wide = t.random.values<blob<12, 4>>(size);
  const auto flags = drawn_mask<Flag>(t.random, size);
  const auto a = t.put(narrow, t.random.shift());
  const auto b = t.put(wide);
  const auto mask = t.put(flags, t.random.shift());
  const auto a_out = t.room<std::uint16_t>(size, t.random.shift());
  const auto b_out = t.room<blob<12, 4>>(size);
  const auto matched = t.room<int64_t>(1);
  const drawn_count count{t, size};
  auto expected_a = a_out.get();
  auto expected_b = b_out.get();
  t.call([&](auto p) {
    wf::select(p, count.first(wf::zip(a, b)), wf::zip(a_out, b_out), matched, wf::where(mask));
  });
  EXPECT_EQ(matched.get()[0], select_serially(narrow, flags, count.value(), 1, expected_a));
  select_serially(wide, flags, count.value(), 1, expected_b);
  EXPECT_TRUE(same_bits(a_out.get(), expected_a));
  EXPECT_TRUE(same_bits(b_out.get(), expected_b));
}

using select_by_mask = policy_test;
ON_EVERY_POLICY(select_by_mask);

TEST_P(select_by_mask, differential) {
  repeat({draw_rows<blob<1>, std::uint8_t>, draw_rows<float, int32_t>,
          draw_rows<blob<6, 2>, int64_t>, draw_masked_zip<std::uint8_t>,
          draw_masked_zip<std::int16_t>});
}

TEST_P(select_by_mask, keeps_the_rows_of_many_columns_together_in_any_order) {
  constexpr int size = 100000;
  const auto values = random.values<int>(size);
  const auto in = put(values);
  std::vector<guarded<int>> out;
  out.reserve(9);
  for (int c = 0; c < 9; ++c) out.push_back(put(std::vector<int>(size)));
  call([&](auto p) {
    wf::select(p, wf::zip(in, in, in, in, in, in, in, in, in),
               wf::zip(out[0], out[1], out[2], out[3], out[4], out[5], out[6], out[7], out[8]),
               wf::where(in), wf::unordered);
  });
  EXPECT_TRUE(same_bits(out[8].get(), out[0].get()));
  EXPECT_THAT(out[0].get(), ::testing::Each(::testing::Ne(0)));
}

TEST_P(select_by_mask, takes_bools_and_refuses_another_length) {
  const auto in = put<double>({1, 2, 3});
  const auto bytes = put<std::uint8_t>({1, 0, 1});
  const wf::span mask{reinterpret_cast<const bool*>(bytes.data()), 3};
  const auto out = room<double>(2);
  call([&](auto p) { EXPECT_EQ(wf::select(p, in, out, wf::where(mask)), 2); });
  EXPECT_THAT(out.get(), ElementsAre(1, 3));
  EXPECT_THAT([&] { call([&](auto p) { wf::select(p, in, out, wf::where(head(mask, 2))); }); },
              throws_saying("the mask has 2"));
}

}  // namespace
}  // namespace test
