// The second step of a selection of wide rows.
#pragma once

#include "parts/write/words.hpp"

namespace warpfit::detail {

/// Row k of each column's output gets row positions[k] of its input, for k below `*count`, as far
/// as there are positions. The count is also stored in `matched`.
void take_rows(gpu_call& gpu, const move_columns& columns, span<const std::int64_t> positions,
               const std::int64_t* count, const integer_output& matched);

}  // namespace warpfit::detail
