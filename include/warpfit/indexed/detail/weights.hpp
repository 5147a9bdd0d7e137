// What gather_reduce and scatter_reduce check of wf::weights.
#pragma once

#include <cstdint>

namespace warpfit::detail {

/// Refuses weights unless they have a row for each entry, and heads that divide the `columns` of
/// the argument `weighed`.
void check_weights(const char* operation, std::int64_t rows, std::int64_t heads,
                   std::int64_t entries, const char* weighed, std::int64_t columns);

}  // namespace warpfit::detail
