// What a context keeps of the samplers' verdicts; see parts/windows/verdict.hpp.
#pragma once

#include <cstdint>

namespace warpfit::detail {

/// In device memory: the latest verdict on the indices of one call.
struct sample_record {
  unsigned tag;  // a hash of the call; never 0
  unsigned fingerprint;
  unsigned has_windows;
  int streak;  // of calls that were right to go directly. It starts below 0 after one that was not.
};

/// In pinned memory: what the device tells the host about them.
struct sample_notice {
  std::uint64_t lease;  // the tag, and below it the number of the last call that may skip sampling
  unsigned local_tag;   // the tag, if the latest verdict was `direct`
};

}  // namespace warpfit::detail
