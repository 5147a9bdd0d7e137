#include "runtime/memory/graph_memory.hpp"

#include <functional>

namespace warpfit::detail {

const std::byte* graph_memory::source_for(span<const std::byte> pageable) {
  const std::less<> is_before;
  for (const span<const std::byte> written : written_) {
    if (is_before(written.begin(), pageable.end()) && is_before(pageable.begin(), written.end()))
      return pageable.data();
  }
  return snapshots_.emplace_back(pageable.begin(), pageable.end()).data();
}

void graph_memory::free(const device_heap& heap, cudaStream_t stream) noexcept {
  heap.free(workspace, stream);
  heap.free(zeroed, stream);
  scratch.free_idle(scratch_blocks::no_call, heap, stream);
}

}  // namespace warpfit::detail
