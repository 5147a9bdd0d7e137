// Putting together what helpers have of a long segment.
//
// Within a block, the segment's first team merges the others' states. Where it spans blocks, each
// leaves its state in scratch, and the last to arrive merges them all in order. So the result does
// not depend on which one that is.
#pragma once

#include <warpfit/core/atomics.cuh>
#include <warpfit/parts/balance/teams/helpers.cuh>
#include <warpfit/runtime/dispatch/gpu_call.hpp>

namespace warpfit::detail {

/// A segment that several helper blocks share, from `first` to `last`.
struct split_segment {
  std::int64_t segment;  // -1 for none
  int first;
  int last;

  __device__ int blocks() const { return last - first + 1; }
};

/// A block has at most two split segments. Side 0 began in an earlier block, and side 1 begins in
/// this one and goes on.
struct block_splits {
  split_segment of_side[2];

  /// A barrier must follow.
  __device__ void clear() {
    if (threadIdx.x < 2) of_side[threadIdx.x].segment = -1;
  }
};

/// What the first team of a segment in a block has to do.
struct leader_duty {
  int later_teams;  // whose states it merges; -1 if it is no leader
  int side;         // of block_splits; -1 if the block has the whole segment
};

/// `notes` says whether this thread is the one of its team that notes a split.
template <class Position>
__device__ __forceinline__ leader_duty duty_of(const helped_segment<Position>& own, int own_stretch,
                                               int stretches, int helper, bool notes,
                                               block_splits& splits) {
  if (!own.exists || (own_stretch != 0 && !own.is_first())) return {-1, -1};
  const int left = stretches - own_stretch;
  const Position rest = own.end - own.position;
  const bool goes_on = rest > static_cast<Position>(left) * own.stretch;
  const int later_teams = goes_on ? left - 1 : static_cast<int>((rest - 1) / own.stretch);
  if (!goes_on && own.is_first()) return {later_teams, -1};
  const int side = own.is_first() ? 1 : 0;
  if (notes) {
    const Position of_block = static_cast<Position>(stretches) * own.stretch;
    const auto block_at = [&](Position position) {
      return static_cast<int>((position - own.first_covered) / of_block);
    };
    splits.of_side[side] = {static_cast<std::int64_t>(own.segment),
                            block_at(own.start + own.stretch - 1), block_at(own.end - 1)};
  }
  return {later_teams, side};
}

/// The scratch through which helper blocks pass the states of split segments.
template <class State>
class hand_over_area {
 public:
  static std::int64_t helper_bytes(std::int64_t columns) {
    return 2 * columns * std::int64_t{sizeof(State)};
  }

  hand_over_area(gpu_call& gpu, const segment_division& division, std::int64_t columns,
                 std::int64_t strips)
      : states_{std::get<0>(gpu.scratch(room_for<State>{2 * columns * division.helpers}))},
        columns_{columns},
        blocks_{static_cast<unsigned>(strips * division.helpers)},
        words_{gpu.zeroed_words(blocks_ == 0 ? 0 : 1 + counter_words())} {}

  /// Where a block leaves its row of states.
  __device__ State* place(int helper, int side) const {
    return states_ + (2 * helper + side) * columns_;
  }

  /// The row that the k-th block of a segment left.
  __device__ const State* left_by(const split_segment& split, int k) const {
    return place(split.first + k, k == 0 ? 1 : 0);
  }

  /// Every helper block calls leave() or arrive(). This is for one that found nothing to do.
  __device__ __forceinline__ void leave() const {
    if (own_thread() < warp_lanes) clear_if_last(count_block(false), false);
  }

  /// This is for a block whose states are in their places. It calls finish(split) for each split
  /// segment at which the block is the last to arrive. The counters are those of one strip.
  template <class Finish>
  __device__ __forceinline__ void arrive(const block_splits& splits, unsigned first_counter,
                                         Finish finish) const {
    __syncthreads();
    const int thread = own_thread();
    const bool has_splits = (splits.of_side[0].segment & splits.of_side[1].segment) >= 0;
    bool is_last = false;
    if (thread < 2 && splits.of_side[thread].segment >= 0) {
      const split_segment& split = splits.of_side[thread];
      auto* counter = reinterpret_cast<unsigned*>(words_ + 1) + first_counter + split.first;
      is_last = static_cast<int>(add_acq_rel(*counter, 1)) == split.last - split.first;
    }
    const bool finishes[] = {__syncthreads_or(is_last && thread == 0) != 0,
                             __syncthreads_or(is_last && thread == 1) != 0};
    const std::uint64_t counted = count_block(has_splits);
#pragma unroll 1
    for (int side = 0; side < 2; ++side) {
      if (side == 0 ? finishes[0] : finishes[1]) finish(splits.of_side[side]);
    }
    if (thread < warp_lanes) clear_if_last(counted, has_splits);
  }

 private:
  WARPFIT_HOST_DEVICE unsigned counter_words() const { return (blocks_ + 1) / 2; }

  // Bad offsets can keep a segment's blocks from all arriving. So it is the last helper of all that
  // clears the counters. The first word counts the helpers, and in its upper half those with
  // splits. The two fences order every block's arrivals before the clearing. Blocks without splits
  // have made none, and need no fence.

  __device__ std::uint64_t count_block(bool has_splits) const {
    if (own_thread() != 0) return 0;
    if (has_splits) fence_acq_rel();
    return add_relaxed(words_[0], 1 + (std::uint64_t{has_splits} << 32));
  }

  __device__ void clear_if_last(std::uint64_t counted, bool has_splits) const {
    counted = __shfl_sync(all_lanes, counted, 0);
    if (static_cast<unsigned>(counted) != blocks_ - 1) return;
    const unsigned used = has_splits || counted >> 32 != 0 ? 1 + counter_words() : 1;
    if (used > 1) fence_acq_rel();
    __syncwarp();
    for (unsigned word = own_thread(); word < used; word += warp_lanes)
      store_relaxed(words_[word], 0);
  }

  State* states_;  // [helper][side][column]
  std::int64_t columns_;
  unsigned blocks_;
  std::uint64_t* words_;
};

}  // namespace warpfit::detail
