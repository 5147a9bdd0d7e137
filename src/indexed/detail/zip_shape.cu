#include <warpfit/indexed/detail/by_index/zips/request.hpp>

namespace warpfit::detail {
namespace {

struct write_split_counts {
  zip_shape shape;
  counted_work all;
  std::int64_t most_slots;
  std::int64_t* counts;

  __device__ void operator()(std::int64_t /*row*/, std::int64_t /*column*/,
                             const fault_reporter& /*faults*/) const {
    const std::int64_t slots = all.slots.cut(shape.slots);
    const int busy = slots <= most_slots ? 0 : 2;
    counts[busy] = all.entries.cut(shape.entries);
    counts[busy + 1] = slots;
    counts[2 - busy] = counts[3 - busy] = 0;
  }
};

}  // namespace

std::int64_t zip_shape::slots_for_one_pass(gpu_policy policy) const {
  using fit = fitted::zip_by_index;
  const thresholds card = thresholds_for(policy.device(), {});
  const std::int64_t slot_bytes = words * std::int64_t{sizeof(total_word)};
  const std::int64_t kept_in_l2 = card.kept_in_l2_bytes / slot_bytes;
  const bool is_allowed =
      policy.tiling() == tiling{} &&
      choose_view_use(policy, ranking{}.then(routes::direct), false) == view_use::in_kernel;
  // A warp's entries are staged in shared memory, beside the block's totals.
  if (!is_allowed || 2 * threads * slot_bytes > card.cache_bytes) return -1;
  if (has_count) {
    const bool repays_windows = !has_views && entries >= card.window_setup_entries;
    if (slots > INT32_MAX || (repays_windows && slots > kept_in_l2)) return kept_in_l2;
    return slots;
  }
  if (slots <= card.cache_bytes / slot_bytes) return slots;

  // Totals that mostly stay empty would cost more than the entries.
  if (slots > INT32_MAX || slots / fit::most_slots_for_an_entry > entries) return -1;
  // A call on one array keeps a larger table in shared memory, and has windows for one beyond L2.
  const bool beats_arrays =
      slots * std::int64_t{sizeof(float)} > card.cache_bytes && slots <= kept_in_l2;
  return has_views || beats_arrays ? slots : -1;
}

std::pair<counted_work, counted_work> split_by_slots(gpu_policy policy, const char* operation,
                                                     const zip_shape& shape,
                                                     const counted_work& all,
                                                     std::int64_t most_slots, std::int64_t* room) {
  for_each_cell(policy, operation, {1, 1}, write_split_counts{shape, all, most_slots, room});
  return {{late_count{room}, late_count{room + 1}}, {late_count{room + 2}, late_count{room + 3}}};
}

}  // namespace warpfit::detail
