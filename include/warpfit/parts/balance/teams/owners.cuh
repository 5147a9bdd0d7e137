// What a block of the route `teams` works out first, and how an owner finds its segments.
//
// Short segments are bound by instructions, and long ones by the registers that are left for loads.
// So each kernel is compiled in two forms, from the same code and with the same loops:
// - The lean form counts in 32 bits. Its plan is a kernel argument, and each block has one round,
//   which is the `block_segments` segments that it owns at a time. It takes the usual call, and on
//   bags is compiled for indices of 32 and of 64 bits.
// - The general form counts in 64 bits, and takes indices of any type. One thread reads the call's
//   counts, and leaves the plan in shared memory. A few waves of blocks then take as many rounds as
//   the segments need, so that this start is paid for once in a wave, and not once in a round.
#pragma once

#include <type_traits>

#include <warpfit/parts/balance/teams/division.hpp>
#include <warpfit/runtime/dispatch/gpu_call.hpp>

namespace warpfit::detail {

/// The `Index` of the general form. That of a lean form is std::int32_t or std::int64_t.
struct any_index {};

template <class Index>
using position_for = std::conditional_t<std::is_same_v<Index, any_index>, std::uint64_t, unsigned>;

/// What the threads of a block share in the general form.
struct block_plan : owner_plan {
  std::int64_t first;     // the block's first segment, if it is an owner
  unsigned left;          // the segments from there on, up to INT32_MAX
  unsigned round_stride;  // from one round's first segment to the next one's
};

/// A block's view of the offsets: without their sign, and with the counts applied. A negative
/// offset then lies past the input, and so does one that does not fit a Position.
///
/// An owner numbers its segments in 32 bits: from 0 in the lean form, and from the block's first in
/// the general one.
template <class Position>
struct team_offsets {
  static constexpr bool is_general = sizeof(Position) == 8;

  const segment_offsets& given;
  /// In the general form it lies in shared memory and is volatile, so that it is read again at each
  /// use, and takes no registers from the loads.
  std::conditional_t<is_general, volatile block_plan, const owner_plan>& plan;

  __device__ Position count() const { return static_cast<Position>(plan.count); }
  __device__ Position reach() const { return static_cast<Position>(plan.reach); }

  /// threadIdx.x. In a loop over rounds, the compiler must not keep what it works out from that.
  __device__ static int thread() {
    return is_general ? own_thread() : static_cast<int>(threadIdx.x);
  }

  /// The owner's segment `own`, as numbered in the call.
  __device__ Position segment(unsigned own) const {
    if constexpr (is_general) {
      return plan.first + own;
    } else {
      return own;
    }
  }

  /// The number after the owner's last segment.
  __device__ unsigned end() const {
    if constexpr (is_general) {
      return plan.left;
    } else {
      return count();
    }
  }

  /// The number after the last segment of the round that starts with segment `round`.
  __device__ unsigned end_of_round(unsigned round) const {
    return min(round + plan.block_segments, end());
  }

  /// Calls own(round) with the first segment of each round of an owner block. It calls it once for
  /// a block that `helps`. If `uses_shared`, a barrier parts the rounds.
  template <class Own>
  __device__ __forceinline__ void for_each_round([[maybe_unused]] unsigned owner,
                                                 [[maybe_unused]] bool helps,
                                                 [[maybe_unused]] bool uses_shared, Own own) const {
    if constexpr (is_general) {
#pragma unroll 1
      for (unsigned round = 0; helps || round < plan.left; round += plan.round_stride) {
        if (uses_shared && round != 0) __syncthreads();
        own(round);
        if (helps) break;
      }
    } else {
      own(owner * plan.block_segments);
    }
  }

  /// values[k] = offset number which(k).
  template <int N, class Which>
  __device__ __forceinline__ void read(Position (&values)[N], Which which) const {
    const integer_array& array = given.array;
    const auto read_from = [&](const auto* offsets) {
      std::decay_t<decltype(*offsets)> raw[N];
#pragma unroll
      for (int k = 0; k < N; ++k) raw[k] = __ldg(offsets + which(k));
#pragma unroll
      for (int k = 0; k < N; ++k) {
        const bool fits = sizeof raw[k] <= sizeof(Position) || std::uint64_t{raw[k]} >> 32 == 0;
        values[k] = fits ? static_cast<Position>(raw[k]) : ~Position{0};
      }
    };
    if (array.data == nullptr) {
      const auto length = static_cast<Position>(plan.length);
#pragma unroll
      for (int k = 0; k < N; ++k) values[k] = which(k) * length;
    } else if constexpr (is_general) {
      array.with_unsigned(array.data, read_from);
    } else {
      array.width == 4 ? read_from(array.as<unsigned>())
                       : read_from(array.as<unsigned long long>());
    }
  }

  /// Reports offset i, unless it is valid.
  __device__ __forceinline__ void check(std::int64_t i, const fault_reporter& faults) const {
    check_offset{{given.array, plan.count, plan.length, plan.limit}, faults}(i);
  }
};

/// From the first offset to the last, forced into the input.
template <class Position>
struct covered_entries {
  Position end;
  Position begin;

  __device__ covered_entries(const team_offsets<Position>& offsets, Position first, Position last)
      : end{min(last, offsets.reach())}, begin{min(first, end)} {}

  __device__ static covered_entries of(const team_offsets<Position>& offsets) {
    Position ends[2];
    offsets.read(ends, [count = offsets.count()](int k) { return k == 0 ? 0 : count; });
    return {offsets, ends[0], ends[1]};
  }

  __device__ Position size() const { return end - begin; }
};

/// The whole block calls it first. In the general form it is a barrier, and it is the only place
/// that reads the call's counts.
template <class Position>
__device__ __forceinline__ team_offsets<Position> start_block(const segment_offsets& given,
                                                              const segment_division& division,
                                                              [[maybe_unused]] Position block) {
  if constexpr (!team_offsets<Position>::is_general) {
    return {given, division.plan};
  } else {
    __shared__ block_plan shared;
    if (threadIdx.x == 0) {
      const segment_offsets offsets = given.cut();
      owner_plan plan = division.plan;
      plan.cut_to(offsets);
      if (division.doubts_plan && block >= division.helpers) {
        static_cast<owner_plan&>(shared) = plan;
        const auto covered =
            static_cast<std::int64_t>(covered_entries<Position>::of({given, shared}).size());
        plan = division.block.plan_for(offsets, covered);
        if (division.block.has_rows())
          division.block.settle(plan, division.helpers != 0 ? division.longest_short(covered)
                                                            : division.always_short);
      }
      const std::int64_t first =
          (static_cast<std::int64_t>(block) - division.helpers) * plan.block_segments;
      shared = {plan, first, static_cast<unsigned>(within(plan.count - first, 0, INT32_MAX)),
                static_cast<unsigned>(cuda::std::min<std::int64_t>(
                    division.owners * plan.block_segments, INT32_MAX))};
    }
    __syncthreads();
    return {given, shared};
  }
}

template <class Position>
struct owned_segment {
  Position start;
  int length;  // -1 if the segment is left to the helpers, or has a bad offset

  __device__ bool is_own() const { return length >= 0; }
};

/// Reads the offsets of the owner's segment `own`, and reports a bad one.
template <class Position>
__device__ __forceinline__ owned_segment<Position> find_owned(const team_offsets<Position>& offsets,
                                                              const segment_division& division,
                                                              unsigned own,
                                                              const fault_reporter& faults) {
  const Position segment = offsets.segment(own);
  const Position reach = offsets.reach();
  Position around[2];
  offsets.read(around, [&](int k) { return segment + k; });
  const Position length = around[1] - around[0];
  const bool is_valid = (around[0] <= around[1]) & (around[1] <= reach);
  const owned_segment<Position> whole{around[0], static_cast<int>(length)};
  if (is_valid & (length <= static_cast<unsigned>(division.always_short))) return whole;
  if (is_valid) {
    if (length <= division.longest_short(covered_entries<Position>::of(offsets).size()))
      return whole;
  } else {
    // Only the first bad offset counts, and every start but the first is also an end.
    offsets.check(segment == 0 && around[0] > reach ? 0 : segment + 1, faults);
  }
  return {0, -1};
}

}  // namespace warpfit::detail
