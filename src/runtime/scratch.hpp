// A context's scratch memory.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include <warpfit/runtime/context.hpp>

namespace warpfit::detail {

/// One block that grows to the largest request. A block that a graph has captured is never freed
/// before the arena is, since the graph may be replayed at any time.
class scratch_arena {
 public:
  scratch_arena();

  /// `side` is an idle stream to allocate on while `stream` is being captured.
  std::byte* take(const char* operation, byte_count bytes, cudaStream_t stream, cudaStream_t side);

  void release(cudaStream_t stream);
  void release_all(cudaStream_t stream) noexcept;
  void set_limit(std::optional<byte_count> limit, cudaStream_t stream);
  void set_allocator(scratch_allocator allocator, cudaStream_t stream);
  byte_count held() const;

 private:
  struct block {
    void* memory = nullptr;
    byte_count bytes;
    bool in_graph = false;
    decltype(scratch_allocator::deallocate) deallocate;
  };

  block* smallest_that_holds(byte_count bytes);
  block& grow(const char* operation, byte_count bytes, cudaStream_t stream, bool keeps_all);
  void free_unused(cudaStream_t stream);

  scratch_allocator allocator_;
  std::vector<block> blocks_;
  std::optional<byte_count> limit_;
  std::optional<byte_count> refused_;  // the smallest request that failed, so as not to ask again
};

}  // namespace warpfit::detail
