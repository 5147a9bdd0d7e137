#include <cmath>

#include "support/policies.hpp"

namespace test {
namespace {

class exact_sum : public policy_test {
 public:
  template <class T>
  static T of(policy_test& t, const std::vector<T>& values) {
    const auto in = t.put(values, t.random.shift());
    T result = 0;
    t.call([&](auto p) { result = wf::reduce(p, in, wf::exact_sum{}); });
    return result;
  }

  template <class T>
  void check_edges() {
    using limits = std::numeric_limits<T>;
    const T big = limits::max();
    const T tiny = limits::denorm_min();
    const T inf = limits::infinity();
    const T half_ulp = limits::epsilon() / 2;
    const T half_top_ulp = std::ldexp(half_ulp, limits::max_exponent - 1);
    const std::pair<std::vector<T>, T> cases[] = {
        {{}, 0},
        {{big, big, tiny, -big, -big}, tiny},
        {{big, big, -big}, big},
        {{-big, -big}, -inf},
        {{big, half_top_ulp}, inf},
        {{big, half_top_ulp, -tiny}, big},
        {{1, half_ulp}, 1},
        {{1, half_ulp, tiny}, 1 + 2 * half_ulp},
        {{1 + 2 * half_ulp, half_ulp}, 1 + 4 * half_ulp},
        {{-1, -half_ulp, -tiny}, -1 - 2 * half_ulp},
        {{limits::min(), -tiny}, std::nextafter(limits::min(), T{0})},
        {{tiny, tiny, tiny}, 3 * tiny},
        {{inf, -big, -big}, inf},
    };
    for (const auto& [values, expected] : cases)
      EXPECT_EQ(of(*this, values), expected) << ::testing::PrintToString(values);
    EXPECT_TRUE(std::isnan(of<T>(*this, {inf, 1, -inf})));
    EXPECT_TRUE(std::isnan(of<T>(*this, {1, limits::quiet_NaN()})));
  }
};
ON_EVERY_POLICY(exact_sum);

// The reference is 128-bit integer arithmetic, whose conversion rounds correctly. Pairs that cancel
// spread the data over the type's whole range.
template <class T>
void draw_exact(policy_test& t) {
  using limits = std::numeric_limits<T>;
  dice& random = t.random;
  const int unit =
      static_cast<int>(random.between(limits::min_exponent, limits::max_exponent - 128));
  const auto mantissa = [&] {
    return random.between(-(int64_t{1} << limits::digits) + 1, (int64_t{1} << limits::digits) - 1);
  };
  __extension__ __int128 total = 0;
  std::vector<T> values;
  for (int64_t n = random.size(most_drawn / 3); n > 0; --n) {
    const int64_t m = mantissa();
    const int shift = static_cast<int>(random.between(0, 50));
    total += m * (decltype(total){1} << shift);
    values.push_back(std::ldexp(static_cast<T>(m), unit + shift));
  }
  for (int64_t n = random.size(most_drawn / 3); n > 0; --n) {
    const auto exponent = random.between(limits::min_exponent - 2 * limits::digits,
                                         limits::max_exponent - limits::digits);
    const T value = std::ldexp(static_cast<T>(mantissa()), static_cast<int>(exponent));
    values.insert(values.end(), {value, -value});
  }
  for (int shuffles = 0; shuffles < 2; ++shuffles) {
    EXPECT_EQ(exact_sum::of(t, values), std::ldexp(static_cast<T>(total), unit));
    std::shuffle(values.begin(), values.end(), random.engine());
  }
}

TEST_P(exact_sum, differential) { repeat({draw_exact<float>, draw_exact<double>}); }

TEST_P(exact_sum, edges_of_both_types) {
  check_edges<float>();
  check_edges<double>();
}

TEST_P(exact_sum, rounds_doubles_to_float_only_once) {
  const auto in = put<double>({1, 0x1p-24, 0x1p-80});
  const auto out = room<float>(1);
  call([&](auto p) { wf::reduce(p, in, out, wf::exact_sum{}); });
  EXPECT_EQ(out.get()[0], 1 + 0x1p-23F);
}

}  // namespace
}  // namespace test
