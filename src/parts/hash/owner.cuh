// The host's side of a hash table: its size, its memory and its clearing.
//
//   const table_owner owner{gpu, most_keys};
//   owner.clear(gpu, entries, count);
//   gpu.launch(kernel, config, owner.handle());   // the kernel calls insert(); see table.cuh
#pragma once

#include <warpfit/runtime/dispatch/gpu_call.hpp>

#include "parts/hash/table.cuh"

namespace warpfit::detail {

class table_owner {
 public:
  /// Takes scratch for a table that so many keys cannot fill. A caller that tries several sizes
  /// asks for a table_state for each attempt.
  table_owner(gpu_call& gpu, std::int64_t most_keys, int attempts = 1);

  std::int64_t capacity() const { return capacity_; }

  /// The most slots that stay in L2. It is at most capacity().
  std::int64_t capacity_in_l2() const { return in_l2_; }
  bool may_outgrow_l2() const { return capacity_ > in_l2_; }

  hash_table handle() const { return handle_; }

  /// Empties the first `capacity` slots, or fewer if the count leaves few of the `entries`.
  void clear(gpu_call& gpu, std::int64_t capacity, std::int64_t entries,
             const late_count& count) const;

 private:
  std::int64_t in_l2_;
  std::int64_t capacity_;
  hash_table handle_{};
};

}  // namespace warpfit::detail
