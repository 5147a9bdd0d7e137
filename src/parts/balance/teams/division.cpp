#include <warpfit/parts/balance/teams/division.hpp>

#include <warpfit/runtime/dispatch/gpu_call.hpp>

namespace warpfit::detail {
namespace {

/// An upper bound, since the offsets may cover only a part of the input.
std::int64_t mean_length(const segment_offsets& offsets) { return offsets.limit / offsets.count; }

constexpr int most_turns = segment_division::most_turns;

struct ownership {
  int teams;  // in a block
  int ways_shift;
  int turns = 1;

  int block_segments() const { return (teams >> ways_shift) * turns; }
  std::int64_t blocks(const segment_offsets& offsets) const {
    return divide_up(offsets.count, block_segments());
  }

  /// On a device that would be left idle, more teams share a segment, down to two entries each.
  /// Long segments get two waves, so that the last blocks end close together.
  void widen(const segment_offsets& offsets, std::int64_t wave) {
    const std::int64_t mean = mean_length(offsets);
    const std::int64_t blocks = mean >= 256 ? 2 * wave : wave;
    while (2 << ways_shift <= teams && mean > 2 << ways_shift &&
           2 * offsets.count <= blocks * (teams >> ways_shift))
      ++ways_shift;
  }

  /// On a full device, several very short segments for each team repay the start of a block.
  void take_turns(const segment_offsets& offsets, std::int64_t wave, int most) {
    if (ways_shift != 0 || mean_length(offsets) >= 6) return;
    turns = static_cast<int>(within(divide_up(blocks(offsets), wave), 1, lesser(most, most_turns)));
  }
};

/// More helpers shorten the longest job, and cost time where no segment is long.
std::int64_t helpers_for(const segment_offsets& offsets, const team_block& block,
                         std::int64_t owners, int stretches, int least_stretch) {
  // Strips that run at different times would each fetch the sectors that they share.
  const std::int64_t least = offsets.is_uniform() && block.strips == 1         ? 2 * block.wave
                             : offsets.is_uniform() || owners < block.wave / 2 ? block.wave
                                                                               : block.wave / 2;
  const bool owners_take_long = block.threads >= 256 && mean_length(offsets) >= 12;
  const std::int64_t wanted = within(owners / (owners_take_long ? 8 : 32), greater(least, 1),
                                     (offsets.is_late() ? 1 : 4) * block.wave);
  const std::int64_t with_work = divide_up(offsets.limit, std::int64_t{stretches} * least_stretch);
  const std::int64_t scratch =
      fixed_workspace_bytes - allocation_alignment + block.input_bytes / 100;
  return greater(lesser(lesser(wanted, with_work), scratch / block.helper_bytes),
                 offsets.limit / segment_division::longest_stretch / stretches + 1);
}

void aim_search(segment_division& division, const segment_offsets& offsets, int threads) {
  const int thread_bits = bits_of(threads - 1);
  division.search_shift = static_cast<int>(greater(bits_of(offsets.count - 1) - thread_bits, 0));
  const auto real = [](std::int64_t n) { return static_cast<float>(n); };
  const float per_entry = real(offsets.count) / real(offsets.limit);
  division.guess_step =
      per_entry * real(division.stretches) * real(division.stretch_for(offsets.limit));
  // The widest strides that still look short.
  const auto stride =
      static_cast<std::int64_t>(per_entry * real(division.longest_short(offsets.limit)) / 2);
  division.guess_shift = static_cast<int>(within(bits_of(stride) - 1, 0, division.search_shift));
  division.guess_start =
      (division.guess_step - real(std::int64_t{threads} << division.guess_shift)) / 2;
}

segment_division divide(const segment_offsets& offsets, const team_block& block,
                        const ownership& owned, int always_short, int stretches,
                        int least_stretch) {
  segment_division division{};
  division.owners = owned.blocks(offsets);
  division.ways_shift = owned.ways_shift;
  division.block_segments = owned.block_segments();
  division.turns = owned.turns;
  division.expects_singles = mean_length(offsets) < 2;
  division.always_short = always_short;
  std::int64_t longest = offsets.is_uniform() ? offsets.length : offsets.limit;
  if (longest > always_short) {
    const std::int64_t helpers =
        helpers_for(offsets, block, division.owners, stretches, least_stretch);
    division.stretches = stretches;
    division.least_stretch = least_stretch;
    division.by_stretches = divider<std::int64_t>{helpers * stretches};
    division.trusts_mean = division.owners >= block.wave / 2 && !offsets.is_late();
    if (division.trusts_mean) division.by_half_count = divider<std::int64_t>{offsets.count / 2};
    if (const std::int64_t longest_short = division.longest_short(offsets.limit);
        longest > longest_short) {
      longest = longest_short;
      division.helpers = static_cast<int>(helpers);
      if (offsets.is_uniform() && !offsets.is_late()) division.owners = 0;
      aim_search(division, offsets, block.threads);
    } else {
      division.always_short = static_cast<int>(longest);
    }
  }
  if (offsets.is_late()) division.owners = lesser(division.owners, 2 * block.wave);
  // An owner that is alone adds its entries one by one: see folded_row.
  constexpr int longest_plain_sum = 4096;
  division.are_owners_alone = owned.ways_shift == 0 && longest <= longest_plain_sum;
  const bool has_rows = stretches == owned.teams;
  if (has_rows && !division.are_owners_alone && owned.turns > 1)
    return divide(offsets, block, {owned.teams, 0}, always_short, stretches, least_stretch);
  return division;
}

}  // namespace

segment_division divide_rows(const segment_offsets& offsets, const team_block& block, int teams,
                             int least_stretch) {
  ownership owned{teams, 0};
  owned.widen(offsets, block.wave);
  owned.take_turns(offsets, block.wave, block.threads / teams);
  return divide(offsets, block, owned, 32 << owned.ways_shift, teams, least_stretch);
}

segment_division divide_elements(const segment_offsets& offsets, const team_block& block,
                                 int usual_entries, int least_stretch) {
  const std::int64_t lanes = 2 * mean_length(offsets) / (2 * usual_entries - 1);
  // Indices may be local to their segment, and L1 holds the neighbourhoods of only a few.
  const bool takes_block = usual_entries <= 8 && lanes >= block.threads;
  ownership owned{block.threads,
                  bits_of(lesser(lanes, (takes_block ? block.threads : warp_lanes) - 1))};
  owned.widen(offsets, block.wave);
  owned.take_turns(offsets, block.wave, most_turns);
  const int ways = 1 << owned.ways_shift;
  const auto always_short =
      static_cast<int>(lesser(3 * usual_entries / 2, 32) * greater(ways, warp_lanes));
  segment_division division =
      divide(offsets, block, owned, always_short, block.threads / warp_lanes, least_stretch);
  division.longest_for_lanes =
      ways >= warp_lanes ? INT32_MAX : (usual_entries <= 8 ? 2 : 4) * usual_entries * ways;
  return division;
}

int widest_team(const segment_offsets& offsets, int threads) {
  const int usual = offsets.count == 1 ? 32 : 64;
  constexpr int rows_for_a_team = 64;
  const std::int64_t busy_teams = greater(offsets.count, offsets.limit / rows_for_a_team);
  return static_cast<int>(lesser(greater(threads / busy_teams, usual), threads));
}

}  // namespace warpfit::detail
