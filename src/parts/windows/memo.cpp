// What a context remembers of the samplers' verdicts.
#include <warpfit/parts/windows/windows.hpp>

#include "runtime/context/state.hpp"

namespace warpfit::detail {
namespace {

std::uint64_t scramble(std::uint64_t x) {
  x = (x ^ x >> 31) * 0x9e3779b97f4a7c15U;
  x = (x ^ x >> 29) * 0xbf58476d1ce4e5b9U;
  return x ^ x >> 32;
}

}  // namespace

sample_memo sample_memo::of(gpu_policy policy, const checked_indices& indices,
                            const window_shape& shape, std::uint64_t identity) {
  std::uint64_t key =
      identity != 0 ? ~identity : reinterpret_cast<std::uintptr_t>(indices.values.data);
  for (const std::int64_t part :
       {shape.entries, shape.table_rows, std::int64_t{shape.costs.sector_shift},
        static_cast<std::int64_t>(shape.use)})
    key = scramble(key) + static_cast<std::uint64_t>(part);
  key = scramble(key);
  auto& memos = state_of(policy).mailbox->memos;
  return {&memos[key % std::size(memos)], (key >> 32 | 1) << 32};
}

bool suits_windows(gpu_policy policy, const checked_indices& indices, const window_request& request,
                   std::uint64_t identity) {
  constexpr unsigned recalls_of_a_memo = 32;
  const window_choice choice =
      choose_windows(thresholds_for(policy.device(), {}), indices, request);
  if (!choice.pays) return false;
  const sample_memo memo = sample_memo::of(policy, indices, choice.shape.value(), identity);
  if (memo.recall() == 0) return true;
  if (++state_of(policy).recalls[memo.word - state_of(policy).mailbox->memos] % recalls_of_a_memo ==
      0)
    __atomic_store_n(memo.word, 0, __ATOMIC_RELAXED);
  return false;
}

}  // namespace warpfit::detail
