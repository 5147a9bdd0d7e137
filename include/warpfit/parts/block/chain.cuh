// Handing a reducer's state from tile to tile, within one kernel and in a fixed order.
//
// Each tile posts its total to global memory. The last tile of each group of 32 also posts the
// group's total, one level up, and so on for groups of groups. A tile then finds the state of all
// earlier tiles by merging at most 31 totals of each level:
//
//   before tile 1,090 = (the first 1,024 tiles) + (two groups of 32) + (tiles 1,088 and 1,089)
//
// Unlike in a decoupled look-back, no posted total depends on an earlier tile's prefix, so tiles
// never wait in a long line. The order of the merges depends on the tile's number alone, so
// floating results have the same bits in every run.
#pragma once

#include <warpfit/core/cache_hints.cuh>
#include <warpfit/parts/block/block_scan.cuh>
#include <warpfit/parts/block/hand_over.cuh>
#include <warpfit/parts/block/work_queue.cuh>
#include <warpfit/runtime/dispatch/gpu_call.hpp>

namespace warpfit::detail {

template <class State>
class tile_chain {
 public:
  /// If `is_ordered` is false, the chain only hands out tiles, and before() must not be called.
  /// Given `to_clear`, it leaves there the words that an earlier kernel is to set to 0.
  tile_chain(gpu_call& gpu, const tile_schedule& schedule, bool is_ordered = true,
             span<std::uint64_t>* to_clear = nullptr)
      : tiles_{schedule.tiles()},
        words_{1 + (is_ordered ? (tiles_ + tiles_ / (warp_lanes - 1)) * posted::words : 0)},
        blocks_{static_cast<unsigned>(schedule.blocks())},
        is_ordered_{is_ordered},
        draws_{schedule.blocks() < tiles_} {
    if (tiles_ > UINT32_MAX / 2)
      refuse<path_refused>(gpu.operation(), "the kernel takes ", UINT32_MAX / 2, " tiles, not ",
                           tiles_);
    if (tiles_ == 1 || !(is_ordered || draws_)) return;
    clears_ = words_ <= most_cleared;
    memory_ = clears_ ? gpu.zeroed_words(words_)
                      : std::get<0>(gpu.scratch(room_for<std::uint64_t>{words_}));
    if (clears_) return;
    if (to_clear != nullptr) {
      *to_clear = {memory_, words_};
    } else {
      gpu.zero(memory_, bytes_of<std::uint64_t>(words_));
    }
  }

  /// Calls work(tile) for each of the block's tiles. The whole block calls it. `work` returns false
  /// to stop, and must then do so for every later tile too.
  ///
  /// A tile may wait for earlier ones, so those must be running already. With a block for each tile
  /// they are, because blocks start in order. With fewer blocks, each block draws its next tile
  /// from a counter. But first one of its threads asks needed() how many tiles the call's counts
  /// leave. If the blocks are enough for those, nothing is drawn.
  template <class Needed, class Work>
  __device__ __forceinline__ void for_each_tile(Needed needed, Work work) const {
    for (unsigned tile = first_tile(needed); tile != no_tile && work(tile);) tile = next_tile();
    finish();
  }

  /// The steps of for_each_tile(), for a kernel that has other blocks after the chain's. The whole
  /// block calls each of them.
  static constexpr unsigned no_tile = UINT32_MAX;

  template <class Needed>
  __device__ __forceinline__ unsigned first_tile(Needed needed) const {
    if (!draws_) {
      if (threadIdx.x == 0) prefetch(blockIdx.x + words_lead);
      return blockIdx.x < tiles_ ? blockIdx.x : no_tile;
    }
    if (threadIdx.x == 0) used() = static_cast<unsigned>(within(needed(), 1, tiles_));
    __syncthreads();
    // Where no tile waits for another, a block's first needs no draw.
    const unsigned tile = is_ordered_ && draws() ? work_queue{counters()}.draw() : blockIdx.x;
    return tile < used() ? tile : no_tile;
  }

  __device__ __forceinline__ unsigned next_tile() const {
    if (!draws()) return no_tile;
    __syncthreads();
    const unsigned tile = work_queue{counters()}.draw() + (is_ordered_ ? 0 : blocks_);
    return tile < used() ? tile : no_tile;
  }

  __device__ __forceinline__ void finish() const {
    if (!clears_ || warp_in_block() != 0 || !(is_ordered_ || draws())) return;
    const unsigned blocks = draws_ ? min(used(), blocks_) : blocks_;
    if (blockIdx.x >= blocks) return;
    __syncwarp();
    unsigned& ended = counters()[1];
    const bool is_last = lane_in_warp() == 0 && add_acq_rel(ended, 1) == blocks - 1;
    if (__any_sync(all_lanes, is_last) == 0) return;
    for (int word = lane_in_warp(); word < words_; word += warp_lanes)
      posted_words{memory_}.post(word, 0);
  }

  WARPFIT_HOST_DEVICE unsigned blocks() const { return blocks_; }

  /// Whether a block may get more than one tile. It is known after first_tile().
  __device__ bool draws() const { return draws_ && used() > blocks_; }

  /// Prefetches the slots of a later tile's group into L2. One thread calls it, well ahead of that
  /// tile. The kernel's own data has evicted the slots since they were cleared, so the tiles that
  /// poll them would otherwise wait for DRAM.
  __device__ void prefetch(unsigned tile) const {
    if (tile % warp_lanes != 0 || tile >= tiles_ || words_ <= most_cleared) return;
    std::int64_t first = 0;
#pragma unroll 1
    for (auto size = static_cast<unsigned>(tiles_); size != 0 && tile % warp_lanes == 0;
         first += size, size /= warp_lanes, tile /= warp_lanes) {
      const auto slots = static_cast<int>(cuda::std::min<std::int64_t>(size - tile, warp_lanes));
      detail::prefetch_to_l2(memory_ + (first + tile) * posted::words,
                             (slots * posted::words + 1) * int{sizeof *memory_});
    }
  }

  /// Posts the tile's total, and returns the merged totals of all earlier tiles. The block's first
  /// warp calls it. Both `total` and the result are valid in lane 0.
  template <class R>
  __device__ __forceinline__ State before(const R& reducer, unsigned tile, State total) const {
    State earlier = reducer.identity();
    if (tiles_ == 1) return earlier;
    const posted totals{{memory_ + 1}};
    const unsigned lane = lane_in_warp();
    if (lane == 0) totals.post(tile, total);

    // A level has `size` slots from `first` on. `place` is the slot of the group that holds this
    // tile, counted from `first`.
    struct level {
      unsigned first;
      unsigned size;
      unsigned place;
    };
    const auto slot_of = [&](const level& at) {
      return at.first + at.place / warp_lanes * warp_lanes + lane;
    };
    const auto peek = [&](const level& at) {
      return lane < at.place % warp_lanes ? totals.peek(slot_of(at)) : typename posted::glimpse{};
    };
    level own{0, static_cast<unsigned>(tiles_), tile};
    auto seen = peek(own);
#pragma unroll 1
    for (bool ends_group = true; own.place != 0;) {
      const level above{own.first + own.size, own.size / warp_lanes, own.place / warp_lanes};
      const auto seen_above = peek(above);
      const State group = detail::warp_merge(reducer, lane < own.place % warp_lanes
                                                          ? totals.await(slot_of(own), seen)
                                                          : reducer.identity());
      earlier = reducer.merge(group, earlier);
      ends_group &= own.place % warp_lanes == warp_lanes - 1;
      if (ends_group && lane == 0)
        totals.post(above.first + above.place, reducer.merge(earlier, total));
      own = above;
      seen = seen_above;
    }
    return earlier;
  }

 private:
  using posted = posted_states<State>;

  __device__ unsigned* counters() const { return reinterpret_cast<unsigned*>(memory_); }

  __device__ static unsigned& used() {
    __shared__ unsigned tiles;
    return tiles;
  }

  static constexpr unsigned words_lead = 256;  // in tiles

  /// A chain of up to this many words uses the context's zeroed words, and its last block clears
  /// them again. That saves a memset before the launch.
  static constexpr int most_cleared = 2048;

  std::int64_t tiles_;
  std::int64_t words_;  // the first has the counters of drawn tiles and of ended blocks
  unsigned blocks_;
  bool is_ordered_;
  bool draws_;
  bool clears_ = false;
  std::uint64_t* memory_ = nullptr;
};

/// Sizes a chained launch. It has a block for each tile, except with a count on the device: most
/// tiles may then be empty, so one wave of blocks draws them.
inline tiled_launch size_chain(gpu_call& gpu, const tiling& chosen, std::int64_t tiles,
                               bool has_count, byte_count shared = {}) {
  const std::int64_t wave = resident_threads(gpu.device()) / chosen.block_threads;
  return gpu.size_launch(chosen, tiles, has_count ? wave : largest_count, shared);
}

/// How many tiles ahead a chained kernel should prefetch its input. Its blocks spend much of their
/// time waiting for earlier tiles, and DRAM would be idle meanwhile.
inline int lead_for(const gpu_call& gpu, std::int64_t tile_bytes) {
  return static_cast<int>(cuda::ceil_div(gpu.card().lead_bytes, tile_bytes));
}

}  // namespace warpfit::detail
