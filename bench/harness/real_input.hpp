// A user's own indices and offsets, checked against each other, or keys.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "harness/options.hpp"

namespace bench {

struct real_input {
  std::vector<std::int32_t> indices;  // without the padding of lists; an edge list's sources
  std::vector<std::int32_t> targets;  // an edge list's, for the scatters
  std::vector<std::int32_t> lists;    // two-dimensional indices, with their padding
  std::int64_t list_length = 0;
  std::int64_t table_rows = 0;
  std::vector<std::int32_t> offsets;
  std::int64_t width = 1;
  std::vector<std::uint64_t> keys;           // if there are any, there is nothing else; none is 0
  std::vector<std::uint64_t> distinct_keys;  // rising
  std::vector<std::string> notes;            // on files that could have been meant in another way

  const std::vector<std::int32_t>& scatter_indices() const {
    return targets.empty() ? indices : targets;
  }

  /// The entries that the cases go through.
  std::int64_t size() const {
    if (!keys.empty()) return static_cast<std::int64_t>(keys.size());
    return indices.empty() ? offsets.back() : static_cast<std::int64_t>(indices.size());
  }
  bool offsets_cover_indices() const { return offsets.front() == 0 && offsets.back() == size(); }
};

/// Throws input_error.
real_input load_real_input(const options& given);

}  // namespace bench
