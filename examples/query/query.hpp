// A query on a table of columns: a filter, a group-by, and the take of a string column.
#pragma once

#include <warpfit/runtime/buffer.hpp>

namespace example {

namespace wf = warpfit;

/// The note of row r is text[text_offsets[r]] up to text[text_offsets[r + 1]].
struct sales {
  wf::span<const std::uint64_t> customers;
  wf::span<const float> amounts;
  wf::span<const char> text;
  wf::span<const int> text_offsets;
};

/// Arrays that are long enough for any result. Each customer has one entry, in no order.
struct report {
  wf::span<std::uint64_t> customers;
  wf::span<float> totals;
  wf::span<float> means;
  wf::span<int> counts;
  wf::span<char> text;
  wf::span<int> text_offsets;
};

struct report_size {
  std::int64_t rows;
  std::int64_t customers;
};

/// Of the rows that are wanted: each customer's sum, mean and count of amounts, and all the notes.
report_size query(wf::gpu_policy gpu, const sales& table, wf::span<const bool> wanted,
                  const report& out);

}  // namespace example
