#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "parts/sort/sorting.hpp"

namespace warpfit::detail {
namespace {

/// Returns where each key starts, the limit included.
std::vector<std::int64_t> sort_by_counting(const sort_key& key_of, integer_output order) {
  const checked_indices& indices = key_of.indices;
  std::vector<std::int64_t> starts(static_cast<std::size_t>(indices.limit) + 3);
  const auto for_each_key = [&](auto visit) {
    indices.with_row_at(key_of.faults, [&, limit = indices.limit, size = order.size](auto row_at) {
      for (std::int64_t position = 0; position < size; ++position) {
        const std::int64_t row = row_at(position);
        visit(static_cast<std::size_t>(row == absent ? limit : row), position);
      }
    });
  };
  for_each_key([&](std::size_t key, std::int64_t /*position*/) { ++starts[key + 2]; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for_each_key([&, order](std::size_t key, std::int64_t position) {
    order.store(starts[key + 1]++, position);
  });
  return starts;
}

}  // namespace

sorted_keys sort_on_host(host_call& host, const checked_indices& indices, integer_output order,
                         std::vector<std::int64_t>& starts) {
  const sort_key key_of{indices, host.faults()};
  if (indices.limit <= 8 * order.size) {
    starts = sort_by_counting(key_of, order);
    return {key_of, {{}, order.values()}, starts.data()};
  }
  std::vector<std::pair<std::int64_t, std::int64_t>> storage(static_cast<std::size_t>(order.size));
  const auto entries = span_of(storage);
  for_each(host, order.size, [&](std::int64_t i) { entries[i] = {key_of(i), i}; });
  std::sort(entries.begin(), entries.end());
  for_each(host, order.size, [&](std::int64_t i) { order.store(i, entries[i].second); });
  return {key_of, {{}, order.values()}};
}

}  // namespace warpfit::detail
