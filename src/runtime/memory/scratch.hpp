// A context's scratch memory.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include <warpfit/runtime/context.hpp>

#include "runtime/memory/capture.hpp"
#include "runtime/memory/heap.hpp"

namespace warpfit::detail {

/// Blocks that calls share, one call after another. A request that fits none replaces all that are
/// idle. A block that a graph has captured stays for as long as the graph does.
class scratch_arena {
 public:
  struct asker {
    const char* operation;
    unsigned long long call;  // the requests of one call never overlap
    cudaStream_t stream;
    cudaStream_t side;  // an idle stream to allocate on while `stream` is being captured
  };

  /// The heap must outlive the arena.
  explicit scratch_arena(const device_heap& heap);

  /// `bytes` is a multiple of the allocation alignment.
  std::byte* take(const asker& by, byte_count bytes);

  /// What that call has taken stays in use for the calls after it.
  void keep(unsigned long long call) {
    for (block& b : blocks_) b.kept = b.used_by(call);
  }
  void stop_keeping() noexcept {
    for (block& b : blocks_) b.kept = {};
  }

  void release(cudaStream_t stream);
  void release_all(cudaStream_t stream) noexcept;
  void set_limit(std::optional<byte_count> limit, cudaStream_t stream);
  void set_allocator(scratch_allocator allocator, cudaStream_t stream);
  byte_count held() const;

 private:
  struct block {
    void* memory = nullptr;
    byte_count bytes;
    decltype(scratch_allocator::deallocate) deallocate;
    graph_pin graphs = {};
    unsigned long long call = 0;  // the latest to use it
    byte_count used = {};         // by that call
    byte_count kept = {};

    byte_count used_by(unsigned long long asking) const { return call == asking ? used : kept; }
    bool is_idle(unsigned long long asking) const {
      return !graphs.is_held() && used_by(asking) == byte_count{};
    }
  };

  /// A failed allocation is slow, so the next few requests of that size are not passed on.
  struct shortage {
    byte_count bytes;
    int requests_to_skip = 0;
  };

  block* smallest_with_room(unsigned long long call, byte_count bytes);
  block& grow(const asker& by, byte_count bytes, bool is_capturing);
  void free_idle(unsigned long long call, cudaStream_t stream);

  scratch_allocator allocator_;
  std::vector<block> blocks_;
  std::optional<byte_count> limit_;
  shortage shortage_;
};

}  // namespace warpfit::detail
