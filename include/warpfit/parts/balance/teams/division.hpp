// How the route `teams` divides segments of any lengths among the blocks of one launch.
//
// Each segment has an owner, one or a few teams of threads, which finds it without a search. That
// is the plain kernel, and all that happens where lengths are even. An owner leaves a long segment
// to the helper blocks. Their teams each have an equal stretch of the covered entries, look up the
// segment in which it starts, and leave unless that is long. A segment's first helper also takes
// the entries before its stretch.
//
//   segments   | 0 | 1  |             2 (long)            | 3 |  4  |
//   stretches  0      1      2      3      4      5      6      7
//   done by    |own|own |  helper 2 |  3   |  4   |  5   |6|own| own |
//
// The length of a stretch is worked out on the device, so time follows what the offsets cover.
#pragma once

#include <warpfit/parts/balance/offsets.hpp>
#include <warpfit/sizing/divider.hpp>

namespace warpfit::detail {

struct segment_division {
  int helpers;     // blocks, which come first
  int ways_shift;  // 2^ways_shift teams own one segment together
  int always_short;
  int longest_for_lanes;  // on elements, owners leave a longer segment to their whole warp
  int block_segments;     // that one block owns
  int turns;              // the segments that an owner takes, one after another
  bool expects_singles;   // the mean length is below 2
  bool are_owners_alone;  // one team each, with a few thousand entries at most
  bool stages;            // see staged_bags.cuh
  std::int64_t owners;    // blocks

  int stretches;  // of each helper
  int least_stretch;
  divider<std::int64_t> by_stretches;  // of all helpers

  /// Where the owners keep the device busy, a segment of up to twice the mean length is short too.
  divider<std::int64_t> by_half_count;
  bool trusts_mean;

  /// The search starts with offsets that lie 2^search_shift apart.
  int search_shift;

  /// With even lengths, helper h would find its segments from guess_start + h * guess_step on, by
  /// looking at offsets that lie 2^guess_shift apart.
  float guess_start;
  float guess_step;
  int guess_shift;

  WARPFIT_HOST_DEVICE std::int64_t blocks() const { return helpers + owners; }

  /// Whether each thread is alone with a segment that has a good part of a cache line.
  bool suits_staging(const segment_offsets& offsets) const {
    return ways_shift == 0 && turns == 1 && offsets.limit >= 6 * offsets.count;
  }

  WARPFIT_HOST_DEVICE unsigned stretch_for(std::int64_t covered) const {
    const auto even = static_cast<unsigned>(by_stretches.divide(covered).quotient) + 1;
    return even > static_cast<unsigned>(least_stretch) ? even : least_stretch;
  }

  /// At least a stretch, so that one starts in every long segment.
  WARPFIT_HOST_DEVICE unsigned longest_short(std::int64_t covered) const {
    const std::int64_t usual = trusts_mean ? by_half_count.divide(covered).quotient : 0;
    return static_cast<unsigned>(
        greater(within(usual, always_short, longest_stretch), stretch_for(covered)));
  }

  static constexpr int most_turns = 4;

  /// It keeps every team's count of entries within an int.
  static constexpr int longest_stretch = 1 << 28;
};

/// What a kernel's block is like.
struct team_block {
  int threads;
  std::int64_t wave;          // the blocks that the device holds at once
  std::int64_t helper_bytes;  // of scratch
  std::int64_t input_bytes;
  std::int64_t strips = 1;  // which each have such blocks, and share the wave
};

/// On rows, a block has `teams`.
segment_division divide_rows(const segment_offsets& offsets, const team_block& block, int teams,
                             int least_stretch);

/// On elements, an owner's team is one thread, and a helper's is a warp. Segments of the mean
/// length get enough threads to leave each fewer than `usual_entries`.
segment_division divide_elements(const segment_offsets& offsets, const team_block& block,
                                 int usual_entries, int least_stretch);

/// The most lanes that a team should have. Narrower strips of a wide row give more teams to share a
/// long segment, and fewer states to hand over.
int widest_team(const segment_offsets& offsets, int threads);

}  // namespace warpfit::detail
