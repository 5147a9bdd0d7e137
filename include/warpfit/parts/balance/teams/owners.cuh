// What a block of the route `teams` works out first, and how an owner finds its segments.
//
// The kernels are as fast as the loads that their threads have in flight, and every value that
// lives in a register takes room from those. So whatever all threads of a block share lies in
// shared memory, and is read again at each use. A thread counts its segments in 32 bits, from the
// block's first.
#pragma once

#include <warpfit/parts/balance/teams/division.hpp>
#include <warpfit/parts/read/checked_indices.hpp>
#include <warpfit/runtime/dispatch/gpu_call.hpp>

namespace warpfit::detail {

/// The first thing that a block has found wrong. It is reported when the thread ends, since
/// reporting takes much code and many registers. Offsets come before indices.
class suspect {
 public:
  __device__ void clear() volatile { key_ = none; }

  __device__ void note_offset(std::int64_t number) volatile { note(number); }

  /// A bad index lies at this position, or a little after it in the same segment.
  __device__ void note_index(std::int64_t position) volatile { note(index_bit | position); }

  /// Every thread that has noted anything must call it afterwards. No barrier is needed, since the
  /// thread with the lowest note reads that note.
  __device__ __forceinline__ void report(const segment_offsets& offsets,
                                         const checked_indices* indices,
                                         const fault_reporter& faults) const volatile {
    const unsigned long long key = key_;
    if (key == none) return;
    const auto position = static_cast<std::int64_t>(key & ~index_bit);
    if ((key & index_bit) == 0) return check_offset{offsets.cut(), faults}(position);
    if (indices != nullptr) indices->report_from(position, faults);
  }

 private:
  static constexpr unsigned long long none = ~0ULL;
  static constexpr unsigned long long index_bit = 1ULL << 63;

  __device__ void note(unsigned long long key) volatile {
    if (key < key_) atomicMin(const_cast<unsigned long long*>(&key_), key);
  }

  unsigned long long key_;
};

/// What the threads of a block share.
struct block_plan : owner_plan {
  std::int64_t first;     // the block's first segment, if it is an owner
  unsigned left;          // the segments from there on, up to INT32_MAX
  unsigned round_stride;  // from one round's first segment to the next one's
  suspect wrong;
};

/// The offsets, as the kernels read them: without their sign, and with the counts applied.
struct team_offsets {
  const integer_array& array;
  volatile block_plan& plan;

  __device__ std::uint64_t count() const { return plan.count; }
  __device__ std::uint64_t reach() const { return plan.reach; }

  /// The number in the whole call of the block's segment `own`.
  __device__ std::int64_t segment(unsigned own) const { return plan.first + own; }

  /// Where the round that starts with the block's segment `own` ends.
  __device__ unsigned end_of_round(unsigned own) const {
    return min(own + plan.block_segments, plan.left);
  }

  /// values[k] = offset number which(k).
  template <int N, class Which>
  __device__ __forceinline__ void read(std::uint64_t (&values)[N], Which which) const {
    if (array.size == 0) {
      const std::int64_t length = plan.length;
#pragma unroll
      for (int k = 0; k < N; ++k) values[k] = which(k) * length;
      return;
    }
    array.with_unsigned(array.data, [&](const auto* offsets) {
#pragma unroll
      for (int k = 0; k < N; ++k) values[k] = __ldg(offsets + which(k));
    });
  }
};

/// From the first offset to the last, forced into the input.
struct covered_entries {
  std::uint64_t end;
  std::uint64_t begin;

  __device__ covered_entries(const team_offsets& offsets, std::uint64_t first, std::uint64_t last)
      : end{min(last, offsets.reach())}, begin{min(first, end)} {}

  __device__ static covered_entries of(const team_offsets& offsets) {
    std::uint64_t ends[2];
    offsets.read(ends, [count = offsets.count()](int k) { return k == 0 ? 0 : count; });
    return {offsets, ends[0], ends[1]};
  }

  __device__ std::int64_t size() const { return static_cast<std::int64_t>(end - begin); }
};

/// Reads the counts and the ends of the offsets, and makes the plan that the host would have made
/// if it had known them. It is not inlined, since it is the same in every kernel.
__device__ __noinline__ inline void plan_on_device(block_plan& shared, const segment_offsets& given,
                                                   const segment_division& division) {
  const segment_offsets offsets = given.cut();
  shared.count = offsets.count;
  shared.length = offsets.length;
  shared.reach = reach_of(offsets);
  if (!division.takes_rounds) return;
  const std::int64_t covered = covered_entries::of({given.array, shared}).size();
  owner_plan plan = division.block.plan_for(offsets, covered);
  division.block.settle(
      plan, division.helpers != 0 ? division.longest_short(covered) : division.always_short);
  static_cast<owner_plan&>(shared) = plan;
}

/// The whole block calls it first, and it is a barrier. One thread reads the counts, if there are
/// any, so the loops that follow know nothing of them.
__device__ __forceinline__ team_offsets start_block(const segment_offsets& given,
                                                    const segment_division& division,
                                                    std::int64_t block) {
  __shared__ block_plan plan;
  if (threadIdx.x == 0) {
    static_cast<owner_plan&>(plan) = division.plan;
    if (division.takes_rounds || given.is_late()) plan_on_device(plan, given, division);
    plan.first = (block - division.helpers) * plan.block_segments;
    plan.left = static_cast<unsigned>(within(plan.count - plan.first, 0, INT32_MAX));
    plan.round_stride = division.takes_rounds
                            ? static_cast<unsigned>(division.owners) * plan.block_segments
                            : INT32_MAX;
    plan.wrong.clear();
  }
  __syncthreads();
  return {given.array, plan};
}

struct owned_segment {
  std::uint64_t start;
  int length;  // -1 if the segment is left to the helpers, or has a bad offset

  __device__ bool is_own() const { return length >= 0; }
};

/// Reads the offsets of the block's segment `own`, and notes a bad one.
__device__ __forceinline__ owned_segment find_owned(const team_offsets& offsets,
                                                    const segment_division& division,
                                                    unsigned own) {
  const std::int64_t segment = offsets.segment(own);
  const std::uint64_t reach = offsets.reach();
  std::uint64_t around[2];
  offsets.read(around, [&](int k) { return segment + k; });
  const std::uint64_t length = around[1] - around[0];
  const bool is_valid = (around[0] <= around[1]) & (around[1] <= reach);
  const owned_segment whole{around[0], static_cast<int>(length)};
  if (is_valid & (length <= static_cast<unsigned>(division.always_short))) return whole;
  if (is_valid) {
    if (length <= division.longest_short(covered_entries::of(offsets).size())) return whole;
  } else {
    // Only the first bad offset counts, and every start but the first is also an end.
    offsets.plan.wrong.note_offset(segment == 0 && around[0] > reach ? 0 : segment + 1);
  }
  return {0, -1};
}

}  // namespace warpfit::detail
