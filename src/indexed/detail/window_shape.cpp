#include <warpfit/indexed/detail/windows.hpp>

namespace warpfit::detail {

std::optional<window_shape> shape_windows(const device_info& device, const checked_indices& indices,
                                          std::int64_t row_bytes, std::int64_t widest) {
  const std::int64_t l2 = device.l2_cache.value();
  const std::int64_t entries = indices.values.size;
  const std::int64_t table_bytes = indices.limit * row_bytes;
  // Below one index for every 32 bytes, too few share a DRAM access to pay for the extra passes.
  const bool are_many = entries * 32 >= table_bytes;
  if (table_bytes < l2 + l2 / 4 || !are_many || widest > 8 || indices.limit >= UINT32_MAX) {
    return std::nullopt;
  }

  const auto log2_rows = [&](std::int64_t bytes) {
    return bits_of(greater(bytes / row_bytes, 1)) - 1;
  };
  // A window, the next one and the streams beside them share L2, whose two halves may each hold a
  // copy.
  const int usual_shift = log2_rows(l2 / 6);
  // Few windows would mean few, long runs, which the device would take all at once.
  constexpr int least_windows = 256;
  const int shift =
      static_cast<int>(greater(lesser(usual_shift, bits_of(indices.limit / least_windows)),
                               bits_of((indices.limit - 1) / window_shape::most_windows)));
  if (shift > usual_shift + 1) return std::nullopt;

  // Longer tiles give longer runs in each window.
  constexpr std::int64_t static_shared = 4096;
  int tile_size = largest_block * window_shape::items;
  while (tile_size * greater(widest, 4) + static_shared > device.shared_per_block.value())
    tile_size /= 2;
  if (tile_size < window_shape::most_windows * window_shape::items) return std::nullopt;

  return window_shape{entries,
                      indices.limit,
                      divide_up(entries, tile_size),
                      tile_size,
                      shift,
                      static_cast<int>((indices.limit - 1) >> shift) + 1,
                      log2_rows(l2 / 6000)};
}

}  // namespace warpfit::detail
