// The entries of a sparse scatter_reduce into a narrow output elect their leaders; see narrow.hpp.
#include <cuda/atomic>
#include <unordered_map>

#include "indexed/detail/narrow/cells.hpp"
#include "parts/hash/owner.cuh"

namespace warpfit::detail {
namespace {

constexpr int electing_threads = 256;

/// Makes every `step`-th column of a leader's total neutral, from `first` on.
WARPFIT_HOST_DEVICE void clear_total(const narrow_totals& all, std::int64_t leader, int first,
                                     int step) {
  const auto clear_as = [&](auto type) {
    using total = decltype(type);
    total none{};
    with_narrow_reducer<total, total>(all.how,
                                      [&](auto reducer) { none = neutral(reducer).identity(); });
    total* cells = static_cast<total*>(all.totals) + leader * all.out.columns;
    WARPFIT_KEEP_ROLLED
    for (std::int64_t column = first; column < all.out.columns; column += step)
      cells[column] = none;
  };
  all.are_doubles ? clear_as(0.0) : clear_as(0.0F);
}

// A thread takes an entry, and looks for its row in a hash table. The one that inserts the row
// leads, and says at first that it is alone. The first other entry to find it takes that back, and
// its warp clears the leader's total.
__global__ void __launch_bounds__(electing_threads)
    elect_leaders_kernel(const __grid_constant__ checked_indices indices,
                         const __grid_constant__ narrow_totals all, hash_table table,
                         const __grid_constant__ fault_reporter faults) {
  __shared__ open_search searches[electing_threads];
  await_earlier_kernel();
  const std::int64_t size = all.count.cut(all.size);
  const std::int64_t capacity = table.state->capacity;
  for (const std::int64_t entry : grid_stride(cuda::round_up(size, warp_lanes))) {
    const std::int64_t row = entry < size ? indices.at(entry, faults) : absent;
    const key_bits key[1] = {{static_cast<std::uint64_t>(row)}};
    slot_found found[1];
    table.insert<false>(found, key, {}, masked_at{entry, row != absent ? 1U : 0U}, capacity,
                        searches + warp_in_block() * warp_lanes);
    const bool leads = found[0].is_new;
    const bool follows = row != absent && !leads;
    bool clears = leads && all.in.data == nullptr;
    if (entry < size) all.rows[entry] = leads ? row : absent;
    if (entry < size && !follows) all.leaders[entry] = clears ? entry : absent;
    if (leads) {
      __threadfence();
      table.publish(found[0], entry);
    }
    __syncwarp();
    if (follows) {
      table.await_value(found[0]);
      __threadfence();
      const auto leader = all.leaders[entry] = static_cast<std::int64_t>(found[0].value);
      const cuda::atomic_ref<std::int64_t, cuda::thread_scope_device> leaders_own{
          all.leaders[leader]};
      if (leaders_own.load(cuda::memory_order_relaxed) == absent) {
        once_for_slot(leader, [&] {
          clears = leaders_own.exchange(leader, cuda::memory_order_relaxed) == absent;
          return 0;
        });
      }
    }
    const auto cleared = static_cast<std::int64_t>(found[0].value);
    if (all.out.columns < warp_lanes / 2) {
      if (clears) clear_total(all, cleared, 0, 1);
      continue;
    }
    for (unsigned left = __ballot_sync(all_lanes, clears); left != 0; left &= left - 1) {
      clear_total(all, __shfl_sync(all_lanes, cleared, __ffs(static_cast<int>(left)) - 1),
                  lane_in_warp(), warp_lanes);
    }
  }
}

}  // namespace

void elect_leaders(gpu_policy policy, const char* operation, const checked_indices& indices,
                   const narrow_totals& totals) {
  run_ahead(policy, operation, [&](gpu_call& gpu) {
    const table_owner owner{gpu, totals.size};
    owner.clear(gpu, owner.capacity(), totals.size, totals.count);
    gpu.overlapping().launch(elect_leaders_kernel,
                             one_wave(gpu, elect_leaders_kernel, electing_threads, 0,
                                      cuda::ceil_div(totals.size, electing_threads)),
                             indices, totals, owner.handle(), gpu.faults());
  });
}

void elect_leaders(host_policy /*policy*/, const char* operation, const checked_indices& indices,
                   const narrow_totals& totals) {
  host_call host{operation};
  std::unordered_map<std::int64_t, std::int64_t> leader_of;
  for (std::int64_t entry = 0, size = totals.count.cut(totals.size); entry < size; ++entry) {
    const std::int64_t row = indices.at(entry, host.faults());
    const std::int64_t leader =
        row == absent ? absent : leader_of.try_emplace(row, entry).first->second;
    totals.leaders[entry] = leader;
    totals.rows[entry] = leader == entry ? row : absent;
    if (leader == entry) clear_total(totals, entry, 0, 1);
  }
  host.throw_any_fault();
}

}  // namespace warpfit::detail
