// How the owners of the route `chunks` hand their heavy chunks to the helpers, within one launch.
//
// The helpers are the last blocks of the grid. Blocks start in order, so when a helper waits for
// the owners, those are all running. Helpers draw their pieces from a counter, so when one waits
// for an earlier pass, its pieces are all in the hands of running blocks too.
#pragma once

#include <warpfit/parts/balance/chunks/segment_chunk.cuh>
#include <warpfit/parts/block/hand_over.cuh>

namespace warpfit::detail {

struct heavy_chunk {
  std::int64_t first_piece;
  std::int64_t end_piece;
  int slot;
  unsigned owner;
};

/// It is all 0 between calls.
struct heavy_counters {
  /// The slots of the list in the high bits, and the pieces in the low bits. One atomic therefore
  /// reserves both, so the piece numbers rise along the list and can be searched.
  std::uint64_t head;
  unsigned listed;  // owners' blocks that will add no more
  unsigned drawn;   // shares
  unsigned done;    // shares, of passes before the last
  unsigned ended;   // helpers
};

/// A block's current work, in shared memory. Registers are too scarce to hold it during a visit.
struct chunk_share {
  std::int64_t piece;  // the next one
  std::int64_t end_piece;
  int pass;  // 0 for an owner; past the last if a helper has nothing more to do
};

struct heavy_list {
  heavy_counters* counters;
  std::uint64_t* chunks;  // the owner in the high bits, the first piece in the low
  std::int64_t* starts;   // in positions, if the segments are concatenated
  unsigned helpers;

  /// Only bad offsets can overfill the list, and they have been reported.
  __device__ void add(const chunk_plan& plan, unsigned owner, std::int64_t start,
                      std::int64_t pieces) const {
    if (helpers == 0) return;
    const std::uint64_t before = atomicAdd(reinterpret_cast<unsigned long long*>(&counters->head),
                                           (1ULL << plan.piece_bits) + pieces);
    if (slots_in(before) < plan.most_heavy) {
      chunks[slots_in(before)] = std::uint64_t{owner} << plan.piece_bits | pieces_in(before);
      if (starts != nullptr) starts[slots_in(before)] = start;
    }
    __threadfence();
  }

  /// The thread that adds for its block calls it once, after the last time.
  __device__ void close() const {
    if (helpers != 0) atomicAdd(&counters->listed, 1);
  }

  /// One thread of a helper calls it, after a barrier, to replace a finished share with the next. A
  /// share is a few consecutive pieces in one pass.
  __device__ __forceinline__ void draw(const chunk_plan& plan, unsigned owner_blocks, int passes,
                                       chunk_share& share) const {
    if (share.pass == 0) {
      await_count(counters->listed, owner_blocks);
    } else if (share.pass < passes) {
      add_release(counters->done, 1);
    }
    const std::int64_t all =
        cuda::std::min<std::int64_t>(pieces_in(counters->head), plan.most_pieces);
    const auto clipped = static_cast<unsigned>(cuda::std::min<std::int64_t>(all, INT32_MAX));
    const auto joined = static_cast<unsigned>(cuda::std::max<std::int64_t>(
        min(clipped / (4 * helpers), plan.most_joined), (all >> 30) + 1));
    const auto shares = static_cast<unsigned>(cuda::ceil_div(all, std::int64_t{joined}));
    const unsigned drawn = all == 0 ? 0 : atomicAdd(&counters->drawn, 1);
    const int pass = drawn >= passes * shares ? passes + 1 : static_cast<int>(drawn / shares) + 1;
    if (pass > passes) {
      if (add_acq_rel(counters->ended, 1) == helpers - 1) *counters = {};
    } else if (pass > 1 && pass != share.pass) {
      await_count(counters->done, (pass - 1) * shares);
    }
    const std::int64_t piece = std::int64_t{drawn - (pass - 1) * shares} * joined;
    share = {piece, cuda::std::min<std::int64_t>(piece + joined, all), pass};
  }

  /// Finds the heavy chunk that holds a piece. The whole block calls it. In each round every thread
  /// probes one slot, which narrows the search by a factor of the block's size.
  __device__ heavy_chunk holder_of(const chunk_plan& plan, std::int64_t piece) const {
    const std::uint64_t head = counters->head;
    const auto all =
        static_cast<int>(cuda::std::min<std::int64_t>(slots_in(head), plan.most_heavy));
    int low = 0;
    for (int slots = all; slots > 1;) {
      const int stride = (slots + chunk_threads - 1) / chunk_threads;
      const int own = own_thread() * stride;
      const int passed =
          (__syncthreads_count(own < slots && pieces_in(chunks[low + own]) <= piece) - 1) * stride;
      low += passed;
      slots = min(stride, slots - passed);
    }
    return {pieces_in(chunks[low]), pieces_in(low + 1 < all ? chunks[low + 1] : head), low,
            static_cast<unsigned>(slots_in(chunks[low]))};
  }

 private:
  __device__ static int slots_in(std::uint64_t word) {
    return static_cast<int>(word >> chunk_plan::piece_bits);
  }
  __device__ static std::int64_t pieces_in(std::uint64_t word) {
    return static_cast<std::int64_t>(word & ((1ULL << chunk_plan::piece_bits) - 1));
  }
};

}  // namespace warpfit::detail
