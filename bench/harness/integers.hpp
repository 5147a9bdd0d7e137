// Where the cases get their indices and offsets.
#pragma once

#include "harness/workload.hpp"
#include "patterns/lengths.hpp"

namespace bench {

/// Makes an array among the workload's, when its case runs.
using integers = std::function<wf::span<int32_t>(workload&)>;

integers drawn(const index_pattern& pattern);

/// At least one index, into at least one row.
integers drawn(int64_t size, int64_t table_rows, spread kind = spread::uniform);

/// The offsets of as many segments as it takes to cover `size` entries from `begin` on.
integers laid_out(const length_pattern& pattern, int64_t size, int64_t begin = 0);

integers uploaded(const std::vector<int32_t>& values);

wf::span<int64_t> widened(workload& w, wf::span<int32_t> values);

int64_t longest_segment(const workload& w, wf::span<int32_t> offsets);

/// The segment that holds each of `size` positions, or -1 outside them all.
wf::span<int32_t> segment_numbers(workload& w, wf::span<int32_t> offsets, int64_t size);

}  // namespace bench
