// Buffers that were destroyed during a capture. CUDA frees no ordinary memory there, and the graph
// may use it at any time, so it is kept until the graph is gone.
#pragma once

#include <algorithm>
#include <mutex>
#include <vector>

#include <warpfit/runtime/buffer.hpp>

#include "runtime/capture.hpp"

namespace warpfit::detail {

/// Buffers may be destroyed on any thread.
class retired_buffers {
 public:
  void add(void* pointer, byte_count bytes, memory kind, const capture_state& capture) {
    const std::lock_guard lock{mutex_};
    if (all_.emplace_back(entry{pointer, bytes, kind}).graphs.add(capture) == cudaSuccess) return;
    cudaGetLastError();
    all_.pop_back();  // a leak is safer than a free that the graph outlives
  }

  /// Device memory of this size that the same capture has finished with, or null.
  void* reuse(byte_count bytes, const capture_state& capture) {
    const std::lock_guard lock{mutex_};
    for (entry& e : all_) {
      if (e.kind == memory::device && e.bytes == bytes && !e.is_reused &&
          e.graphs.is_held_by(capture)) {
        e.is_reused = true;
        return e.pointer;
      }
    }
    return nullptr;
  }

  /// Takes back memory that reuse() gave out. False for any other.
  bool take_back(void* pointer, const capture_state& capture) {
    const std::lock_guard lock{mutex_};
    for (entry& e : all_) {
      if (e.pointer != pointer) continue;
      e.is_reused = e.graphs.add(capture) != cudaSuccess;
      return true;
    }
    return false;
  }

  bool are_any_in_graphs() {
    const std::lock_guard lock{mutex_};
    return std::any_of(all_.begin(), all_.end(), [](const entry& e) { return e.graphs.is_held(); });
  }

  /// Calls free(pointer, kind) for those whose graphs are gone, or for all.
  template <class Free>
  void drain(bool all, Free free) {
    const std::lock_guard lock{mutex_};
    const auto gone = std::partition(all_.begin(), all_.end(), [&](const entry& e) {
      return !all && (e.is_reused || e.graphs.is_held());
    });
    std::for_each(gone, all_.end(), [&](const entry& e) { free(e.pointer, e.kind); });
    all_.erase(gone, all_.end());
  }

 private:
  struct entry {
    void* pointer;
    byte_count bytes;
    memory kind;
    graph_pin graphs = {};
    bool is_reused = false;
  };

  std::mutex mutex_;
  std::vector<entry> all_;
};

}  // namespace warpfit::detail
