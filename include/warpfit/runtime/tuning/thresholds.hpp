// Every figure that a choice of route depends on, for one device and the code that runs on it.
//
// Each was set on an H100 by the benchmark case that its comment names. Sizes in bytes follow the
// device's caches. Sizes at which one route's speed repays its launches follow the number of
// multiprocessors.
#pragma once

#include <cstdint>

#include <warpfit/core/span.hpp>
#include <warpfit/runtime/device.hpp>

namespace warpfit::detail {

struct thresholds {
  /// The latest architecture that the call was built for and the device has, as __CUDA_ARCH__ gives
  /// it. The driver may run an older one, so only speed may depend on this.
  int architecture;
  int multiprocessors;
  std::int64_t shared_bytes;  ///< the most for one block

  /// A table from this size on misses L2 too often to be used directly (gather_random).
  std::int64_t beyond_l2_bytes;
  /// What L2 keeps of a table beside the streams (gather_random at other sizes).
  std::int64_t kept_in_l2_bytes;
  /// The windows' launches take as long as this many entries do. A card with more L2 is faster, and
  /// so does more in that time (the map's points of 2.6 million).
  std::int64_t window_setup_entries;
  /// A zip's tables stay in L2 together up to this size (gather_zip_of_3).
  std::int64_t together_in_l2_bytes;
  /// A window in L2. It shares that with the next one and with the streams beside them, and L2's
  /// two halves may each hold a copy (scatter_rows_3).
  std::int64_t l2_window_bytes;

  /// How far ahead of its tiles a scan or a selection prefetches (scan_f32).
  std::int64_t lead_bytes;

  /// A window in shared memory. What is left to L1 holds the loads in flight (gather_random).
  std::int64_t shared_window_bytes;
  /// A block's cache in scatter_reduce, which leaves the rest to L1 (scatter_add_zipf).
  std::int64_t cache_bytes;

  /// Up to so many values, a kernel gains more from an early start than its share of L1 can cost it
  /// (the map in a graph).
  std::int64_t short_call_values;

  /// Grouping repays its launches from so many bytes of rows on, into an output that fits L2
  /// (the forms' reduce_by_index).
  std::int64_t grouped_bytes;
  /// Sorting repays itself for wide rows where so many bytes of the output are touched
  /// (scatter_add_rows_128).
  std::int64_t sorted_row_bytes;
  /// The kernel's longer tiles pay from so many indices on (stencil_cube).
  std::int64_t long_tile_indices;
  /// The merge path repays its launches from so many elements on (segments_sum_of_32).
  std::int64_t merge_path_entries;
};

/// `architectures` are those that the call was compiled for, such as 800 and 900.
thresholds thresholds_for(const device_info& device, span<const int> architectures);

}  // namespace warpfit::detail
