// Sharing runs of any lengths evenly among warps.
#pragma once

#include <warpfit/sizing/warp.hpp>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

/// The sum of this lane's term and those of the lanes before it. The shuffle itself says whether
/// there is a lane at that distance, which saves a comparison in each step.
__device__ __forceinline__ int sum_up_to_lane(int term) {
#pragma unroll
  for (int distance = 1; distance < warp_lanes; distance *= 2) {
    asm volatile(
        "{ .reg .s32 earlier; .reg .pred exists;"
        "  shfl.sync.up.b32 earlier|exists, %0, %1, 0, 0xffffffff;"
        "  @exists add.s32 earlier, earlier, %0;"
        "  mov.s32 %0, earlier; }"
        : "+r"(term)
        : "r"(distance));
  }
  return term;
}

/// A run: the consecutive positions in memory from `start` up to `end`.
struct stored_run {
  int start;
  int end;
};

/// A lane's share of a portion: the entries of rank first, first + 32, and so on, with their
/// positions in memory. Entry k exists if k < count.
struct run_batch {
  static constexpr int size = 8;

  int group;
  int first;
  int count;
  int positions[size];
};

// Runs come in groups of 32, one for each lane. A group's entries are numbered consecutively, run
// after run, and an entry's number is its rank. The ranks are cut into portions of 256, regardless
// of where runs end, and a warp takes one portion at a time. So every lane has eight loads in
// flight, whether the runs have three entries or a million.
//
// A run_walk lives in the shared memory of a block of 1,024 threads.
class run_walk {
 public:
  /// Thread g passes the range of ranks of group g, which may be empty. A barrier must follow.
  __device__ void list(int first_rank, int end_rank) {
    const int portions = (end_rank - first_rank + portion_size - 1) / portion_size;
    const int in_warp = sum_up_to_lane(portions);
    if (lane_in_warp() == warp_lanes - 1) portions_of_warp_[warp_in_block()] = in_warp;
    __syncthreads();
    const int up_to_warp =
        __shfl_sync(all_lanes, sum_up_to_lane(portions_of_warp_[lane_in_warp()]), warp_in_block());
    const int up_to_own = up_to_warp - portions_of_warp_[warp_in_block()] + in_warp;
    first_ranks_[threadIdx.x] = first_rank;
    portions_before_[threadIdx.x] = up_to_own - portions;
    if (threadIdx.x == largest_block - 1) portions_ = up_to_own;
  }

  /// Calls visit(batch) for the portions of this block, which is number `part` of `parts` blocks
  /// that share them. run_of(group) returns the calling lane's run in that group.
  template <class RunOf, class Visit>
  __device__ void walk(int part, int parts, RunOf run_of, Visit visit) {
    const int step = parts * warps;
    const int coarse = portions_before_[lane_in_warp() * warp_lanes];
    const auto last_up_to = [](int portion, int before) {
      return __popc(__ballot_sync(all_lanes, before <= portion)) - 1;
    };
    const auto group_of = [&](int portion) {
      const int near = last_up_to(portion, coarse) * warp_lanes;
      return near + last_up_to(portion, portions_before_[near + lane_in_warp()]);
    };
    int portion = part * warps + warp_in_block();
    if (portion >= portions_) return;
    int group = group_of(portion);
    stored_run run = run_of(group);
    for (bool is_last = false; !is_last;) {
      const run_batch batch = locate(group, portion, run);
      portion += step;
      is_last = portion >= portions_;
      if (!is_last) {
        group = group_of(portion);
        run = run_of(group);
      }
      visit(batch);
    }
  }

 private:
  static constexpr int warps = largest_block / warp_lanes;
  static constexpr int portion_size = run_batch::size * warp_lanes;

  struct warp_memory {
    alignas(16) unsigned ends[run_batch::size];  // a bit at each rank where a run ends
    int shifts[warp_lanes];                      // from a rank to its position, for each such run
  };

  /// Finds the positions of the lane's entries in a portion. The warp sets a bit at each rank where
  /// a run ends, so counting the bits up to an entry's rank gives its run without a search.
  __device__ run_batch locate(int group, int portion, const stored_run& run) {
    warp_memory& own = warps_[warp_in_block()];
    const int lane = lane_in_warp();
    const unsigned up_to_lane = (2U << lane) - 1;
    const int skipped = (portion - portions_before_[group]) * portion_size;
    int end = sum_up_to_lane(run.end - run.start);
    const int total = __shfl_sync(all_lanes, end, warp_lanes - 1);
    end -= skipped;

    const bool is_met = run.end > run.start && end > 0;
    const int order = __popc(__ballot_sync(all_lanes, is_met) & up_to_lane) - 1;
    __syncwarp();
    if (lane < run_batch::size) own.ends[lane] = 0;
    __syncwarp();
    if (is_met) own.shifts[order] = run.end - end;
    if (is_met && end < cuda::std::min<std::int64_t>(portion_size, total - skipped))
      atomicOr(&own.ends[end / warp_lanes], 1U << end % warp_lanes);
    __syncwarp();

    run_batch batch{group,
                    first_ranks_[group] + skipped + lane,
                    (total - skipped - lane + warp_lanes - 1) / warp_lanes,
                    {}};
    int ended = 0;
#pragma unroll
    for (int k = 0; k < run_batch::size; ++k) {
      batch.positions[k] =
          k * warp_lanes + lane + own.shifts[ended + __popc(own.ends[k] & up_to_lane)];
      ended += __popc(own.ends[k]);
    }
    return batch;
  }

  warp_memory warps_[warps];
  int portions_before_[largest_block];
  int first_ranks_[largest_block];
  int portions_;
  int portions_of_warp_[warps];
};

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
