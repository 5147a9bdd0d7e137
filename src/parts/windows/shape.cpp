#include <warpfit/parts/windows/shape.hpp>

namespace warpfit::detail {
namespace {

int log2_rows(std::int64_t bytes, const window_request& request) {
  return bits_of(greater(bytes / request.table_row_bytes, 1)) - 1;
}

/// The longest tile whose values and slots fit shared memory, as that gives the longest runs.
int tile_size_in(std::int64_t shared_bytes, const window_request& request) {
  constexpr int step = 4 * largest_block;
  const std::int64_t fitting = shared_bytes / (greater(request.entry_bytes, 4) + 2);
  return static_cast<int>(
      within(fitting / step * step, 0, window_shape::most_items * largest_block));
}

window_shape shape_of(const checked_indices& indices, const window_request& request, bool in_shared,
                      int tile_size, std::int64_t window_rows) {
  return {request.use,
          in_shared,
          indices.values.size,
          indices.limit,
          divide_up(indices.values.size, tile_size),
          tile_size,
          divider<int>{window_rows},
          static_cast<int>(divide_up(indices.limit, window_rows)),
          0,
          0};
}

std::optional<window_shape> in_shared(const thresholds& card, const checked_indices& indices,
                                      const window_request& request) {
  // With shorter runs, L2 gets about as many requests as it would for windows of its own.
  constexpr int least_run = 3;
  const std::int64_t room = card.shared_bytes - window_shape::reserve_in_shared;
  const int tile_size = tile_size_in(room, request);
  const int mark_bits = request.use == window_use::scatter ? 1 : 0;
  const std::int64_t fitting =
      lesser(room, card.shared_window_bytes) * 8 / (8 * request.table_row_bytes + mark_bits);
  const std::int64_t window_rows = lesser(fitting, 1 << 16) / 128 * 128;
  if (request.has_rows || tile_size == 0 || window_rows <= 0 ||
      divide_up(indices.limit, window_rows) * least_run > tile_size) {
    return std::nullopt;
  }
  window_shape shape = shape_of(indices, request, true, tile_size, window_rows);
  // Several jobs for each multiprocessor even out their sizes, but each has to open its window.
  const std::int64_t waves =
      within(shape.entries / (4 * window_rows * card.multiprocessors), 2, 16);
  shape.even_jobs = static_cast<int>(waves) * card.multiprocessors;
  return shape;
}

std::optional<window_shape> in_l2(const thresholds& card, const checked_indices& indices,
                                  const window_request& request) {
  // Few windows would mean few, long runs, which the device would take all at once.
  constexpr int least_windows = 256;
  constexpr int most_windows = 512;
  const std::int64_t usual_rows = card.l2_window_bytes / request.table_row_bytes;
  const std::int64_t window_rows = greater(lesser(usual_rows, indices.limit / least_windows),
                                           divide_up(indices.limit, most_windows));
  const int tile_size = tile_size_in(card.shared_bytes - window_shape::reserve_in_l2, request);
  if (window_rows > 2 * usual_rows || tile_size == 0) return std::nullopt;
  return shape_of(indices, request, false, tile_size, window_rows);
}

/// Atomics are slow even in L2, so many narrow values gain from windows in shared memory once the
/// table is several times what a block can cache.
bool outgrows_cache(const thresholds& card, const checked_indices& indices,
                    const window_request& request) {
  return request.use == window_use::merge && request.entry_bytes <= 4 &&
         indices.limit * request.table_row_bytes >= 2 * card.shared_bytes &&
         indices.values.size >= card.windowed_merge_entries;
}

}  // namespace

window_choice choose_windows(const thresholds& card, const checked_indices& indices,
                             const window_request& request) {
  if (indices.size() == 0 || indices.limit == 0) return {true};
  if (indices.limit > INT32_MAX || request.entry_bytes > widest_entry(request.use)) return {};
  std::optional<window_shape> shape = in_shared(card, indices, request);
  if (!shape) shape = in_l2(card, indices, request);
  if (!shape) return {};

  constexpr int sector_bytes = 32;
  const std::int64_t table_bytes = indices.limit * request.table_row_bytes;
  const bool is_large = table_bytes >= card.beyond_l2_bytes;
  shape->granule_shift = log2_rows(is_large ? card.granule_bytes : sector_bytes, request);

  // Below one index for every sector, too few share a DRAM access to pay for the extra passes.
  const bool are_many = indices.size() * sector_bytes >= table_bytes;
  const bool is_too_wide = request.use == window_use::gather && request.entry_bytes > 8 &&
                           table_bytes < card.far_beyond_l2_bytes;
  const bool misses = is_large || (shape->in_shared && outgrows_cache(card, indices, request));
  return {true, are_many && !is_too_wide && misses, shape};
}

}  // namespace warpfit::detail
