// Moving the rows that a sort's own kernels cannot carry.
#pragma once

#include <warpfit/order/sort.hpp>

#include "parts/write/words.hpp"

namespace warpfit::detail {

/// to[i] = from[order[i]], for the rows from the first offset to the last. With an empty order it
/// is a copy. Where `column.from` has no data, it writes order[i] itself.
struct row_move {
  move_column column;
  integer_array order;
  segment_offsets offsets;
};

move_column column_for(const char* operation, const carried_array& array);

/// The same rows, side by side at `data`.
region dense_at(const void* data, region like);

inline std::int64_t dense_bytes(const region& r) { return r.rows * r.columns * r.element_bytes; }

void move_rows(gpu_call& gpu, const row_move& move);
void move_rows(host_call& host, const row_move& move);

/// A copy of the rows in scratch.
region copy_to_scratch(gpu_call& gpu, const region& from, const segment_offsets& offsets);

}  // namespace warpfit::detail
