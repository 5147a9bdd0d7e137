#include <warpfit/parts/balance/chunks/plan.hpp>

#include <algorithm>

#include <warpfit/sizing/tiling_rules.hpp>

namespace warpfit::detail {

chunk_plan plan_chunks(const char* operation, const thresholds& card, const segment_list& list,
                       const chunk_request& request, int largest_chunk, int resident) {
  constexpr std::int64_t most_owners = (std::int64_t{1} << (64 - chunk_plan::piece_bits)) - 1;
  constexpr std::int64_t affordable_owners = 1 << 15;  // their heavy list fits the fixed workspace
  chunk_plan plan{};
  plan.scale = static_cast<int>(request.scale);
  plan.by_strips = divider<int>{request.strips};
  plan.most_joined = request.joins_pieces ? 8 : 1;
  plan.least_piece = static_cast<int>(request.piece);
  plan.piece_share = request.most_pieces == 0 ? 0 : 1.0F * request.strips / request.most_pieces;
  plan.least_own = static_cast<int>(request.least_own);
  plan.usual = static_cast<int>(request.usual);
  plan.fewest = request.fewest != 0 ? static_cast<float>(request.fewest)
                                    : static_cast<float>(request.least_own) / 4;
  plan.largest_chunk = largest_chunk;
  plan.wave = resident * card.multiprocessors;
  plan.expected = request.expected;

  plan.most_chunks = largest_count;
  const std::int64_t chunks = cuda::ceil_div(std::max<std::int64_t>(list.size(), 1),
                                             plan.segments_for(list.size(), request.expected));
  if (chunks > most_owners / request.strips) {
    refuse<path_refused>(operation, "the kernel takes ", most_owners, " chunks, not ", chunks,
                         " of ", request.strips, " strips each");
  }
  // Chunks of few segments would be nearly empty if those are far shorter than the bounds suggest.
  const bool has_few_each = chunks * fitted::chunks::doubted_segments >= list.size() &&
                            request.expected * request.strips >= plan.wave * request.usual;
  plan.measures = !list.is_ordered && !list.offsets.is_uniform() &&
                  (request.expected < 0 || has_few_each || list.offsets.may_cover_little());
  plan.is_late = plan.measures || list.is_late();
  plan.most_chunks = chunks;
  if (plan.is_late)
    plan.most_chunks = std::max(chunks, std::min(list.size(), affordable_owners / request.strips));
  plan.sizes = plan.sizes_for(list.size(), request.expected);

  if (request.most < 0) {
    plan.most_heavy = plan.most_chunks * request.strips;
    plan.most_pieces = std::int64_t{1} << chunk_plan::piece_bits;
  } else if (request.most > request.least_own) {
    const std::int64_t most_own = plan.is_late ? request.least_own : plan.sizes.most_own;
    plan.most_heavy = std::min(plan.most_chunks, request.most / most_own) * request.strips;
    // Where pieces grow with the work, less work can make as many.
    const std::int64_t whole_pieces = std::min(
        request.most / request.piece * request.strips,
        std::max(request.most / plan.sizes.piece * request.strips, request.most_pieces + 1));
    plan.most_pieces = plan.most_heavy == 0 ? 0 : whole_pieces + plan.most_heavy;
  }
  return plan;
}

}  // namespace warpfit::detail
