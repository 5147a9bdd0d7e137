// Which rank owns a row, and how much each pair of ranks exchanges. It is pure arithmetic.
#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

#include <warpfit/core/span.hpp>

namespace warpfit::detail {

/// The exclusive sums of the sizes, followed by their total: where each rank's part starts.
inline std::vector<std::int64_t> starts_of(const std::vector<std::int64_t>& sizes) {
  std::vector<std::int64_t> starts(sizes.size() + 1);
  std::partial_sum(sizes.begin(), sizes.end(), starts.begin() + 1);
  return starts;
}

/// The rank that owns a row. It is the last that starts at or before the row, so it is never one
/// with an empty shard.
WARPFIT_HOST_DEVICE inline int owner_of(span<const std::int64_t> starts, std::int64_t row) {
  int low = 0;
  for (int high = static_cast<int>(starts.size()) - 1; high - low > 1;) {
    const int middle = (low + high) / 2;
    (starts[middle] <= row ? low : high) = middle;
  }
  return low;
}

/// Where each peer's entries lie in one rank's two buffers, as starts_of gives them.
struct traffic {
  std::vector<std::int64_t> own;      // its requests, by the rank that owns their rows
  std::vector<std::int64_t> foreign;  // the requests for its rows, by the rank that made them
};

/// `all_starts` holds every rank's `own`, one after another.
inline traffic traffic_of(const std::vector<std::int64_t>& all_starts, int ranks, int rank) {
  const auto own_of = [&](int r) { return all_starts.begin() + std::int64_t{r} * (ranks + 1); };
  std::vector<std::int64_t> asked;
  asked.reserve(static_cast<std::size_t>(ranks));
  for (int r = 0; r < ranks; ++r) asked.push_back(own_of(r)[rank + 1] - own_of(r)[rank]);
  return {{own_of(rank), own_of(rank + 1)}, starts_of(asked)};
}

}  // namespace warpfit::detail
