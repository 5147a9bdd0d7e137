// Copying a column-major table, so that its rows can be read at random.
#pragma once

#include <warpfit/core/region.hpp>
#include <warpfit/runtime/dispatch/gpu_call.hpp>

namespace warpfit::detail {

/// Each value of a column-major row lies in a sector of its own, so reading the row costs many
/// times its size. If `rows_read` repay it, this copies the table into scratch, with dense rows,
/// and returns the copy. Otherwise, or if there is no scratch, it returns null.
const void* row_major_copy(gpu_call& gpu, const region& table, std::int64_t rows_read);

}  // namespace warpfit::detail
