// How the route `chunks` divides the positions of segments of any lengths among blocks.
//
// A chunk is up to 1,024 listed segments. Its owner, one block, adds up their lengths. Mostly that
// gives a few thousand positions, and the owner visits them. A heavier chunk goes on a list, and a
// second launch of the same kernel shares the listed chunks out in equal pieces.
//
//   chunks    | 0 |  1 |                2 (heavy)                | 3 |
//   done by   |own| own| piece 0 | piece 1 | piece 2 | piece 3 |4|own|
//
// So nothing is searched where lengths are even, and the host never needs the total.
#pragma once

#include <warpfit/parts/balance/segment_list.hpp>
#include <warpfit/runtime/tuning/thresholds.hpp>
#include <warpfit/sizing/divider.hpp>

namespace warpfit::detail {

inline constexpr int chunk_threads = 256;

/// What an operation asks for. A place is a position, or for one that copies, a byte.
struct chunk_request {
  std::int64_t piece;              // in places
  std::int64_t expected = -1;      // places in all, if the host can tell
  std::int64_t most = -1;          // and a bound on them
  std::int64_t least_own = piece;  // an owner takes at least this much itself
  std::int64_t usual = 2 * piece;  // and this much of segments of the mean length
  std::int64_t scale = 1;          // places for each position
  std::int64_t strips = 1;         // of columns, which each have all of the chunks
  bool joins_pieces = true;        // whether a block may take neighbouring pieces as one
};

struct chunk_plan {
  int segments;  // in a chunk
  bool has_counts;
  int scale;
  divider<int> by_strips;
  int piece;
  int most_joined;
  int least_own;
  std::int64_t busy_segments;  // enough to give all multiprocessors some owners
  std::int64_t owners;

  // The bounds of the list, which is not needed if they are 0.
  std::int64_t most_heavy;
  std::int64_t most_pieces;

  /// What an owner takes itself. With few owners, less is enough to hold up the call.
  WARPFIT_HOST_DEVICE std::int64_t most_own_among(std::int64_t all) const {
    return std::int64_t{least_own} * (all >= 4 * busy_segments   ? 4
                                      : all >= 2 * busy_segments ? 2
                                                                 : 1);
  }

  static constexpr int piece_bits = 40;  // the list's head has the count of its chunks above them
};

/// Throws path_refused if there are too many chunks.
chunk_plan plan_chunks(const char* operation, const thresholds& card, const segment_list& list,
                       const chunk_request& request, int largest_chunk);

}  // namespace warpfit::detail
