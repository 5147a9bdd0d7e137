#include <warpfit/indexed/detail/scatter_reduce/owned_cells.hpp>

#include <algorithm>

#include <warpfit/runtime/tuning/fitted.hpp>
#include <warpfit/runtime/tuning/route.hpp>

namespace warpfit::detail {

std::optional<owned_cells> divide_output(const thresholds& card, std::int64_t entries,
                                         std::int64_t rows, std::int64_t columns) {
  using fit = fitted::one_block;
  if (entries == 0 || rows == 0 || columns == 0) return {};
  const std::int64_t width =
      std::min(std::max<std::int64_t>(fit::usual_values / entries, fit::least_columns), columns);
  const std::int64_t strips = cuda::ceil_div(columns, width);
  if (entries * width > most_in_one_block || strips > card.multiprocessors) return {};
  const std::int64_t slices =
      within(entries * width / fit::values_for_a_slice + rows * width / fit::usual_values, 1,
             card.multiprocessors / strips);
  const std::int64_t each = cuda::ceil_div(rows, slices);
  if (each * width > most_in_one_block) return {};
  return owned_cells{static_cast<int>(each), divider<int>{width}};
}

}  // namespace warpfit::detail
