#include <warpfit/runtime/tuning/thresholds.hpp>

#include <algorithm>

#include <warpfit/runtime/tuning/fitted.hpp>

namespace warpfit::detail {

thresholds thresholds_for(const device_info& device, span<const int> architectures) {
  using sizes = fitted::sizes;
  const auto scaled = [&](std::int64_t measured) {
    return measured * device.multiprocessors / sizes::multiprocessors;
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

  t.shared_window_bytes = std::min<std::int64_t>(t.shared_bytes, fitted::windows::shared_bytes);
  t.cache_bytes =
      std::min<std::int64_t>(t.shared_bytes - (3 << 10), fitted::scatter_reduce::cache_bytes);

  t.short_call_values = scaled(sizes::short_call_values);
  t.sorted_row_bytes = scaled(sizes::sorted_row_bytes);
  t.grouped_bytes = scaled(sizes::grouped_bytes);
  t.long_tile_indices = scaled(sizes::long_tile_indices);
  t.merge_path_entries = scaled(sizes::merge_path_entries);
  return t;
}

}  // namespace warpfit::detail
