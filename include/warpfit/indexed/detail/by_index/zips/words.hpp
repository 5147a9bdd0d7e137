// The totals of a zip by index, as words of 64 bits.
//
// Each array of the zip has one word in every slot, whatever its type and reducer. A word is merged
// in one of four ways, all of which start from 0. So one kernel and one clearing serve any zip,
// and the words of a slot share a sector. Floating sums are doubles, which also do not drift.
#pragma once

#include <warpfit/indexed/detail/by_index/by_atomics.hpp>

namespace warpfit::detail {

using total_word = unsigned long long;

/// A count is an integer within a block, and a double in scratch, where it then goes together with
/// the floating sums.
enum class word_merge { real_sum, integer_sum, count, greatest };

WARPFIT_HOST_DEVICE inline total_word merged_words(word_merge how, total_word a, total_word b) {
  if (how == word_merge::real_sum)
    return from_bits<total_word>(from_bits<double>(a) + from_bits<double>(b));
  return how != word_merge::greatest ? a + b : a < b ? b : a;
}

WARPFIT_HOST_DEVICE inline std::int64_t count_in(total_word word) {
  return static_cast<std::int64_t>(from_bits<double>(word));
}

/// Whether an array with this reducer can have a word.
template <class In, class Reducer, class Out>
inline constexpr bool has_word =
    is_one_of<passed_t<Reducer>, sum, mean, minimum, maximum> && is_number<value_of<In>> &&
    sizeof(value_of<In>) <= 8 && is_number<Out> && sizeof(Out) <= 8;

template <class In>
inline constexpr bool is_repeat = std::is_same_v<uncounted_t<In>, repeat_view<value_of<In>>>;

/// From an array's values to its word, and from the merged word to its reducer's state.
template <class In, class Reducer, class Out>
struct array_word {
  using tag = passed_t<Reducer>;
  using value = value_of<In>;
  using merging = typename merging_part<bound_t<tag, value, Out>>::type;
  using acc = state_t<merging>;
  static constexpr bool adds = is_one_of<tag, sum, mean>;
  static constexpr bool needs_count = !is_one_of<Reducer, sum, minimum, maximum>;

  /// The sum of a wf::repeat follows from a count.
  static constexpr bool only_counts = adds && is_repeat<In>;
  static constexpr word_merge how = !adds                           ? word_merge::greatest
                                    : only_counts                   ? word_merge::count
                                    : std::is_floating_point_v<acc> ? word_merge::real_sum
                                                                    : word_merge::integer_sum;

  bound_t<Reducer, value, Out> reducer;
  acc repeated = {};

  array_word([[maybe_unused]] const In& in, const Reducer& given)
      : reducer{detail::bind_reducer<value, Out>(given)} {
    if constexpr (only_counts) repeated = detail::convert<acc>(detail::uncounted(in).f.value);
  }

  WARPFIT_HOST_DEVICE static total_word word_of([[maybe_unused]] const value& given) {
    if constexpr (only_counts) {
      return 1;
    } else if constexpr (how == word_merge::real_sum) {
      return from_bits<total_word>(detail::convert<double>(given));
    } else if constexpr (how == word_merge::integer_sum) {
      return static_cast<total_word>(given);
    } else {
      const auto number = detail::convert<wide>(given);
      const auto bits = detail::from_bits<total_word>(number);
      return detail::is_nan(number) ? ~total_word{0} : bits ^ rank_flips((bits & sign) != 0);
    }
  }

  WARPFIT_HOST_DEVICE acc total_in(total_word word) const {
    if constexpr (only_counts) {
      return word == 0 ? acc{}
                       : detail::wrapping_product(repeated, static_cast<acc>(count_in(word)));
    } else if constexpr (how == word_merge::real_sum) {
      return static_cast<acc>(from_bits<double>(word));
    } else if constexpr (how == word_merge::integer_sum) {
      return static_cast<acc>(word);
    } else {
      if (word == 0) return merging{}.identity();
      const bool is_negative = ((word & sign) != 0) == std::is_same_v<tag, minimum>;
      return static_cast<acc>(detail::from_bits<wide>(word ^ rank_flips(is_negative)));
    }
  }

 private:
  using wide =
      std::conditional_t<std::is_floating_point_v<acc>, double,
                         std::conditional_t<std::is_signed_v<acc>, std::int64_t, std::uint64_t>>;
  static constexpr total_word sign = total_word{1} << 63;

  /// The bits to flip in a number, so that a more extreme one is a greater word.
  WARPFIT_HOST_DEVICE static total_word rank_flips(bool is_negative) {
    const total_word rising = !std::is_signed_v<wide>                         ? 0
                              : std::is_floating_point_v<wide> && is_negative ? ~total_word{0}
                                                                              : sign;
    return std::is_same_v<tag, maximum> ? rising : ~rising;
  }
};

}  // namespace warpfit::detail
