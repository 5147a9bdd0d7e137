#include <warpfit/runtime/tuning/thresholds.hpp>

#include <algorithm>

namespace warpfit::detail {

thresholds thresholds_for(const device_info& device, span<const int> architectures) {
  constexpr int measured_multiprocessors = 132;
  const auto scaled = [&](std::int64_t measured) {
    return measured * device.multiprocessors / measured_multiprocessors;
  };
  const std::int64_t l2 = device.l2_cache.value();

  thresholds t{};
  for (const int compiled : architectures) {
    if (compiled <= 10 * device.compute_capability && compiled > t.architecture)
      t.architecture = compiled;
  }
  t.multiprocessors = device.multiprocessors;
  t.shared_bytes = device.shared_per_block.value();

  t.beyond_l2_bytes = l2 + l2 / 4;
  t.kept_in_l2_bytes = l2 * 3 / 5;
  t.window_setup_entries = l2 / 11;
  t.together_in_l2_bytes = l2 / 2;
  t.l2_window_bytes = l2 / 8;
  t.lead_bytes = l2 / 8;

  t.shared_window_bytes = std::min<std::int64_t>(t.shared_bytes, 180 << 10);
  t.cache_bytes = std::min<std::int64_t>(t.shared_bytes - (3 << 10), 192 << 10);

  t.sorted_row_bytes = scaled(1 << 29);
  t.long_tile_indices = scaled(1 << 26);
  t.merge_path_entries = scaled(24 << 20);
  return t;
}

}  // namespace warpfit::detail
