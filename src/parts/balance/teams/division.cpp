#include <warpfit/parts/balance/teams/division.hpp>

#include <algorithm>

#include <warpfit/runtime/dispatch/gpu_call.hpp>

namespace warpfit::detail {
namespace {

/// An upper bound, since the offsets may cover only a part of the input.
std::int64_t mean_length(const segment_offsets& offsets) { return offsets.limit / offsets.count; }

int always_short_for(const team_block& block, int ways) {
  if (block.has_rows()) return fitted::teams::short_for_a_team * ways;
  using elements = fitted::element_teams;
  const int for_a_lane =
      block.has_bags() ? elements::short_bag_for_a_lane : elements::short_for_a_lane;
  return for_a_lane * std::max(ways, warp_lanes);
}

/// The helpers that a call gets however few its owners are. `with_work` is the most that could
/// each get the least stretch.
std::int64_t least_helpers(const segment_offsets& offsets, const team_block& block,
                           std::int64_t owners, std::int64_t with_work) {
  // Strips that run at different times would each fetch the sectors that they share.
  if (offsets.is_uniform()) return block.strips == 1 ? 2 * block.wave : block.wave;

  const std::int64_t usual = owners < block.wave / 2 ? block.wave : block.wave / 2;
  if (block.has_rows() || (block.has_bags() && owners >= block.wave / 2)) return usual;

  // Each block takes a nanosecond to start, which tells on a short call.
  const std::int64_t few = block.has_bags() ? block.wave / 4 : block.kept_for_helpers();
  const std::int64_t beside_owners = owners < block.wave / 2 ? block.wave - owners : usual;
  return std::min(beside_owners,
                  std::max(few, with_work / fitted::element_teams::stretches_if_many));
}

/// More helpers shorten the longest job, but cost time where no segment is long.
std::int64_t helpers_for(const segment_offsets& offsets, const team_block& block,
                         const helper_budget& budget, std::int64_t owners, bool may_be_small) {
  const bool owners_take_long = block.has_rows() && block.threads >= fitted::row_teams::threads &&
                                mean_length(offsets) >= fitted::teams::long_owners_from;
  std::int64_t most = fitted::teams::helper_waves * block.wave;
  if (may_be_small) {
    // One wave leaves quickly. On rows, stretches must also stay short enough for an owner alone.
    const std::int64_t stretch = block.has_rows() ? team_block::longest_alone : offsets.limit;
    most = std::clamp(offsets.limit / (stretch * budget.stretches) + 1, block.wave, most);
  }
  const std::int64_t for_owners =
      owners / (owners_take_long ? fitted::teams::long_owners_for_a_helper
                                 : fitted::teams::owners_for_a_helper);
  const std::int64_t with_work =
      cuda::ceil_div(offsets.limit, std::int64_t{budget.stretches} * budget.least_stretch);
  const std::int64_t least = least_helpers(offsets, block, owners, with_work);
  const std::int64_t scratch =
      fixed_workspace_bytes - allocation_alignment + budget.input_bytes / 100;
  const std::int64_t wanted = std::min({std::max({for_owners, least, std::int64_t{1}}), most,
                                        with_work, scratch / budget.helper_bytes});
  return std::max(wanted, offsets.limit / segment_division::longest_stretch / budget.stretches + 1);
}

bool suits_lean_form(const segment_offsets& offsets) {
  return offsets.limit <= INT32_MAX && offsets.count <= INT32_MAX && offsets.array.width >= 4 &&
         !offsets.is_late();
}

/// Whether the input is so large, and the mean length that it suggests so great, that the offsets
/// may well cover only a small part. A plan for that mean could then be many times too slow. If it
/// is the true mean, such long segments lose little to the general form. A count on the device
/// has that form anyway, so on elements it takes only a mean for which threads would share a
/// segment.
bool doubts_plan(const segment_offsets& offsets, const team_block& block, std::int64_t owners,
                 bool is_lean) {
  using elements = fitted::element_teams;
  const int doubted = block.has_rows()               ? fitted::row_teams::doubted_mean
                      : is_lean && !block.has_bags() ? elements::doubted_mean_if_lean
                                                     : elements::doubted_mean;
  if (offsets.is_uniform()) return false;
  if (offsets.is_late() && !block.has_rows() && mean_length(offsets) >= block.usual_entries)
    return true;
  return offsets.limit > fitted::teams::doubted_entries && mean_length(offsets) >= doubted &&
         owners > 2 * block.wave;
}

/// The owners of the general form. They must be few enough to leave quickly if they turn out to
/// have nothing to do, and they all get the same number of rounds.
std::int64_t general_owners(const team_block& block, std::int64_t owners, bool may_be_small) {
  const int waves = !may_be_small      ? fitted::teams::general_waves
                    : block.has_rows() ? fitted::row_teams::unsure_waves
                                       : fitted::element_teams::unsure_waves;
  return owners == 0 ? 0 : cuda::ceil_div(owners, cuda::ceil_div(owners, waves * block.wave));
}

void aim_search(segment_division& division, const segment_offsets& offsets, int threads) {
  const int thread_bits = bits_of(threads - 1);
  division.search_shift =
      static_cast<int>(std::max<std::int64_t>(bits_of(offsets.count - 1) - thread_bits, 0));
  const auto real = [](std::int64_t n) { return static_cast<float>(n); };
  const float per_entry = real(offsets.count) / real(offsets.limit);
  division.guess_step =
      per_entry * real(division.stretches) * real(division.stretch_for(offsets.limit));
  // The widest strides that still look short.
  const auto stride =
      static_cast<std::int64_t>(per_entry * real(division.longest_short(offsets.limit)) / 2);
  division.guess_shift =
      static_cast<int>(std::clamp<std::int64_t>(bits_of(stride) - 1, 0, division.search_shift));
  division.guess_start =
      (division.guess_step - real(std::int64_t{threads} << division.guess_shift)) / 2;
}

}  // namespace

segment_division divide_segments(const segment_offsets& offsets, const team_block& block,
                                 const helper_budget& budget, bool may_be_lean) {
  segment_division division{};
  division.block = block;
  division.plan = block.plan_for(offsets, offsets.limit);
  division.always_short = always_short_for(block, 1 << division.plan.ways_shift);
  const auto owners = [&] { return cuda::ceil_div(offsets.count, division.plan.block_segments); };

  const bool is_lean = may_be_lean && suits_lean_form(offsets);
  division.doubts_plan =
      offsets.count <= INT32_MAX && doubts_plan(offsets, block, owners(), is_lean);
  division.is_general = division.doubts_plan || !is_lean;

  const bool may_be_small = offsets.is_late() || division.doubts_plan;

  std::int64_t longest = offsets.longest();
  if (longest > division.always_short) {
    const std::int64_t helpers = helpers_for(offsets, block, budget, owners(), may_be_small);
    division.stretches = budget.stretches;
    division.least_stretch = budget.least_stretch;
    division.by_stretches = divider<std::int64_t>{helpers * budget.stretches};
    // A count below its bound only lowers the mean that the device finds. But equal segments get
    // no helpers at all where their mean is trusted, and a few of them would need some.
    division.trusts_mean = offsets.count > 1 && owners() >= block.wave / 2 &&
                           !(offsets.is_late() && offsets.is_uniform());
    if (division.trusts_mean) division.by_half_count = divider<std::int64_t>{offsets.count / 2};
    if (const std::int64_t longest_short = division.longest_short(offsets.limit);
        longest > longest_short) {
      longest = longest_short;
      division.helpers = static_cast<int>(helpers);
      aim_search(division, offsets, block.threads);
    } else {
      division.always_short = static_cast<int>(longest);
    }
  }
  block.settle(division.plan, longest);

  const bool all_are_long = division.helpers != 0 && offsets.is_uniform() && !offsets.is_late();
  division.owners = all_are_long ? 0 : owners();
  // An owner counts the segments of all of its rounds in 32 bits.
  if (division.is_general && offsets.count <= INT32_MAX)
    division.owners = general_owners(block, division.owners, may_be_small);
  return division;
}

int widest_team(const segment_offsets& offsets, int threads) {
  using rows = fitted::row_teams;
  const int usual = offsets.count == 1 ? rows::lanes_in_one_segment : rows::lanes;
  const std::int64_t busy_teams =
      std::max<std::int64_t>(offsets.count, offsets.limit / rows::rows_for_a_team);
  return static_cast<int>(
      std::min<std::int64_t>(std::max<std::int64_t>(threads / busy_teams, usual), threads));
}

}  // namespace warpfit::detail
