// From the slots that entries have found to ids in the order of first appearance.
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
  integer_output of_slots_;  // apart from the table, so that more of them stay in L2
  launch_config counting_;
  std::optional<tile_chain<std::int64_t>> chain_;
};

}  // namespace warpfit::detail
