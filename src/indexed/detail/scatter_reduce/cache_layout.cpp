#include <warpfit/indexed/detail/scatter_reduce/cache_layout.hpp>

#include <algorithm>

namespace warpfit::detail {

cache_layout lay_out_cache(const thresholds& card, std::int64_t rows, std::int64_t cells_per_row,
                           std::int64_t cell_bytes, std::int64_t entries) {
  constexpr std::int64_t owner_bytes = sizeof(unsigned);
  const std::int64_t bytes = card.cache_bytes;
  const std::int64_t cells = rows * cells_per_row;
  if (cells == 0 || cells >= INT32_MAX) return {};
  const auto layout = [&](std::int64_t copied, std::int64_t copies, std::int64_t single) {
    const int copy_shift = bits_of(std::min<std::int64_t>(copies, warp_lanes)) - 1;
    const std::int64_t slots = cuda::round_up(copied, warp_lanes >> copy_shift);
    const std::int64_t owners = single == 0 ? 0 : slots + single;
    const std::int64_t values = (slots << copy_shift) + single;
    return cache_layout{static_cast<unsigned>(slots), static_cast<unsigned>(single), copy_shift,
                        static_cast<unsigned>(cells_per_row),
                        static_cast<int>(values * cell_bytes + owners * owner_bytes)};
  };
  // Clearing the cache must not outweigh the block's work.
  const std::int64_t most_values =
      std::min<std::int64_t>(bytes / cell_bytes, cuda::round_up(entries, warp_lanes));
  if (cells <= most_values) return layout(cells, most_values / cells, 0);

  // The hottest cells get a quarter of the room, in four copies each unless rows are very wide.
  // With one, their atomics would queue up and set the pace.
  const std::int64_t values =
      std::min<std::int64_t>(bytes / (cell_bytes + owner_bytes), most_values);
  const int hot_copies = values >= 16 * cells_per_row ? 4 : 1;
  const std::int64_t copied =
      cuda::round_up(std::max<std::int64_t>(values / 16, cells_per_row), warp_lanes);
  const std::int64_t single = (values - copied * hot_copies) / warp_lanes * warp_lanes;
  return single < cells_per_row ? cache_layout{} : layout(copied, hot_copies, single);
}

}  // namespace warpfit::detail
