// How a thread of the route `teams` weighs one batch of a bag by the softmax of its scores.
//
// The loop is bound by instructions, and all the lanes of a head would work out the same weights.
// So where they can, four neighbouring lanes score one entry each, and exchange the results.
#pragma once

#include <warpfit/parts/read/scores.hpp>

namespace warpfit::detail {

inline constexpr int scoring_lanes = 4;

/// Raises the state to the batch's highest score, and sets its weights.
template <class Scores, class R, class Acc, int N>
__device__ __forceinline__ void weigh_together(const Scores& scores,
                                               const typename Scores::cursor& next, unsigned taken,
                                               state_t<R>& state, Acc (&weights)[N]) {
  static_assert(N <= scoring_lanes);
  const int own = lane_in_warp() % scoring_lanes;
  const unsigned lanes = 0xfU << (lane_in_warp() - own);
  const Acc score = has_bit(taken, own) ? scores.score_at(next, own) : no_score<Acc>();
  Acc highest = R::higher(state.highest, score);
  highest = R::higher(highest, __shfl_xor_sync(lanes, highest, 1));
  highest = R::higher(highest, __shfl_xor_sync(lanes, highest, 2));
  state = R::raised_to(state, highest);
  const Acc weight = R::weight_in(state, score);
#pragma unroll
  for (int b = 0; b < N; ++b) weights[b] = __shfl_sync(lanes, weight, b, scoring_lanes);
}

/// The same by one lane. The functor must not see an entry that is not taken. A branch around each
/// call would make their loads wait for each other, so it gets a taken entry in its place.
template <class Scores, class R, class Acc, int N>
__device__ __forceinline__ void weigh_alone(const Scores& scores,
                                            const typename Scores::cursor& next, unsigned taken,
                                            state_t<R>& state, Acc (&weights)[N]) {
  const int stand_in = __ffs(static_cast<int>(taken)) - 1;
  Acc highest = state.highest;
#pragma unroll
  for (int b = 0; b < N; ++b) {
    const Acc score = scores.score_at(next, has_bit(taken, b) ? b : stand_in);
    weights[b] = has_bit(taken, b) ? score : no_score<Acc>();
    highest = R::higher(highest, score);
  }
  state = R::raised_to(state, highest);
#pragma unroll
  for (Acc& weight : weights) weight = R::weight_in(state, weight);
}

/// Takes those of the N entries from `next` on that have a bit in `taken`, and moves past them all.
template <class R, class Scores, class Entry, int N>
__device__ __forceinline__ void take_scored(state_t<R>& state, const Scores& scores,
                                            typename Scores::cursor& next, unsigned taken,
                                            const pack<Entry, 1> (&entries)[N]) {
  decltype(state.total) weights[N] = {};
  if (scores.reader.is_shared) {
    detail::weigh_together<Scores, R>(scores, next, taken, state, weights);
  } else if (taken != 0) {
    detail::weigh_alone<Scores, R>(scores, next, taken, state, weights);
  }
  next.position += N;
#pragma unroll
  for (int b = 0; b < N; ++b) state = R::added(state, weights[b], entries[b]);
}

}  // namespace warpfit::detail
