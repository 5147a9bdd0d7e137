// Blocks of scratch that calls share, one call after another.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "runtime/memory/heap.hpp"

namespace warpfit::detail {

/// A call is known by its number. The requests of one call never overlap.
class scratch_blocks {
 public:
  static constexpr unsigned long long no_call = 0;

  void add(heap_block memory) { blocks_.push_back({std::move(memory)}); }

  /// Returns `bytes` of the smallest block that has room for them, or null if none has.
  std::byte* take(unsigned long long call, byte_count bytes) {
    block* best = nullptr;
    for (block& b : blocks_) {
      const bool has_room = b.used_by(call) + bytes <= b.held.bytes;
      if (has_room && (best == nullptr || b.held.bytes < best->held.bytes)) best = &b;
    }
    if (best == nullptr) return nullptr;
    const byte_count start = best->used_by(call);
    best->call = call;
    best->used = start + bytes;
    return static_cast<std::byte*>(best->held.memory) + start.value();
  }

  /// What that call has taken stays in use for the calls after it, until stop_keeping().
  void keep(unsigned long long call) {
    for (block& b : blocks_) b.kept = b.used_by(call);
  }
  void stop_keeping() noexcept {
    for (block& b : blocks_) b.kept = {};
  }

  byte_count held() const {
    return total([](const block& /*any*/) { return true; });
  }
  byte_count held_for(unsigned long long call) const {
    return total([&](const block& b) { return !b.is_idle(call); });
  }

  /// Frees the blocks that this call does not use.
  void free_idle(unsigned long long call, const device_heap& heap, cudaStream_t stream) noexcept {
    free_if([&](const block& b) { return b.is_idle(call); }, heap, stream);
  }

  /// Frees the blocks of a user's allocator.
  void free_foreign(const device_heap& heap, cudaStream_t stream) noexcept {
    free_if([](const block& b) { return b.held.allocator != nullptr; }, heap, stream);
  }

 private:
  struct block {
    heap_block held;
    unsigned long long call = no_call;  // the latest to use it
    byte_count used = {};               // by that call
    byte_count kept = {};

    byte_count used_by(unsigned long long asking) const { return call == asking ? used : kept; }
    bool is_idle(unsigned long long asking) const { return used_by(asking) == byte_count{}; }
  };

  template <class Counts>
  byte_count total(Counts counts) const {
    byte_count sum;
    for (const block& b : blocks_) sum = counts(b) ? sum + b.held.bytes : sum;
    return sum;
  }

  template <class Goes>
  void free_if(Goes goes, const device_heap& heap, cudaStream_t stream) noexcept {
    const auto gone =
        std::partition(blocks_.begin(), blocks_.end(), [&](const block& b) { return !goes(b); });
    std::for_each(gone, blocks_.end(), [&](const block& b) { heap.free(b.held, stream); });
    blocks_.erase(gone, blocks_.end());
  }

  std::vector<block> blocks_;
};

}  // namespace warpfit::detail
