// Numbers the keys in order of first appearance. After hashing, each entry holds its slot, and each
// slot holds its key's lowest position. Those positions are marked in a bitmap. A key's id is the
// number of marks before its own, so a scan replaces a sort.
//
// A call with more entries than a table in L2 has slots works on the slots: it marks their
// positions, gives each slot its id, and lets the entries look that up. A smaller one works on the
// entries, each of which takes its key's first position from its slot.
//
// After buckets, the bitmap has the repeats instead, and each of them holds its key's first
// position. Those ids come in order of first appearance even if the call does not ask for that.
#pragma once

#include <optional>

#include <warpfit/parts/block/chain.cuh>
#include <warpfit/parts/reducers/builtin_reducers.hpp>

#include "indexed/detail/factorize/call.hpp"
#include "parts/hash/owner.cuh"

namespace warpfit::detail {

class id_ordering {
 public:
  /// Takes the scratch, if the call wants its ids in order or may get buckets.
  id_ordering(gpu_call& gpu, const factorize_call& call, const table_owner& table);

  /// The bitmap, which an earlier kernel must clear. It is null if there is no use for one.
  const first_appearances& marks() const { return firsts_; }

  /// Turns provisional ids into final ones, and stores the number of keys.
  void finish(gpu_call& gpu, const factorize_call& call, const hash_table& table) const;

 private:
  first_appearances firsts_{};
  integer_output of_slots_{};  // each slot's id; denser than the table, so more stay in L2
  launch_config counting_;
  std::optional<tile_chain<std::int64_t>> chain_;
};

}  // namespace warpfit::detail
