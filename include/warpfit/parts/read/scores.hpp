// The entries of bags together with their scores, for wf::softmax_weights.
#pragma once

#include <warpfit/parts/read/bag.hpp>
#include <warpfit/parts/reducers/attention.hpp>

namespace warpfit::detail {

/// Scores in memory, as the function that a caller would pass.
template <class T>
struct stored_scores {
  strided<const T> scores;

  WARPFIT_HOST_DEVICE T operator()(std::int64_t /*bag*/, std::int64_t position,
                                   std::int64_t head) const {
    return scores(position, head);
  }
};

/// The factors of a bag that are f(bag, position, head). They are read through factors_in().
template <class F, class Score>
struct score_reader {
  using value = Score;
  static constexpr bool is_matrix = false;
  static constexpr int arrays = 0;
  static constexpr int item_bytes = 0;
  static constexpr int pack_size = 1;

  F f;
  divider<std::int64_t> by_head_width;
  int is_shared = 0;  // whether neighbouring lanes score together; see scored_batch.cuh

  std::int64_t head_width() const { return by_head_width.divisor(); }
  static std::int64_t row_bytes() { return 0; }
  template <int N>
  static bool can_pack() {
    return N == 1;
  }

  struct of_bag {
    struct cursor {
      std::int64_t position;
      std::int64_t head;
    };

    const score_reader& reader;
    std::int64_t bag;

    WARPFIT_HOST_DEVICE cursor cursor_at(std::int64_t position, std::int64_t column) const {
      return {position, reader.by_head_width.divide(column).quotient};
    }

    WARPFIT_HOST_DEVICE Score value_at(std::int64_t position, std::int64_t column) const {
      return score_at(cursor_at(position, column), 0);
    }

    WARPFIT_CALLS_EITHER_SIDE
    WARPFIT_HOST_DEVICE Score score_at(const cursor& from, int distance) const {
      const auto score = reader.f(bag, from.position + distance, from.head);
      static_assert(
          !std::is_floating_point_v<decltype(score)> || sizeof score <= sizeof(Score),
          "warpfit: state this __device__ lambda's return type, which the host cannot see");
      return detail::convert<Score>(score);
    }
  };
};

/// The factors of one bag. Only scores depend on which it is.
template <class Factors>
WARPFIT_HOST_DEVICE const Factors& factors_in(const Factors& factors, std::int64_t /*bag*/) {
  return factors;
}

template <class F, class Score>
WARPFIT_HOST_DEVICE auto factors_in(const score_reader<F, Score>& scores, std::int64_t bag) {
  return typename score_reader<F, Score>::of_bag{scores, bag};
}

struct with_score {
  template <class Score, class Entry>
  WARPFIT_HOST_DEVICE scored<Score, Entry> operator()(Score score, const Entry& entry) const {
    return {score, entry};
  }
};

template <class F, class Score, class Entry>
using scored_bag_reader = weighted_bag_reader<with_score, score_reader<F, Score>, Entry, true>;

template <class Reader>
inline constexpr bool has_scores = false;
template <class F, class Score, class Entry>
inline constexpr bool has_scores<scored_bag_reader<F, Score, Entry>> = true;

}  // namespace warpfit::detail
