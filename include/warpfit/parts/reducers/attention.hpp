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
  WARPFIT_HOST_DEVICE state take(state s, const scored<Acc, Entry>& next,
                                 std::int64_t /*index*/) const {
    s = raised_to(s, higher(s.highest, next.score));
    return added(s, weight_in(s, next.score), next.entry);
  }

  WARPFIT_HOST_DEVICE state merge(state a, state b) const {
    const Acc highest = higher(a.highest, b.highest);
    a = raised_to(a, highest);
    b = raised_to(b, highest);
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

  // The steps of take(), for a loop that raises the state once for several entries.

  /// NaN is the highest of all.
  WARPFIT_HOST_DEVICE static Acc higher(Acc a, Acc b) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    if constexpr (std::is_same_v<Acc, float>) {
      asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
      return a;
    } else
#endif
    {
      return extreme_reducer<Acc, Acc, true>{}.merge(a, b);
    }
  }

  WARPFIT_HOST_DEVICE static state raised_to(state s, Acc highest) {
    const Acc scale = exponential(s.highest - highest);
    s.highest = highest;
    s.total *= scale;
    WARPFIT_UNROLL
    for (int k = 0; k < Width; ++k) s.sums[k] *= scale;
    return s;
  }

  WARPFIT_HOST_DEVICE static Acc weight_in(const state& s, Acc score) {
    return exponential(score - s.highest);
  }

  template <class Entry>
  WARPFIT_HOST_DEVICE static state added(state s, Acc weight, const Entry& entry) {
    const auto row = detail::from_bits<pack<T, Width>>(entry);
    s.total += weight;
    if (weight == 0) return s;  // the row of a masked entry may hold NaN
    WARPFIT_UNROLL
    for (int k = 0; k < Width; ++k) s.sums[k] += weight * detail::convert<Acc>(row.at[k]);
    return s;
  }

 private:
  /// On a GPU, a float below 10^-38 is 0. The highest score has the weight 1.
  WARPFIT_HOST_DEVICE static Acc exponential(Acc x) {
#ifdef __CUDA_ARCH__
    if constexpr (std::is_same_v<Acc, float>) {
      asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(x) : "f"(x * 1.44269504F));
      return x;
    } else
#endif
    {
      return std::exp(x);
    }
  }
};

}  // namespace warpfit::detail
