// Attention: the sum of rows, each weighted by the softmax of its score, in one pass.
//
// A state holds the highest score so far, and sums in which each entry has the weight
// exp(score - highest). When the highest rises, the sums are scaled down to match. The result is
// the sum of the rows over the sum of the weights.
#pragma once

#include <warpfit/parts/reducers/builtin_reducers.hpp>

namespace warpfit::detail {

template <class Score, class Entry>
struct scored {
  Score score;
  Entry entry;
};

/// The score of an entry that does not count.
template <class Score>
WARPFIT_HOST_DEVICE Score no_score() {
  return -cuda::std::numeric_limits<Score>::infinity();
}

/// An entry has the bits of `Width` neighbouring columns of type T, which lie in one head. They
/// share one state, and so one exponential.
template <class T, int Width, class Acc>
struct attention_reducer : builtin_reducer {
  static constexpr const char* name = "attention";

  struct state {
    Acc highest;
    Acc total;
    Acc sums[Width];
  };

  /// It starts from a finite score, since the difference of two infinities would be NaN.
  WARPFIT_HOST_DEVICE state identity() const {
    return {cuda::std::numeric_limits<Acc>::lowest(), 0, {}};
  }

  template <class Entry>
  WARPFIT_HOST_DEVICE state take(const state& s, const scored<Acc, Entry>& next,
                                 std::int64_t /*index*/) const {
    const Acc scores[] = {next.score};
    const pack<Entry, 1> entries[] = {{{next.entry}}};
    return take_batch(s, scores, entries);
  }

  /// It scales the state once for all of them.
  template <class Entry, int N>
  WARPFIT_HOST_DEVICE state take_batch(state s, const Acc (&scores)[N],
                                       const pack<Entry, 1> (&entries)[N]) const {
    Acc highest = s.highest;
    WARPFIT_UNROLL
    for (int b = 0; b < N; ++b) highest = higher(highest, scores[b]);
    s = scaled_to(s, highest);
    WARPFIT_UNROLL
    for (int b = 0; b < N; ++b) {
      if (scores[b] == no_score<Acc>()) continue;  // its row may hold NaN
      const Acc weight = exponential(scores[b] - highest);
      const auto row = detail::from_bits<pack<T, Width>>(entries[b]);
      s.total += weight;
      WARPFIT_UNROLL
      for (int k = 0; k < Width; ++k) s.sums[k] += weight * detail::convert<Acc>(row.at[k]);
    }
    return s;
  }

  WARPFIT_HOST_DEVICE state merge(state a, state b) const {
    const Acc highest = higher(a.highest, b.highest);
    a = scaled_to(a, highest);
    b = scaled_to(b, highest);
    a.total += b.total;
    WARPFIT_UNROLL
    for (int k = 0; k < Width; ++k) a.sums[k] += b.sums[k];
    return a;
  }

  WARPFIT_HOST_DEVICE pack<Acc, Width> finish(const state& s) const {
    const Acc scale = s.total == 0 ? 0 : 1 / s.total;
    pack<Acc, Width> row;
    WARPFIT_UNROLL
    for (int k = 0; k < Width; ++k) row.at[k] = s.sums[k] * scale;
    return row;
  }

  /// A score of +inf makes the total NaN, as in a softmax, but has a log_sum_exp.
  WARPFIT_HOST_DEVICE static Acc log_total(const state& s) {
    return s.highest == -no_score<Acc>() ? s.highest : s.highest + std::log(s.total);
  }

 private:
  WARPFIT_HOST_DEVICE static Acc higher(Acc a, Acc b) {
    return extreme_reducer<Acc, Acc, true>{}.merge(a, b);
  }

  WARPFIT_HOST_DEVICE static Acc exponential(Acc x) {
#ifdef __CUDA_ARCH__
    if constexpr (std::is_same_v<Acc, float>) return __expf(x);
#endif
    return std::exp(x);
  }

  WARPFIT_HOST_DEVICE static state scaled_to(state s, Acc highest) {
    const Acc scale = exponential(s.highest - highest);
    s.highest = highest;
    s.total *= scale;
    WARPFIT_UNROLL
    for (int k = 0; k < Width; ++k) s.sums[k] *= scale;
    return s;
  }
};

}  // namespace warpfit::detail
