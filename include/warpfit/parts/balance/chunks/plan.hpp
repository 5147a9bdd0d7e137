// How the route `chunks` divides the positions of segments of any lengths among blocks.
//
// A chunk is up to 1,024 consecutive segments of the list. One block, its owner, adds up their
// lengths. That usually gives a few thousand positions, and the owner visits them itself. A chunk
// with many more is heavy: the owner puts it on a list. The last blocks of the launch are
// helpers, which take equal pieces of the listed chunks.
//
//   chunks    | 0 |  1 |                2 (heavy)                | 3 |
//   done by   |own| own| piece 0 | piece 1 | piece 2 | piece 3 |4|own|
//
// Where lengths are even, no block has to search the offsets for its work. The host never needs to
// know the total length. Where its bounds may mislead it, as with a count on the device or offsets
// that cover a small part of the input, each block sizes the chunks again from what they do cover.
#pragma once

#include <cmath>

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
  std::int64_t most_pieces = 0;    // if not 0, pieces grow so that there are about so many at most
  std::int64_t fewest = 0;         // the places to aim for in a small call; if 0, least_own / 4
};

struct chunk_sizes {
  int segments;  // in a chunk
  int piece;
  int most_own;  // the most places that an owner visits itself
  unsigned owners;
};

struct chunk_plan {
  chunk_sizes sizes;  // by the bounds
  bool is_late;       // then the device works them out again
  bool measures;      // from the offsets, and not from `expected`
  int scale;
  divider<int> by_strips;
  int most_joined;

  // From the request, the Work and the device.
  int least_piece;
  float piece_share;  // of all places
  int least_own;
  int usual;
  float fewest;
  int largest_chunk;
  int wave;
  std::int64_t expected;

  // Bounds. If the last two are 0, there are no helpers.
  std::int64_t most_chunks;
  std::int64_t most_heavy;
  std::int64_t most_pieces;

  /// The places to aim for in a chunk: the usual number, or fewer where the chunks would then be
  /// too few for one wave.
  WARPFIT_HOST_DEVICE float share_of(std::int64_t places) const {
    const float even = 1.05F * static_cast<float>(places) * by_strips.divisor() / wave;
    return fminf(fmaxf(even, fewest), static_cast<float>(usual));
  }

  /// For a list of `count` segments with so many places, which are -1 if that is unknown.
  WARPFIT_HOST_DEVICE int segments_for(std::int64_t count, std::int64_t places) const {
    if (places <= 0) return largest_chunk;
    const float wanted =
        ceilf(share_of(places) * static_cast<float>(count) / static_cast<float>(places) - 0.5F);
    const std::int64_t least = count <= most_chunks ? 1 : cuda::ceil_div(count, most_chunks);
    return static_cast<int>(
        within(static_cast<std::int64_t>(fminf(wanted, 1e9F)), least, largest_chunk));
  }

  WARPFIT_HOST_DEVICE chunk_sizes sizes_for(std::int64_t count, std::int64_t places) const {
    const int segments = segments_for(count, places);
    const std::int64_t chunks = count <= segments ? 1 : cuda::ceil_div(count, segments);
    const auto owners = static_cast<unsigned>(chunks * by_strips.divisor());
    const float piece = fminf(ceilf(piece_share * static_cast<float>(places)), 1 << 28);
    // One slow owner delays the whole call where there are few. But a usual chunk is never heavy.
    const std::int64_t waves = owners / static_cast<unsigned>(wave);
    const int slack = waves >= 2 ? 4 : waves == 1 ? 2 : 1;
    const auto twice_usual = static_cast<int>(2 * share_of(places));
    return {segments, cuda::std::max(static_cast<int>(piece), least_piece),
            cuda::std::max(slack * least_own, twice_usual), owners};
  }

#ifdef __CUDACC__
  __device__ __forceinline__ chunk_sizes late_sizes(const segment_list& given) const {
    const segment_list list = given.cut();
    const float share =
        static_cast<float>(list.size()) / fmaxf(static_cast<float>(given.size()), 1);
    const auto estimate = expected < 0 ? expected : static_cast<std::int64_t>(share * expected);
    return sizes_for(list.size(), measures && list.size() != 0 ? list.offsets.covered() : estimate);
  }
#endif

  static constexpr int piece_bits = 40;  // see heavy_list
};

/// Throws path_refused if there are too many chunks.
chunk_plan plan_chunks(const char* operation, const thresholds& card, const segment_list& list,
                       const chunk_request& request, int largest_chunk, int resident);

}  // namespace warpfit::detail
