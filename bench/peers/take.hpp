// The take of a list column by CUB: a scan of the chosen lengths, and a batched copy.
#pragma once

#include "harness/workload.hpp"

namespace bench {

/// The result is called with the number of picks to take.
std::function<void(std::int64_t)> batched_take(workload& w, const void* in, int element_bytes,
                                               const std::int32_t* offsets,
                                               wf::span<const std::int32_t> picks, void* out,
                                               std::int32_t* out_offsets);

}  // namespace bench
