// Moving rows where either side is column-major.
#pragma once

#include <warpfit/parts/read/checked_indices.hpp>

#include "parts/write/words.hpp"

namespace warpfit::detail {

struct layout_move {
  enum class indexed { neither, source, target };

  move_column column;
  std::int64_t entries;
  late_count count = {};
  indexed side = indexed::neither;
  checked_indices indices = {};
  bool fills = false;       // whether an entry without a source row gets the fill, or is left alone
  bool are_rising = false;  // the indices
};

/// It may first copy an indexed source, as row_major_copy() does.
void move_across_layouts(gpu_call& gpu, layout_move move);

}  // namespace warpfit::detail
