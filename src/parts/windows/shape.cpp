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

std::optional<window_shape> in_shared(const device_info& device, const checked_indices& indices,
                                      const window_request& request) {
  // What is left to L1 holds the loads in flight. A little more would halve it on Hopper.
  constexpr std::int64_t most_window_bytes = 180 << 10;
  // With shorter runs, L2 gets about as many requests as it would for windows of its own.
  constexpr int least_run = 3;
  const std::int64_t room = device.shared_per_block.value() - window_shape::reserve_in_shared;
  const int tile_size = tile_size_in(room, request);
  const int mark_bits = request.use == window_use::scatter ? 1 : 0;
  const std::int64_t fitting =
      lesser(room, most_window_bytes) * 8 / (8 * request.table_row_bytes + mark_bits);
  const std::int64_t window_rows = lesser(fitting, 1 << 16) / 128 * 128;
  if (request.has_rows || tile_size == 0 || window_rows <= 0 ||
      divide_up(indices.limit, window_rows) * least_run > tile_size) {
    return std::nullopt;
  }
  window_shape shape = shape_of(indices, request, true, tile_size, window_rows);
  // Several jobs for each multiprocessor even out their sizes, but each has to open its window.
  const std::int64_t waves =
      within(shape.entries / (4 * window_rows * device.multiprocessors), 2, 16);
  shape.even_jobs = static_cast<int>(waves) * device.multiprocessors;
  return shape;
}

std::optional<window_shape> in_l2(const device_info& device, const checked_indices& indices,
                                  const window_request& request) {
  // Few windows would mean few, long runs, which the device would take all at once.
  constexpr int least_windows = 256;
  constexpr int most_windows = 512;
  // A window, the next one and the streams beside them share L2, whose two halves may each hold a
  // copy.
  const std::int64_t usual_rows = device.l2_cache.value() / 8 / request.table_row_bytes;
  const std::int64_t window_rows = greater(lesser(usual_rows, indices.limit / least_windows),
                                           divide_up(indices.limit, most_windows));
  const int tile_size =
      tile_size_in(device.shared_per_block.value() - window_shape::reserve_in_l2, request);
  if (window_rows > 2 * usual_rows || tile_size == 0) return std::nullopt;
  return shape_of(indices, request, false, tile_size, window_rows);
}

/// Atomics are slow even in L2, so many narrow values gain from windows in shared memory once the
/// table is several times what a block can cache.
bool outgrows_cache(const device_info& device, const checked_indices& indices,
                    const window_request& request) {
  constexpr int least_entries_each = 128 << 10;
  return request.use == window_use::merge && request.entry_bytes <= 4 &&
         indices.limit * request.table_row_bytes >= 2 * device.shared_per_block.value() &&
         indices.values.size >= std::int64_t{least_entries_each} * device.multiprocessors;
}

/// The widest rows of a gather gain only where hardly any of the table stays in L2.
bool is_too_wide(const device_info& device, std::int64_t table_bytes,
                 const window_request& request) {
  const bool is_near = request.use == window_use::gather && !is_beyond_l2(device, table_bytes / 4);
  return request.entry_bytes > (is_near ? 8 : widest_entry(request.use));
}

}  // namespace

std::optional<window_shape> shape_windows(const device_info& device, const checked_indices& indices,
                                          const window_request& request) {
  if (indices.limit > INT32_MAX) return std::nullopt;
  const std::int64_t table_bytes = indices.limit * request.table_row_bytes;
  if (is_too_wide(device, table_bytes, request)) return std::nullopt;
  const bool is_large = is_beyond_l2(device, table_bytes);
  // Below one index for every 32 bytes, too few share a DRAM access to pay for the extra passes.
  const bool are_many = indices.values.size * 32 >= table_bytes;
  if (!are_many || !(is_large || outgrows_cache(device, indices, request))) return std::nullopt;

  std::optional<window_shape> shape = in_shared(device, indices, request);
  if (!shape && is_large) shape = in_l2(device, indices, request);
  constexpr int sector_bytes = 32;
  if (shape) {
    shape->granule_shift =
        log2_rows(is_large ? device.l2_cache.value() / 6000 : sector_bytes, request);
  }
  return shape;
}

}  // namespace warpfit::detail
