// The map: gather, scatter, scatter_reduce, segments, bags, sort_segments and top_k, over sizes,
// types and patterns.
#pragma once

#include "cases/cases.hpp"

namespace bench {

struct map_point {
  bench_case what;
  std::int64_t entries;
  std::int64_t values;       // the entries times the width of a row
  std::int64_t table_bytes;  // 0 for segments
};

/// Seed 0 gives the usual points. Any other draws other sizes, strides and shares.
std::vector<map_point> map_points(int seed, std::int64_t cache_bytes);

/// A user's arrays as one more pattern, "own".
std::vector<map_point> own_map_points(const real_input& input);

}  // namespace bench
