// Which tilings a kernel accepts, and which of its tiles each block takes.
#pragma once

#include <cstdint>

#include <warpfit/core/count.hpp>
#include <warpfit/sizing/index_range.hpp>
#include <warpfit/sizing/tiling.hpp>

namespace warpfit::detail {

inline constexpr int warp_lanes = 32;
inline constexpr unsigned all_lanes = 0xffffffffU;
inline constexpr int largest_block = 1024;

/// The second argument of __launch_bounds__, cut to what a multiprocessor can hold.
WARPFIT_HOST_DEVICE constexpr int resident_at_most(int blocks, [[maybe_unused]] int block_threads) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
  return static_cast<int>(lesser(blocks, largest_block / block_threads));
#else
  return blocks;
#endif
}

/// The multiples of `step` up to `most`.
struct accepted_values {
  int step = 1;
  int most = 1;
};

constexpr accepted_values exactly(int value) { return {value, value}; }

inline constexpr accepted_values any_block{1, largest_block};
inline constexpr accepted_values whole_warps{warp_lanes, largest_block};
inline constexpr accepted_values any_items{1, 65536};

struct tiling_rules {
  tiling defaults;
  accepted_values block_threads = any_block;
  accepted_values items_per_thread = any_items;
};

/// A path or tiling that cannot do this call, though another can.
class path_refused : public argument_error {
 public:
  using argument_error::argument_error;
};

/// The request with its block and items filled in from the defaults. Throws path_refused.
tiling complete_tiling(const char* operation, const tiling& request, const tiling_rules& rules);

constexpr std::int64_t tiles_for(std::int64_t items, const tiling& chosen) {
  return divide_up(items, std::int64_t{chosen.block_threads} * chosen.items_per_thread);
}

class tile_schedule {
 public:
  tile_schedule(std::int64_t tiles, std::int64_t blocks, loop kind)
      : tiles_{at_least_zero(tiles)}, blocks_{static_cast<unsigned>(blocks)} {
    if (kind == loop::block_stride && blocks > 0) {
      spacing_ = length_ = at_least_zero(divide_up(tiles, blocks));
      step_ = 1;
    }
  }

  WARPFIT_HOST_DEVICE std::int64_t tiles() const { return static_cast<std::int64_t>(tiles_); }
  WARPFIT_HOST_DEVICE std::int64_t blocks() const { return blocks_; }

  WARPFIT_HOST_DEVICE index_range of_block(unsigned block) const {
    const std::uint64_t first = block * spacing_;
    return {first, first + length_ < tiles_ ? first + length_ : tiles_, step_};
  }

 private:
  std::uint64_t tiles_;
  unsigned blocks_;
  unsigned step_ = blocks_;        // between a block's tiles
  std::uint64_t spacing_ = 1;      // between the first tiles of neighbouring blocks
  std::uint64_t length_ = tiles_;  // of the stretch that a block's tiles lie in
};

/// A range split into a head, whole packs, and a tail. Head and tail are its edge.
struct pack_split {
  std::int64_t size;
  std::int64_t head;
  std::int64_t packs;
  std::int64_t packed_items;

  WARPFIT_HOST_DEVICE std::int64_t edge_items() const { return size - packed_items; }
  WARPFIT_HOST_DEVICE std::int64_t edge_position(std::int64_t k) const {
    return k < head ? k : k + packed_items;
  }
};

/// `head` elements come before the first pack, and at least `tail` after the last.
constexpr pack_split split_into_packs(std::int64_t size, int pack_items, std::int64_t head,
                                      std::int64_t tail = 0) {
  const std::int64_t packs = greater(size - head - tail, 0) / pack_items;
  return {size, lesser(head, size), packs, packs * pack_items};
}

}  // namespace warpfit::detail
