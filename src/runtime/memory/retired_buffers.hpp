// Buffers that were made or destroyed during a capture. Ordinary memory cannot be freed during a
// capture, and the graph may use it in any replay, so it is kept until the graph is gone.
#pragma once

#include <algorithm>
#include <mutex>
#include <vector>

#include <warpfit/runtime/buffer.hpp>

#include "runtime/memory/capture.hpp"
#include "runtime/memory/heap.hpp"

namespace warpfit::detail {

/// Buffers may be destroyed on any thread.
class retired_buffers {
 public:
  /// Tracks memory that has just been allocated during this capture.
  void adopt(const heap_block& block, memory kind, const capture_state& capture) {
    keep({block, kind, capture.id, true}, capture);
  }

  /// Takes over memory from before this capture, whose buffer was destroyed during it.
  void add(const heap_block& block, memory kind, const capture_state& capture) {
    keep({block, kind}, capture);
  }

  /// Returns a device block of this size that was allocated during this capture and whose buffer is
  /// gone, or an empty one. Memory from before the capture is never reused, because every replay
  /// may read its contents.
  heap_block reuse(byte_count bytes, const capture_state& capture) {
    const std::lock_guard lock{mutex_};
    for (entry& e : all_) {
      if (e.kind == memory::device && e.block.bytes == bytes && !e.has_buffer &&
          capture.is_active() && e.made_in == capture.id) {
        e.has_buffer = true;
        return e.block;
      }
    }
    return {};
  }

  /// Takes back memory of adopt() or reuse(). False for any other.
  bool take_back(void* pointer, const capture_state& capture) {
    const std::lock_guard lock{mutex_};
    for (entry& e : all_) {
      if (e.block.memory != pointer) continue;
      e.has_buffer = e.graphs.add(capture) != cudaSuccess;
      e.is_graphs_alone = e.made_in == capture.id;
      return true;
    }
    return false;
  }

  bool are_any_in_graphs() {
    const std::lock_guard lock{mutex_};
    return std::any_of(all_.begin(), all_.end(), [](const entry& e) { return e.graphs.is_held(); });
  }

  enum class when {
    in_stream_order,  ///< those whose graphs are gone
    at_once,          ///< of those, the ones that no work on a stream can be using
    context_ends,     ///< also a user's allocator's, which need not outlive the context
  };

  /// Calls free(block, kind) for each buffer that can go. False if there is none.
  template <class Free>
  bool drain(when now, Free free) {
    const std::lock_guard lock{mutex_};
    const auto gone = std::partition(all_.begin(), all_.end(), [&](const entry& e) {
      if (now == when::context_ends) return e.graphs.is_held() && !e.block.allocator;
      return e.has_buffer || e.graphs.is_held() || (now == when::at_once && !e.is_graphs_alone);
    });
    if (gone == all_.end()) return false;
    std::for_each(gone, all_.end(), [&](const entry& e) { free(e.block, e.kind); });
    all_.erase(gone, all_.end());
    return true;
  }

 private:
  struct entry {
    heap_block block;
    memory kind;
    unsigned long long made_in = 0;  // a capture's id
    bool has_buffer = false;
    bool is_graphs_alone = false;  // it was made and destroyed in one capture
    graph_pin graphs = {};
  };

  void keep(entry added, const capture_state& capture) {
    if (added.graphs.add(capture) != cudaSuccess) {
      cudaGetLastError();
      return;  // a leak is safer than a free that the graph outlives
    }
    const std::lock_guard lock{mutex_};
    all_.push_back(std::move(added));
  }

  std::mutex mutex_;
  std::vector<entry> all_;
};

}  // namespace warpfit::detail
