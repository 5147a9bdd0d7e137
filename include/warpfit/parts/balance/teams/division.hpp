// How the route `teams` divides segments of any lengths among the blocks of one launch.
//
// A team is the threads that lie across one row; on elements it is a single thread. Each segment
// has an owner, which is one team or a few, and which finds it without a search. Where no segment
// is long, the owners do all of the work.
//
// An owner leaves a long segment to the helper blocks. The entries that the offsets cover are cut
// into equal stretches, one for each team of a helper, or on elements for each warp. The team looks
// up the segment in which its stretch starts, and has nothing to do unless that is a long one. The
// team of a segment's first stretch also takes the segment's entries before that stretch. In the
// picture, a number in the last line is that of a stretch.
//
//   segments   | 0 | 1  |             2 (long)            | 3 |  4  |
//   stretches  0      1      2      3      4      5      6      7
//   done by    |own|own |     2     |  3   |  4   |  5   |6|own| own |
//
// The host knows only bounds: a count may lie on the device, and the offsets may cover a small part
// of the input. So the length of a stretch is worked out on the device. Where the bounds could
// mislead it, the owners' plan is made there too, by the same function that the host uses.
#pragma once

#include <cstdint>

#include <warpfit/parts/balance/offsets.hpp>
#include <warpfit/runtime/tuning/fitted.hpp>
#include <warpfit/sizing/divider.hpp>
#include <warpfit/sizing/warp.hpp>

namespace warpfit::detail {

/// What a block needs to know to own segments.
struct owner_plan {
  int ways_shift;         // 2^ways_shift teams own one segment together
  int turns;              // how many segments an owner takes, one after another
  int block_segments;     // how many a block owns at a time
  int longest_for_lanes;  // on elements, owners leave a longer segment to their whole warp
  bool expects_singles;   // the mean length is below 2, and no segment is shared
  bool stages;            // whether warps read their bags together; see staged_bags.cuh
  bool are_owners_alone;  // each is one team, and has a few thousand entries at most

  // The members of segment_offsets. In the general form, late counts have been applied to them.
  std::int64_t count;
  /// The largest valid offset. Offsets are loaded without their sign, so negative ones exceed it.
  std::int64_t reach;
  std::int64_t length;
  std::int64_t limit;

  WARPFIT_HOST_DEVICE void cut_to(const segment_offsets& offsets) {
    count = offsets.count;
    length = offsets.length;
    limit = offsets.limit;
    reach = offsets.is_uniform() ? limit : cuda::std::min(limit, offsets.array.largest());
    expects_singles = ways_shift == 0 && limit < 2 * count;
  }
};

/// What a kernel's blocks are like.
struct team_block {
  /// An owner of rows that is alone adds its entries one by one, which suits only so many.
  static constexpr int longest_alone = 4096;

  int threads;
  int teams;                  // in an owner block
  int usual_entries;          // on elements, what an owner's thread should get at most; 0 on rows
  std::int64_t wave;          // the blocks that the device holds at once
  std::int64_t strips;        // of columns. Each has its own blocks, and `wave` is its share.
  bool is_by_column = false;  // on rows: a team is one thread, in a column-major matrix

  WARPFIT_HOST_DEVICE bool has_rows() const { return usual_entries == 0; }
  /// On elements, whether indices choose them.
  WARPFIT_HOST_DEVICE bool has_bags() const {
    return usual_entries <= fitted::element_teams::bag_entries;
  }

  /// Where owners can choose, they leave this much of a wave to the helpers, since a second wave
  /// costs a microsecond. Long bags and rows need more helpers than owners could spare.
  WARPFIT_HOST_DEVICE std::int64_t kept_for_helpers() const { return has_bags() ? 0 : wave >> 3; }

  /// The plan for offsets that cover so many entries. It takes their `count` as it stands, be it
  /// cut or a bound. It compares products in place of dividing, which a GPU is slow at.
  WARPFIT_HOST_DEVICE owner_plan plan_for(const segment_offsets& offsets,
                                          std::int64_t covered) const {
    using fit = fitted::teams;
    const std::int64_t count = offsets.count;
    const auto has_mean = [&](int length) { return covered >= length * count; };

    // On elements, a segment gets enough threads to leave each fewer than `usual_entries`. That is
    // at most a warp, but for very long bags: their indices may be local to each bag, and L1 holds
    // the neighbourhoods of only a few.
    const int usual = is_by_column ? fitted::row_teams::column_entries : usual_entries;
    const auto fills = [&](int ways) { return has_mean(((2 * usual - 1) * ways + 1) / 2); };
    const int most_ways = has_rows()                     ? (is_by_column ? warp_lanes : 1)
                          : has_bags() && fills(threads) ? threads
                                                         : warp_lanes;
    int shift = 0;
    WARPFIT_KEEP_ROLLED
    while (1 << shift < most_ways && fills(1 << shift)) ++shift;

    // On a device that would be left idle, more teams share a segment, down to two entries each.
    // Long segments get two waves, so that the last blocks end close together.
    const std::int64_t for_owners = wave - kept_for_helpers();
    const std::int64_t blocks = has_mean(fit::two_waves_from) ? 2 * wave : for_owners;
    WARPFIT_KEEP_ROLLED
    while (2 << shift <= teams && has_mean((2 << shift) + 1) &&
           2 * count <= blocks * (teams >> shift))
      ++shift;

    // On a full device, several very short segments for each team repay the start of a block.
    int turns = 1;
    const bool takes_turns = shift == 0 && !has_mean(fit::turns_below);
    WARPFIT_KEEP_ROLLED
    while (takes_turns && turns < fit::most_turns && count > turns * teams * for_owners &&
           (!has_rows() || (turns + 1) * teams <= threads))
      ++turns;

    const int for_a_lane = (has_bags() ? 2 : 4) * usual_entries;
    owner_plan plan{};
    plan.cut_to(offsets);
    plan.ways_shift = shift;
    plan.turns = turns;
    plan.block_segments = (teams >> shift) * turns;
    plan.longest_for_lanes = 1 << shift >= warp_lanes ? INT32_MAX : for_a_lane << shift;
    plan.expects_singles = !has_mean(2);
    return plan;
  }

  /// Completes a plan, once the longest segment that an owner may meet is known.
  WARPFIT_HOST_DEVICE void settle(owner_plan& plan, std::int64_t longest) const {
    plan.are_owners_alone = plan.ways_shift == 0 && longest <= longest_alone;
    if (!has_rows() || plan.are_owners_alone) return;
    plan.turns = 1;
    plan.block_segments = teams >> plan.ways_shift;
  }
};

/// How one launch is divided among owners and helpers. The host makes it, in divide_segments.
struct segment_division {
  /// It keeps every team's count of entries within an int.
  static constexpr int longest_stretch = 1 << 28;

  // What every owner reads comes first, so that it lies in one line of the constant cache.
  int helpers;       // these blocks come first
  int always_short;  // no segment up to this length is left to the helpers
  owner_plan plan;

  team_block block;
  std::int64_t owners;  // blocks
  bool is_general;      // whether it needs the general form of the kernel; see owners.cuh
  bool doubts_plan;     // then `plan` is only a guess from the bounds, and each owner makes its own

  int stretches;  // of each helper
  int least_stretch;
  divider<std::int64_t> by_stretches;  // of all helpers

  /// Where the owners keep the device busy, a segment of up to twice the mean length is short too.
  divider<std::int64_t> by_half_count;
  bool trusts_mean;

  /// A helper's search starts with offsets that lie 2^search_shift apart.
  int search_shift;
  /// With even lengths, helper h would find its segments from guess_start + h * guess_step on, by
  /// looking at offsets that lie 2^guess_shift apart.
  float guess_start;
  float guess_step;
  int guess_shift;

  WARPFIT_HOST_DEVICE std::int64_t blocks() const { return helpers + owners; }

  WARPFIT_HOST_DEVICE unsigned stretch_for(std::int64_t covered) const {
    const auto even = static_cast<unsigned>(by_stretches.divide(covered).quotient) + 1;
    return even > static_cast<unsigned>(least_stretch) ? even : least_stretch;
  }

  /// The longest segment that its owner takes. It is at least a stretch, so that a stretch starts
  /// in every longer one.
  WARPFIT_HOST_DEVICE unsigned longest_short(std::int64_t covered) const {
    const std::int64_t usual = trusts_mean ? by_half_count.divide(covered).quotient : 0;
    return static_cast<unsigned>(cuda::std::max<std::int64_t>(
        within(usual, always_short, longest_stretch), stretch_for(covered)));
  }
};

/// What the helpers of a launch may use.
struct helper_budget {
  int stretches;              // of each helper, one for a team or, on elements, for a warp
  int least_stretch;          // in entries
  std::int64_t helper_bytes;  // the scratch that one needs
  std::int64_t input_bytes;   // all together get a hundredth of this, beside the fixed workspace
};

/// `may_be_lean` says whether the reader and the number of columns suit the lean form.
segment_division divide_segments(const segment_offsets& offsets, const team_block& block,
                                 const helper_budget& budget, bool may_be_lean);

/// The most lanes that a team should have. Narrower strips of a wide row give more teams to share a
/// long segment, and fewer states to hand over.
int widest_team(const segment_offsets& offsets, int threads);

}  // namespace warpfit::detail
