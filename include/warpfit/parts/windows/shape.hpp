// Whether to work window by window, and with what windows and tiles.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>

#include <warpfit/core/pack.hpp>
#include <warpfit/parts/read/checked_indices.hpp>
#include <warpfit/runtime/tuning/thresholds.hpp>
#include <warpfit/sizing/divider.hpp>
#include <warpfit/sizing/warp.hpp>

namespace warpfit::detail {

enum class window_use { gather, scatter, merge };

/// The widest entry, in bytes, that may go through windows. The limit is lower for a gather: on a
/// wide row the direct kernel wastes little of each DRAM access, so windows gain little.
constexpr int widest_entry(window_use use) {
  return use == window_use::gather ? 12 : widest_access;
}

/// The sizes of the data that would go through windows. A zip's columns go through one after
/// another, so its widest column decides.
struct window_request {
  window_use use;
  std::int64_t table_row_bytes;
  std::int64_t entry_bytes;
  bool has_rows = false;  // whether an entry is a row of several words
};

/// How a stretch of indices meets the memory system.
struct locality {
  float requests;  // to L2, for each entry
  float misses;    // of L2, for each entry
  float pages;     // of DRAM that a few thousand entries in a row touch, for each entry
  float repeats;   // the share of those entries' requests that repeat an earlier sector
  bool has_hot_key;
  bool is_crowded;  // thousands of consecutive entries fall in a few of many windows
};

inline constexpr locality scattered_indices{1, 1, 1, 0, false, false};

/// The time of an entry on either route, in picoseconds on an H100. Only the ratios matter.
struct route_costs {
  static constexpr float margin = 1.1F;  // it makes a close call go directly

  int sector_shift;  // from a row to its sector of 32 bytes
  int horizon;       // the entries over which L2 remembers a sector
  float stream;
  float request;
  float miss;
  float repeat;       // added to a repeated request: L1 serves a load, and stores queue up
  float most_misses;  // since a part of the table stays in L2 whatever the order
  float binning;
  float setup;  // the windows' launches and their pass over the table, for all entries together
  bool avoids_hot_keys;

  /// The cost on the direct route. Nearly half of a miss goes to opening a DRAM page, and nearby
  /// entries that share a page pay for that once.
  WARPFIT_HOST_DEVICE float direct(const locality& seen) const {
    const float misses = fminf(seen.misses, most_misses);
    const float fetching = miss * (0.55F * misses + 0.45F * fminf(misses, seen.pages));
    return stream + (request * seen.requests + fetching) * (1 + repeat * seen.repeats);
  }

  /// The cost with windows. Neighbouring entries in one window contend for its counter during
  /// binning. Crowded entries make a few long runs, which balance badly. A hot key's atomics queue
  /// up in its window, whereas the direct kernel merges them in a cache first.
  WARPFIT_HOST_DEVICE float windows(const locality& seen, std::int64_t entries) const {
    const float usual =
        margin * (setup / static_cast<float>(entries) + binning * (1.4F - 0.4F * seen.requests));
    return usual * (seen.is_crowded ? 3.0F : avoids_hot_keys && seen.has_hot_key ? 2.0F : 1.0F);
  }
};

/// A tile is a stretch of entries, and a window a stretch of the table. A run is the entries of one
/// tile in one window. A band is 32 tiles, one for each lane of a warp. With a count on the device,
/// `entries` and `tiles` are bounds.
struct window_shape {
  static constexpr int most_items = 32;  // indices of each thread while binning

  // The shared memory that the kernels take beside a tile or a window.
  static constexpr int reserve_in_l2 = 3 << 10;       // the windows' counters
  static constexpr int reserve_in_shared = 15 << 10;  // a run_walk

  window_use use;
  bool in_shared;  // else a window lies in L2
  std::int64_t entries;
  std::int64_t table_rows;
  std::int64_t tiles;
  int tile_size;
  divider<int> by_window;  // from a row to its window and its place there
  int windows;
  int multiprocessors;
  route_costs costs;

  WARPFIT_HOST_DEVICE int window_rows() const { return by_window.divisor(); }
  std::int64_t bands() const { return cuda::ceil_div(tiles, warp_lanes); }

  /// The jobs to aim for in shared memory, of which each window gets its share. Several for each
  /// multiprocessor even out their sizes, but each has to open its window.
  WARPFIT_HOST_DEVICE int jobs_for(std::int64_t used) const {
    const std::int64_t of_a_wave = std::int64_t{4} * window_rows() * multiprocessors;
    return static_cast<int>(within(used / of_a_wave, 2, 16)) * multiprocessors;
  }

  /// The fewest entries for which windows pay, if they are scattered.
  std::int64_t least_entries() const {
    const float gain = costs.direct(scattered_indices) / costs.margin - costs.binning;
    return gain > 0 ? static_cast<std::int64_t>(fminf(costs.setup / gain, 1e18F)) + 2
                    : largest_count;
  }

  /// The length of a tile's row of run starts: one for each window, then the end of the last run.
  /// That end is repeated up to a multiple of 32, which keeps a warp's accesses aligned.
  WARPFIT_HOST_DEVICE int edges() const { return (windows + warp_lanes) & -warp_lanes; }
  std::int64_t padded_entries() const { return tiles * tile_size; }

  // The dynamic shared memory of each kernel, for rows of that many bytes.

  /// Binning holds a tile's places and the windows' counters. If rows are binned too, it reuses
  /// that memory for them, and keeps each entry's slot.
  std::int64_t bytes_to_bin(std::int64_t row_bytes) const {
    const std::int64_t places = tile_size * (in_shared ? 2 : 4) + 4 * windows;
    const std::int64_t slots = row_bytes == 0 ? 0 : 2 * tile_size;
    return cuda::std::max<std::int64_t>(
        cuda::std::max<std::int64_t>(places, tile_size * row_bytes) + slots, 4 * tile_size);
  }

  /// A scatter also keeps one bit for each row of its window. This is the number of words for those
  /// bits, padded to 16 bytes.
  WARPFIT_HOST_DEVICE static int mark_words(int rows) { return (rows + 127) / 128 * 4; }
  std::int64_t bytes_to_walk(std::int64_t row_bytes) const {
    return window_rows() * row_bytes +
           (use == window_use::scatter ? 4 * mark_words(window_rows()) : 0);
  }

  /// Restoring the order holds a tile's rows and the fill value, and with windows in L2 also the
  /// slots.
  std::int64_t bytes_to_restore(std::int64_t row_bytes) const {
    return tile_size * (row_bytes + (in_shared ? 0 : 2)) + widest_access;
  }
};

/// Whether a call can go window by window, and whether that would pay if its indices were
/// scattered.
struct window_choice {
  bool is_possible = false;
  bool pays = false;
  std::optional<window_shape> shape = {};  // none if there is nothing to order
};

window_choice choose_windows(const thresholds& card, const checked_indices& indices,
                             const window_request& request);

}  // namespace warpfit::detail
