// Sharing runs of any lengths evenly among warps.
#pragma once

#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_scan.cuh>

#include <warpfit/core/cub_names.cuh>
#include <warpfit/sizing/warp.hpp>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

using largest_block_scan = cub::BlockScan<int, largest_block, cub::BLOCK_SCAN_WARP_SCANS>;

/// Consecutive positions in memory.
struct stored_run {
  int start;
  int end;
};

/// A lane's share of a chunk: the entries of rank first, first + 32, ... Entry k exists if k <
/// count.
struct run_batch {
  static constexpr int size = 8;

  int group;
  int first;
  int count;
  int positions[size];
};

// Runs come in groups of 32, and a group's entries have consecutive ranks. They are cut into chunks
// of 256, across the ends of the runs, and a warp takes a chunk at a time. So every lane has eight
// loads in flight, whether the runs have three entries or a million.
//
// It lives in the shared memory of a block of 1,024 threads.
class run_walk {
 public:
  /// Thread g gives the ranks of group g, which may be none. A barrier must follow.
  __device__ void list(int first_rank, int end_rank) {
    int chunks_before = 0;
    int total = 0;
    largest_block_scan{block_scan_}.ExclusiveSum(
        (end_rank - first_rank + chunk_size - 1) / chunk_size, chunks_before, total);
    first_ranks_[threadIdx.x] = first_rank;
    chunks_before_[threadIdx.x] = chunks_before;
    if (threadIdx.x == 0) chunks_ = total;
  }

  /// Calls visit(batch) for this block's part of the chunks. run_of(group) is the lane's run.
  template <class RunOf, class Visit>
  __device__ void walk(int part, int parts, RunOf run_of, Visit visit) {
    const int step = parts * warps;
    const int coarse = chunks_before_[lane_in_warp() * warp_lanes];
    const auto last_up_to = [](int chunk, int before) {
      return __popc(__ballot_sync(all_lanes, before <= chunk)) - 1;
    };
    const auto group_of = [&](int chunk) {
      const int near = last_up_to(chunk, coarse) * warp_lanes;
      return near + last_up_to(chunk, chunks_before_[near + lane_in_warp()]);
    };
    int chunk = part * warps + warp_in_block();
    if (chunk >= chunks_) return;
    int group = group_of(chunk);
    stored_run run = run_of(group);
    for (bool is_last = false; !is_last;) {
      const run_batch batch = locate(group, chunk, run);
      chunk += step;
      is_last = chunk >= chunks_;
      if (!is_last) {
        group = group_of(chunk);
        run = run_of(group);
      }
      visit(batch);
    }
  }

 private:
  static constexpr int warps = largest_block / warp_lanes;
  static constexpr int chunk_size = run_batch::size * warp_lanes;

  struct warp_memory {
    alignas(16) unsigned ends[run_batch::size];  // a bit at each rank where a run ends
    int shifts[warp_lanes];                      // from a rank to its position, for each such run
    cub::WarpScan<int>::TempStorage scan;
  };

  __device__ run_batch locate(int group, int chunk, const stored_run& run) {
    warp_memory& own = warps_[warp_in_block()];
    const int lane = lane_in_warp();
    const unsigned up_to_lane = (2U << lane) - 1;
    const int skipped = (chunk - chunks_before_[group]) * chunk_size;
    int end = 0;
    int total = 0;
    cub::WarpScan<int>{own.scan}.InclusiveSum(run.end - run.start, end, total);
    end -= skipped;

    const bool is_met = run.end > run.start && end > 0;
    const int order = __popc(__ballot_sync(all_lanes, is_met) & up_to_lane) - 1;
    __syncwarp();
    if (lane < run_batch::size) own.ends[lane] = 0;
    __syncwarp();
    if (is_met) own.shifts[order] = run.end - end;
    if (is_met && end < lesser(chunk_size, total - skipped))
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
  int chunks_before_[largest_block];
  int first_ranks_[largest_block];
  int chunks_;
  largest_block_scan::TempStorage block_scan_;
};

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
