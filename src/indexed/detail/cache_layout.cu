#include <warpfit/indexed/detail/row_cache.cuh>

namespace warpfit::detail {

cache_layout lay_out_cache(const device_info& device, std::int64_t rows, std::int64_t cells_per_row,
                           std::int64_t cell_bytes, std::int64_t entries) {
  // Part of the multiprocessor's memory is left to L1, and clearing the cache must not outweigh
  // the block's work.
  constexpr std::int64_t most_bytes = 128 << 10;
  const std::int64_t bytes = lesser(most_bytes, device.shared_per_block.value());
  const std::int64_t cells = rows * cells_per_row;
  if (cells == 0 || cells >= UINT32_MAX) return {};
  const auto layout = [&](std::int64_t slots, int copy_shift, std::int64_t owner_bytes) {
    return cache_layout{static_cast<unsigned>(slots), static_cast<unsigned>(cells_per_row),
                        copy_shift, owner_bytes != 0,
                        static_cast<int>(slots * (cell_bytes + owner_bytes))};
  };
  const std::int64_t most_slots = lesser(bytes / cell_bytes, round_up(entries, warp_lanes));
  if (cells <= most_slots) {
    const auto copy_shift = static_cast<int>(bits_of(lesser(most_slots / cells, warp_lanes)) - 1);
    return layout(round_up(cells << copy_shift, warp_lanes), copy_shift, 0);
  }
  constexpr std::int64_t owner_bytes = sizeof(unsigned);
  const std::int64_t slots =
      lesser(bytes / (cell_bytes + owner_bytes), most_slots) / warp_lanes * warp_lanes;
  return slots < cells_per_row ? cache_layout{} : layout(slots, 0, owner_bytes);
}

}  // namespace warpfit::detail
