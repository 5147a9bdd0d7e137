// Serial reductions in a wider type, and how far a right result may lie from them.
#pragma once

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <limits>
#include <vector>

#include "support/gpu.hpp"

namespace test {

// Integer results and extremes must match to the bit. So must a floating sum of whole numbers that
// is exact in any order. Any other may be off by a rounding of the terms' magnitudes for each term.
template <class Tag, class Out>
class tally {
 public:
  static constexpr bool is_sum = std::is_same_v<Tag, wf::sum>;
  static constexpr bool rounds = is_sum && std::is_floating_point_v<Out>;
  using limits = std::numeric_limits<Out>;
  using wide = std::conditional_t<rounds, long double, std::conditional_t<is_sum, uint64_t, Out>>;

  // Of nothing.
  tally() {
    const Out greatest = limits::has_infinity ? limits::infinity() : limits::max();
    const Out least = limits::has_infinity ? -greatest : limits::lowest();
    if (!is_sum) total_ = std::is_same_v<Tag, wf::minimum> ? greatest : least;
  }

  // Of an output that holds a value already.
  explicit tally(Out held) : total_{static_cast<wide>(held)} { note(total_); }

  template <class T>
  void take(T value, T factor = 1) {
    const wide term = static_cast<wide>(value) * static_cast<wide>(factor);
    total_ = is_sum                             ? total_ + term
             : std::is_same_v<Tag, wf::minimum> ? std::min(total_, term)
                                                : std::max(total_, term);
    ++terms_;
    note(term);
  }

  bool admits(Out found) const {
    if constexpr (rounds) {
      const bool is_exact = terms_ == 0 || (is_whole_ && magnitude_ * limits::epsilon() < 1);
      if (!is_exact) return std::fabs(found - total_) <= terms_ * limits::epsilon() * magnitude_;
      if (std::signbit(found) != std::signbit(total_)) return false;
    }
    return found == static_cast<Out>(total_);
  }

  Out value() const { return static_cast<Out>(total_); }

 private:
  void note([[maybe_unused]] wide term) {
    if constexpr (rounds) {
      magnitude_ += std::fabs(term);
      is_whole_ = is_whole_ && std::fabs(term) < 0x1p30 &&
                  term == static_cast<int>(static_cast<double>(term));
    }
  }

  wide total_ = 0;
  long double magnitude_ = 0;
  int64_t terms_ = 0;
  bool is_whole_ = true;
};

// A tally for each value that an output holds.
template <class Tag, class Out>
std::vector<tally<Tag, Out>> tallies_of(const std::vector<Out>& held) {
  return std::vector<tally<Tag, Out>>(held.begin(), held.end());
}

template <class Tag, class Out>
::testing::AssertionResult agrees(const std::vector<Out>& found,
                                  const std::vector<tally<Tag, Out>>& expected) {
  if (found.size() != expected.size())
    return ::testing::AssertionFailure() << found.size() << " elements, not " << expected.size();
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (expected[i].admits(found[i])) continue;
    return ::testing::AssertionFailure()
           << wf::detail::concat("element ", i, " of ", found.size(), " is ", std::setprecision(17),
                                 found[i], ", not ", expected[i].value());
  }
  return ::testing::AssertionSuccess();
}

}  // namespace test
