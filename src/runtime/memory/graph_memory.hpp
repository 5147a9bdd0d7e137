// What belongs to one captured graph. No other graph and no call outside it uses any of this, so
// graphs of one context may be replayed at the same time.
#pragma once

#include <cstddef>
#include <list>
#include <vector>

#include <warpfit/core/span.hpp>

#include "runtime/memory/capture.hpp"
#include "runtime/memory/scratch_blocks.hpp"

namespace warpfit::detail {

class graph_memory {
 public:
  graph_pin pin;
  unsigned long long capture = 0;  // its id

  // In place of the context's own. Each is allocated when a call first asks for it.
  heap_block workspace;
  heap_block zeroed;
  scratch_blocks scratch;

  /// What a captured copy from this pageable memory should read: a snapshot, since the source may
  /// be a temporary. If the graph itself writes any of it, the copy reads it in place.
  const std::byte* source_for(span<const std::byte> pageable);
  void note_written(span<const std::byte> pageable) { written_.push_back(pageable); }

  void free(const device_heap& heap, cudaStream_t stream) noexcept;

 private:
  std::list<std::vector<std::byte>> snapshots_;
  std::vector<span<const std::byte>> written_;
};

}  // namespace warpfit::detail
