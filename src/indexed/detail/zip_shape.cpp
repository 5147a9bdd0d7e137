#include <warpfit/indexed/detail/by_index/zips/request.hpp>

namespace warpfit::detail {

bool zip_shape::takes_one_pass(gpu_policy policy) const {
  const thresholds card = thresholds_for(policy.device(), {});
  const std::int64_t slot_bytes = words * std::int64_t{sizeof(total_word)};
  const bool is_allowed =
      policy.tiling() == tiling{} &&
      choose_view_use(policy, ranking{}.then(routes::direct), false) == view_use::in_kernel;
  // A warp's entries are staged in shared memory, beside the block's totals.
  if (!is_allowed || 2 * fitted::zip_by_index::threads * slot_bytes > card.cache_bytes)
    return false;
  if (has_count || slots <= card.cache_bytes / slot_bytes) return true;

  // Totals that mostly stay empty would cost more than the entries.
  if (slots / fitted::zip_by_index::most_slots_for_an_entry > entries) return false;
  // A call on one array keeps a larger table in shared memory, and has windows for one beyond L2.
  return has_views || (slots * std::int64_t{sizeof(float)} > card.cache_bytes &&
                       slots * slot_bytes <= card.kept_in_l2_bytes);
}

}  // namespace warpfit::detail
