// The host's side of what a context remembers of the samplers' verdicts.
#include <warpfit/parts/windows/windows.hpp>

#include "runtime/context/state.hpp"

namespace warpfit::detail {
namespace {

unsigned& calls_with(gpu_policy policy, const sample_memo& memo) {
  return state_of(policy).sampled_calls[memo.notice - state_of(policy).mailbox->notices];
}

}  // namespace

sample_memo sample_memo::of(gpu_policy policy, const checked_indices& indices,
                            const window_shape& shape, std::uint64_t identity) {
  std::uint64_t key =
      identity != 0 ? ~identity : reinterpret_cast<std::uintptr_t>(indices.values.data);
  for (const std::int64_t part :
       {shape.entries, shape.table_rows, std::int64_t{shape.costs.sector_shift},
        static_cast<std::int64_t>(shape.use)})
    key = mixed(key) + static_cast<std::uint64_t>(part);
  key = mixed(key);

  context_state& state = state_of(policy);
  return {&state.on_device->records[key % memo_count],
          &state.mailbox->notices[key % memo_count],
          static_cast<unsigned>(key >> 32) | 1,
          0,
          static_cast<int>(std::min<std::int64_t>(shape.window_rows(), shape.table_rows / 64)),
          std::min(shape.least_entries(), shape.entries),
          fitted::windows::leased_setups * thresholds_for(state.device, {}).window_setup_entries};
}

bool take_lease(gpu_call& gpu, sample_memo& memo) {
  memo.number = ++calls_with(gpu.policy(), memo);
  const std::uint64_t lease = __atomic_load_n(&memo.notice->lease, __ATOMIC_RELAXED);
  const bool covers_call = static_cast<int>(static_cast<unsigned>(lease) - memo.number) >= 0;
  return lease >> 32 == memo.tag && covers_call && !gpu.is_captured();
}

bool suits_windows(gpu_policy policy, const checked_indices& indices, const window_request& request,
                   std::uint64_t identity) {
  constexpr unsigned calls_on_one_verdict = 32;
  const window_choice choice =
      choose_windows(thresholds_for(policy.device(), {}), indices, request);
  if (!choice.pays) return false;
  const sample_memo memo = sample_memo::of(policy, indices, choice.shape.value(), identity);
  if (!memo.were_local()) return true;
  if (++calls_with(policy, memo) % calls_on_one_verdict == 0)
    __atomic_store_n(&memo.notice->local_tag, 0, __ATOMIC_RELAXED);
  return false;
}

}  // namespace warpfit::detail
