#include <warpfit/parts/windows/shape.hpp>

#include <algorithm>

#include <warpfit/runtime/tuning/fitted.hpp>

namespace warpfit::detail {
namespace {

using window_fit = fitted::windows;

int log2_rows(std::int64_t bytes, const window_request& request) {
  return bits_of(std::max<std::int64_t>(bytes / request.table_row_bytes, 1)) - 1;
}

/// The longest tile whose values and slots fit shared memory, as that gives the longest runs.
int tile_size_in(std::int64_t shared_bytes, const window_request& request) {
  constexpr int step = 4 * largest_block;
  const std::int64_t fitting = shared_bytes / (std::max<std::int64_t>(request.entry_bytes, 4) + 2);
  return static_cast<int>(
      std::clamp<std::int64_t>(fitting / step * step, 0, window_shape::most_items * largest_block));
}

window_shape shape_of(const thresholds& card, const checked_indices& indices,
                      const window_request& request, bool in_shared, int tile_size,
                      std::int64_t window_rows) {
  return {request.use,
          in_shared,
          indices.values.size,
          indices.limit,
          cuda::ceil_div(indices.values.size, tile_size),
          tile_size,
          divider<int>{window_rows},
          static_cast<int>(cuda::ceil_div(indices.limit, window_rows)),
          card.multiprocessors,
          {}};
}

std::optional<window_shape> in_shared(const thresholds& card, const checked_indices& indices,
                                      const window_request& request) {
  const int least_run = request.use == window_use::gather ? window_fit::least_gathered_run
                                                          : window_fit::least_scattered_run;
  const std::int64_t room = card.shared_bytes - window_shape::reserve_in_shared;
  const int tile_size = tile_size_in(room, request);
  const int mark_bits = request.use == window_use::scatter ? 1 : 0;
  const std::int64_t fitting = std::min<std::int64_t>(room, card.shared_window_bytes) * 8 /
                               (8 * request.table_row_bytes + mark_bits);
  const std::int64_t window_rows = std::min<std::int64_t>(fitting, 1 << 16) / 128 * 128;
  if (request.has_rows || tile_size == 0 || window_rows <= 0 ||
      cuda::ceil_div(indices.limit, window_rows) * least_run > tile_size) {
    return std::nullopt;
  }
  return shape_of(card, indices, request, true, tile_size, window_rows);
}

std::optional<window_shape> in_l2(const thresholds& card, const checked_indices& indices,
                                  const window_request& request) {
  const std::int64_t usual_rows = card.l2_window_bytes / request.table_row_bytes;
  const std::int64_t window_rows = std::max<std::int64_t>(
      std::min<std::int64_t>(usual_rows, indices.limit / window_fit::least_in_l2),
      cuda::ceil_div(indices.limit, window_fit::most_in_l2));
  const int tile_size = tile_size_in(card.shared_bytes - window_shape::reserve_in_l2, request);
  if (window_rows > 2 * usual_rows || tile_size == 0) return std::nullopt;
  return shape_of(card, indices, request, false, tile_size, window_rows);
}

route_costs costs_of(const thresholds& card, const window_shape& shape,
                     const window_request& request) {
  const auto real = [](std::int64_t n) { return static_cast<float>(n); };
  const window_fit::costs each = request.use == window_use::gather    ? window_fit::gather
                                 : request.use == window_use::scatter ? window_fit::scatter
                                                                      : window_fit::merge;
  const float bytes = real(std::max<std::int64_t>(request.entry_bytes, 4));
  const float table_bytes = real(shape.table_rows * request.table_row_bytes);
  const float sectors = request.has_rows ? 1.2F : 1;  // a row may lie in two
  constexpr int sector_bytes = 32;
  route_costs costs{};
  costs.sector_shift = log2_rows(sector_bytes, request);
  costs.horizon =
      static_cast<int>(std::max<std::int64_t>(card.kept_in_l2_bytes / sector_bytes, 8192));
  costs.stream = window_fit::stream + window_fit::stream_per_byte * bytes;
  costs.request = sectors * each.request;
  costs.miss = sectors * each.miss;
  costs.repeat = each.repeat;
  costs.most_misses = std::max(1 - real(card.kept_in_l2_bytes) / table_bytes, 0.0F);
  costs.binning = shape.in_shared ? each.binning_in_shared + bytes
                                  : each.binning_in_l2 + each.binning_in_l2_per_byte * bytes;
  // Windows in shared memory pass over the whole table, and those in L2 over the lines that are
  // used.
  const float passed =
      shape.in_shared ? table_bytes : std::min(table_bytes, 256 * real(shape.entries));
  const float pass = shape.in_shared ? window_fit::pass_in_shared : each.pass_in_l2;
  costs.setup = 10 * real(card.window_setup_entries) + pass * passed;
  costs.avoids_hot_keys = request.use == window_use::merge;
  return costs;
}

}  // namespace

window_choice choose_windows(const thresholds& card, const checked_indices& indices,
                             const window_request& request) {
  if (indices.size() == 0 || indices.limit == 0) return {true};
  if (indices.limit > INT32_MAX || request.entry_bytes > widest_entry(request.use)) return {};
  std::optional<window_shape> shape = in_shared(card, indices, request);
  if (!shape) shape = in_l2(card, indices, request);
  if (!shape) return {};

  shape->costs = costs_of(card, *shape, request);
  const bool is_cached = request.use == window_use::merge &&
                         indices.limit * request.table_row_bytes <= card.cache_bytes;
  return {true, !is_cached && shape->entries >= shape->least_entries(), shape};
}

}  // namespace warpfit::detail
