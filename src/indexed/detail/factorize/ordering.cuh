// Numbers the keys in order of first appearance. After hashing, each entry holds its slot, and each
// slot holds its key's lowest position. Those positions are marked in a bitmap. A key's id is the
// number of marks before its own, so a scan replaces a sort.
#pragma once

#include <optional>

#include <warpfit/parts/block/chain.cuh>
#include <warpfit/parts/reducers/builtin_reducers.hpp>

#include "indexed/detail/factorize/table.cuh"

namespace warpfit::detail {

class id_ordering {
 public:
  /// Takes the scratch, if the call wants its ids in order.
  id_ordering(gpu_call& gpu, const factorize_call& call, std::int64_t capacity);

  void renumber(gpu_call& gpu, const factorize_call& call, const hash_table& table) const;

 private:
  first_appearances firsts_{};
  integer_output of_slots_;  // each slot's id; denser than the table, so more stay in L2
  launch_config counting_;
  std::optional<tile_chain<std::int64_t>> chain_;
};

}  // namespace warpfit::detail
