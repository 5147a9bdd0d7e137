// The forms of a call: the ways of asking for the same work.
#pragma once

#include <string>
#include <vector>

#include "patterns/indices.hpp"

namespace bench::forms {

/// The work. An operation ignores the members that it has no use for.
struct shape {
  int64_t entries;
  int64_t width;  // 1 for elements
  int64_t table_rows;
  int64_t length;  // the mean of the segments
  spread pattern = spread::uniform;
  int seed = 0;
};

enum class index_type { int8, uint8, int16, uint16, int32, uint32, int64, uint64 };
enum class layout { dense, padded, unaligned, column_major };

enum class option {
  none,
  skip,   ///< half of the indices are -1
  clamp,  ///< a few are past the table
  own,    ///< the operation's own: weights, exclusive or unordered
};

/// What the buffer of the indices held before. It was sorted indices, and the call ran on them.
enum class history { none, in_turns, queued, in_graph };

/// By default, the usual form.
struct form {
  index_type index = index_type::int32;  // or that of the offsets, where there are no indices
  bool is_counted = false;
  int64_t bound = 0;           // if not 0, the arrays have so many entries, of which a part is used
  int64_t spare_segments = 0;  // past the count, for each one that is used
  option with = option::none;
  layout in = layout::dense;
  layout out = layout::dense;
  bool is_view = false;
  int functor_rounds = 0;  // of idle arithmetic in the view
  history after = history::none;
};

/// Which arguments an operation has, and so which forms.
namespace has {
enum : unsigned {
  indices = 1,
  offsets = 2,
  elements = 4,
  rows = 8,
  view = 16,
  own_option = 32,
  bounds_options = 64,
  verdict = 128,  // the device may choose its route, and it overwrites its output
  atomics = 256,
};
}

struct operation {
  const char* name;
  unsigned arguments;
};

struct point {
  std::string operation;
  std::string kind;  // the line of the scoreboard
  std::string name;
  shape work;
  form how;
  shape usual;  // the same work, as it is usually given
};

/// Every operation in each of its forms. The seed draws the sizes.
std::vector<point> points_of(const std::vector<operation>& operations, int seed);

}  // namespace bench::forms
