#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include <warpfit/indexed/detail/scatter_reduce/call.hpp>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

// Each chunk is sorted by index and added up by itself first, so that a long sum does not stall.
template <class T, class Tag, class Out>
void scatter_reduce_on_host(host_call& host, const scatter_reduce_call<T, Tag, Out>& call) {
  if (call.work() == 0) return;
  constexpr std::int64_t chunk = 1024;
  const typename scatter_reduce_call<T, Tag, Out>::reducer reducer;
  std::vector<std::pair<std::int64_t, std::int64_t>> entries;
  for (std::int64_t begin = 0; begin < call.in.rows; begin += chunk) {
    entries.clear();
    for (std::int64_t i = begin; i < lesser(begin + chunk, call.in.rows); ++i) {
      const std::int64_t row = call.indices.at(i, host.faults());
      if (row != absent) entries.emplace_back(row, i);
    }
    std::sort(entries.begin(), entries.end());
    for (auto same = entries.begin(); same != entries.end();) {
      const std::int64_t row = same->first;
      const auto end =
          std::find_if(same, entries.end(), [&](auto entry) { return entry.first != row; });
      for (std::int64_t column = 0; column < call.in.columns; ++column) {
        Out total = reducer.identity();
        for (auto entry = same; entry != end; ++entry) {
          total = reducer.merge(total, call.as_output(call.in(entry->second, column)));
        }
        call.out(row, column) = reducer.merge(call.out(row, column), total);
      }
      same = end;
    }
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
