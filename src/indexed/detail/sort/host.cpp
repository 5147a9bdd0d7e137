#include <algorithm>
#include <utility>
#include <vector>

#include "indexed/detail/sort/sorting.hpp"

namespace warpfit::detail {

sorted_keys sort_on_host(host_call& host, const checked_indices& indices, integer_output order) {
  const sort_key key_of{indices, host.faults()};
  std::vector<std::pair<std::int64_t, std::int64_t>> storage(static_cast<std::size_t>(order.size));
  const auto entries = span_of(storage);
  for_each(host, order.size, [&](std::int64_t i) { entries[i] = {key_of(i), i}; });
  std::sort(entries.begin(), entries.end());
  for_each(host, order.size, [&](std::int64_t i) { order.store(i, entries[i].second); });
  return {key_of, {{}, order.values()}};
}

}  // namespace warpfit::detail
