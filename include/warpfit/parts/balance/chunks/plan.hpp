// How the route `chunks` divides the positions of segments of any lengths among blocks.
//
// A chunk is up to 1,024 consecutive segments of the list. One block, its owner, adds up their
// lengths. That usually gives a few thousand positions, and the owner visits them itself. A chunk
// with many more is heavy: the owner puts it on a list, and a second launch of the same kernel cuts
// the listed chunks into equal pieces, which any block can take.
//
//   chunks    | 0 |  1 |                2 (heavy)                | 3 |
//   done by   |own| own| piece 0 | piece 1 | piece 2 | piece 3 |4|own|
//
// Where lengths are even, no block has to search the offsets for its work. The host never needs to
// know the total length.
#pragma once

#include <warpfit/parts/balance/segment_list.hpp>
#include <warpfit/runtime/tuning/fitted.hpp>
#include <warpfit/runtime/tuning/thresholds.hpp>
#include <warpfit/sizing/divider.hpp>

namespace warpfit::detail {

inline constexpr int chunk_threads = fitted::chunks::threads;

/// How an operation wants its work divided. Work is counted in places: a place is a position in a
/// segment, or a byte for an operation that copies bytes.
struct chunk_request {
  std::int64_t piece;              // the places in a piece
  std::int64_t expected = -1;      // places in all; -1 if the host cannot tell
  std::int64_t most = -1;          // a bound on the places; -1 if there is none
  std::int64_t least_own = piece;  // a chunk of up to this many places is never heavy
  std::int64_t usual = 2 * piece;  // the places to aim for in a chunk
  std::int64_t scale = 1;          // places for each position
  std::int64_t strips = 1;         // ranges of columns; each repeats all the chunks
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

  // Bounds on the heavy chunks and their pieces. If they are 0, the later passes are not launched.
  std::int64_t most_heavy;
  std::int64_t most_pieces;

  /// The most places that an owner visits itself, in a list of `all` segments. The limit is lower
  /// where there are few owners, because one slow owner then delays the whole call.
  WARPFIT_HOST_DEVICE std::int64_t most_own_among(std::int64_t all) const {
    return std::int64_t{least_own} * (all >= 4 * busy_segments   ? 4
                                      : all >= 2 * busy_segments ? 2
                                                                 : 1);
  }

  static constexpr int piece_bits = 40;  // see heavy_list
};

/// Throws path_refused if there are too many chunks.
chunk_plan plan_chunks(const char* operation, const thresholds& card, const segment_list& list,
                       const chunk_request& request, int largest_chunk);

}  // namespace warpfit::detail
