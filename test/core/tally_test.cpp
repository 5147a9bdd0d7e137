// The differential tests can see lost precision.
#include "support/tally.hpp"

#include "support/dice.hpp"

namespace test {
namespace {

// How many of 100 short sums are admitted, when they are added in type Acc.
template <class T, class Acc>
int admitted() {
  int count = 0;
  for (int seed = 0; seed < 100; ++seed) {
    dice random{static_cast<std::uint64_t>(seed)};
    tally<wf::sum, T> expected;
    Acc total = 0;
    for (const T value : random.terms<T>(20)) {
      expected.take(value);
      total += static_cast<Acc>(value);
    }
    count += expected.admits(static_cast<T>(total)) ? 1 : 0;
  }
  return count;
}

TEST(tally, admits_any_rounding_of_the_type_and_none_of_a_narrower_one) {
  EXPECT_EQ((admitted<float, float>()), 100);
  EXPECT_EQ((admitted<double, double>()), 100);
  EXPECT_EQ((admitted<int64_t, std::uint64_t>()), 100);
  EXPECT_EQ((admitted<double, float>()), 0);
  EXPECT_EQ((admitted<int64_t, std::uint32_t>()), 0);
}

TEST(tally, of_whole_numbers_notices_one_lost_among_many) {
  tally<wf::sum, float> expected;
  for (int i = 0; i < 100000; ++i) expected.take(1.0F);
  EXPECT_TRUE(expected.admits(100000));
  EXPECT_FALSE(expected.admits(99999));
}

}  // namespace
}  // namespace test
