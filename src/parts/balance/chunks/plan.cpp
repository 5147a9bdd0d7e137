#include <warpfit/parts/balance/chunks/plan.hpp>

#include <algorithm>

#include <warpfit/sizing/tiling_rules.hpp>

namespace warpfit::detail {
namespace {

/// The segments in a chunk. At the mean length they should add up to `request.usual` places, or to
/// fewer where chunks of that size would be too few to fill the device.
std::int64_t segments_in_chunk(const thresholds& card, const segment_list& list,
                               const chunk_request& request, int largest_chunk) {
  if (request.expected < 0) return largest_chunk;
  const std::int64_t share =
      std::clamp<std::int64_t>(request.expected * request.strips / (6 * card.multiprocessors),
                               request.least_own / 4, request.usual);
  const double mean = static_cast<double>(std::max<std::int64_t>(request.expected, 1)) /
                      static_cast<double>(std::max<std::int64_t>(list.size(), 1));
  const double wanted = std::min(static_cast<double>(share) / mean, 1.0 * largest_chunk);
  return std::max<std::int64_t>(static_cast<std::int64_t>(wanted), 1);
}

}  // namespace

chunk_plan plan_chunks(const char* operation, const thresholds& card, const segment_list& list,
                       const chunk_request& request, int largest_chunk) {
  constexpr std::int64_t most_owners = (std::int64_t{1} << (64 - chunk_plan::piece_bits)) - 1;
  chunk_plan plan{};
  plan.segments = static_cast<int>(segments_in_chunk(card, list, request, largest_chunk));
  plan.has_counts = list.is_late();
  const std::int64_t chunks = std::max<std::int64_t>(cuda::ceil_div(list.size(), plan.segments), 1);
  if (chunks > most_owners / request.strips) {
    refuse<path_refused>(operation, "the kernel takes ", most_owners, " chunks, not ", chunks,
                         " of ", request.strips, " strips each");
  }
  plan.scale = static_cast<int>(request.scale);
  plan.by_strips = divider<int>{request.strips};
  plan.piece = static_cast<int>(request.piece);
  plan.most_joined = request.joins_pieces ? 8 : 1;
  plan.least_own = static_cast<int>(request.least_own);
  plan.busy_segments = cuda::ceil_div(2 * card.multiprocessors * plan.segments, request.strips);
  plan.owners = chunks * request.strips;

  if (request.most < 0) {
    plan.most_heavy = plan.owners;
    plan.most_pieces = std::int64_t{1} << chunk_plan::piece_bits;
  } else if (request.most > request.least_own) {
    const std::int64_t most_own = plan.most_own_among(plan.has_counts ? 0 : list.size());
    plan.most_heavy = std::min<std::int64_t>(chunks, request.most / most_own) * request.strips;
    plan.most_pieces = request.most / request.piece * request.strips + plan.most_heavy;
    if (plan.most_heavy == 0) plan.most_pieces = 0;
  }
  return plan;
}

}  // namespace warpfit::detail
