// The query's answer, by a plain loop on the host.
#pragma once

#include <unordered_map>
#include <vector>

#include "query/query.hpp"

namespace example::serial {

struct group {
  double total = 0;
  int count = 0;
};

struct report {
  std::unordered_map<std::uint64_t, group> groups;
  std::vector<char> text;
  std::vector<int> text_offsets{0};
};

/// The columns are in host memory.
template <class Mask>
report query(const sales& table, const Mask& wanted) {
  report out;
  for (std::int64_t row = 0; row < table.customers.size(); ++row) {
    if (!wanted[row]) continue;
    group& own = out.groups[table.customers[row]];
    own.total += table.amounts[row];
    ++own.count;
    out.text.insert(out.text.end(), table.text.begin() + table.text_offsets[row],
                    table.text.begin() + table.text_offsets[row + 1]);
    out.text_offsets.push_back(static_cast<int>(out.text.size()));
  }
  return out;
}

}  // namespace example::serial
