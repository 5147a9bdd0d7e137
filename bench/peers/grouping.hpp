// Grouping without warpfit: by CUB's sort, and by a hash table with atomics.
#pragma once

#include "harness/workload.hpp"

namespace bench {

/// Sorts the keys, which lie below `rows`, into `sorted`, and their values into `out`.
std::function<void()> sort_by_row(workload& w, wf::span<const std::int32_t> keys, std::int64_t rows,
                                  const std::int32_t* values, std::int32_t* sorted,
                                  std::int32_t* out);

/// Sorts the values stably by key into `out`, and searches for where each key starts.
std::function<void()> sort_and_search(workload& w, wf::span<const std::int32_t> keys,
                                      const std::int32_t* values, std::int32_t* out,
                                      wf::span<std::int32_t> offsets);

/// A group-by's result: for each of `found` keys, its sum and count, in any order.
struct groups {
  std::uint64_t* keys;
  float* sums;
  std::int32_t* counts;
  std::int64_t* found;
};

/// No key may be 0, which marks the slots that stay empty. They count among those found.
void group_by_hash(const workload& w, wf::span<const std::uint64_t> keys, const float* values,
                   groups table, std::int64_t slots);

std::function<void()> group_by_sort(workload& w, wf::span<const std::uint64_t> keys,
                                    const float* values, groups out);

}  // namespace bench
