// Who owns the memory that a context's calls use.
//
//   calls outside a capture   share a fixed workspace and the context's blocks of scratch
//   a captured graph          has its own of both, for as long as it or an executable of it exists
//   a lending allocator       gives blocks to either for one operation, and gets them back after it
#pragma once

#include <cstddef>
#include <list>
#include <optional>

#include <warpfit/runtime/memory/scratch.hpp>

#include "runtime/errors/owned.hpp"
#include "runtime/memory/graph_memory.hpp"
#include "runtime/memory/retired_buffers.hpp"

namespace warpfit::detail {

/// Every member function needs the context's device to be current.
class context_memory {
 public:
  static constexpr int zeroed_count = 8192;

  explicit context_memory(int ordinal);

  /// Directs the calls that follow to the memory of the stream's capture, or outside a capture to
  /// the context's own. Returns the graph's memory, or null.
  graph_memory* serve(const char* operation, cudaStream_t stream);

  /// The fixed memory of those calls: fixed_workspace_bytes that are uninitialised, and
  /// zeroed_count words that are 0.
  std::byte* workspace(const char* operation);
  std::uint64_t* zeroed_words(const char* operation);

  /// Scratch beyond the workspace. `bytes` is a multiple of the allocation alignment.
  std::byte* take(const char* operation, unsigned long long call, byte_count bytes);

  /// What that call has taken stays in use until the operation ends.
  void keep(unsigned long long call) { blocks().keep(call); }
  bool has_taken() const { return has_taken_; }
  void end_operation() noexcept;

  /// Device memory for a buffer. It throws if there is none.
  heap_block allocate_buffer(byte_count bytes, cudaStream_t stream, const capture_state& capture);

  /// Frees a buffer of any kind, after the work that is queued on `after`.
  void free_buffer(const heap_block& block, memory kind, cudaStream_t after) noexcept;

  /// Frees the retired buffers that can go, on `stream`. False if there is none.
  bool free_retired(retired_buffers::when now, cudaStream_t stream) noexcept;

  /// Frees the scratch of the graphs that CUDA has let go of.
  void free_destroyed_graphs() noexcept;

  /// Frees all that no graph and no buffer needs.
  void release(cudaStream_t stream);

  /// Called when the context ends. It waits for the device, and returns false if that fails.
  /// Afterwards only the memory of living graphs is left, and none from a user's allocator.
  bool close() noexcept;

  /// Whether CUDA still has a graph that uses the context.
  bool has_graphs();

  void set_limit(std::optional<byte_count> limit, cudaStream_t stream);
  byte_count scratch_bytes() const { return own_.held() + held_by_graphs(); }

  /// An idle stream, for what must happen at once while the context's is being captured.
  cudaStream_t side_stream() const { return side_.get(); }

  device_heap heap;
  retired_buffers retired;

 private:
  struct fixed_area {
    alignas(allocation_alignment) std::byte workspace[fixed_workspace_bytes];
    std::uint64_t zeroed[zeroed_count];
  };

  bool goes_to_graph() const { return graph_ != nullptr && !heap.lends(); }
  scratch_blocks& blocks() { return goes_to_graph() ? graph_->scratch : own_; }
  byte_count held_by_graphs() const;

  void grow(const char* operation, unsigned long long call, byte_count bytes);
  heap_block allocate_for_graph(const char* operation, byte_count bytes);
  void free_idle(unsigned long long call, cudaStream_t stream) noexcept;
  void await_destroyed_graphs() noexcept;
  bool make_room(unsigned long long call, cudaStream_t stream, byte_count scratch_before);

  owned_stream side_;
  owned<fixed_area, cudaFree> fixed_;
  scratch_blocks own_;
  owned_event own_last_used_;
  std::list<graph_memory> graphs_;
  std::optional<byte_count> limit_;

  // Of the operation that is being queued.
  cudaStream_t stream_ = nullptr;
  graph_memory* graph_ = nullptr;
  bool has_taken_ = false;
};

}  // namespace warpfit::detail
