#include "indexed/detail/factorize/ordering.cuh"

#include "parts/read/strided_tiles.cuh"

namespace warpfit::detail {
namespace {

constexpr int threads = 256;
constexpr int own_items = 8;

// Marks the first appearances. If the call goes `by_entries`, each entry trades its slot for that
// slot's position, and a warp writes its half of a word of the bitmap at once. A table that was too
// small has left some entries without a slot.
template <class Id>
__global__ void __launch_bounds__(threads)
    mark_firsts_kernel(const __grid_constant__ factorize_call call, hash_table table,
                       first_appearances firsts, bool by_entries) {
  await_earlier_kernel();
  if (table.state->holds_buckets != 0) return;
  if (!by_entries || table.state->is_too_small != 0) {
    for (const std::int64_t slot : grid_stride(table.state->capacity + 1)) {
      const unsigned long long first = table.slots[slot].value;
      if (first != hash_slot::unset) firsts.mark(static_cast<std::int64_t>(first));
    }
    return;
  }
  Id* ids = static_cast<Id*>(call.ids.data);
  for_each_own_tile<threads, own_items>(call.size(), [&](const auto& where) {
    Id held[own_items];
#pragma unroll
    for (int k = 0; k < own_items; ++k) held[k] = where.has(k) ? ids[where(k)] : 0;
#pragma unroll
    for (Id& id : held) id = __ldg(&table.slots[id].value);
#pragma unroll
    for (int k = 0; k < own_items; ++k) {
      const bool is_first = held[k] == static_cast<Id>(where(k));
      const unsigned marks = __ballot_sync(all_lanes, where.has(k) && is_first);
      if (!where.has(k)) continue;
      if (!is_first) ids[where(k)] = held[k];
      if (lane_in_warp() == 0)
        reinterpret_cast<unsigned*>(firsts.bits)[where(k) / warp_lanes] = marks;
    }
  });
}

// Counts the set bits before each word of the bitmap, by a chained scan in which a thread takes
// eight words. The total is the number of distinct keys. A bitmap of repeats is inverted first.
__global__ void __launch_bounds__(threads)
    count_firsts_kernel(const __grid_constant__ tile_chain<std::int64_t> chain,
                        const __grid_constant__ factorize_call call, first_appearances firsts,
                        const table_state* state) {
  await_earlier_kernel();
  const bool has_repeats = state->holds_buckets != 0;
  if (!has_repeats && !call.is_ordered) return;
  const sum_reducer<std::int64_t> adds{};
  const auto needed = [&] {
    return cuda::ceil_div(firsts.words_for(call.size()), threads * own_items);
  };
  chain.for_each_tile(needed, [&](unsigned tile) {
    const std::int64_t size = call.size();
    const std::int64_t words = firsts.words_for(size);
    if (std::int64_t{tile} * threads * own_items >= words) return false;
    const std::int64_t own = (std::int64_t{tile} * threads + threadIdx.x) * own_items;
    unsigned long long bits[own_items];
    std::int64_t sum = 0;
#pragma unroll
    for (int k = 0; k < own_items; ++k) bits[k] = own + k < words ? firsts.bits[own + k] : 0;
#pragma unroll
    for (int k = 0; k < own_items; ++k) {
      if (has_repeats && own + k < words)
        firsts.bits[own + k] = bits[k] ^= own + k < words - 1 ? ~0ULL : (1ULL << size % 64) - 1;
      sum += __popcll(bits[k]);
    }
    sum = before_thread(adds, sum,
                        [&](std::int64_t total) { return chain.before(adds, tile, total); });
#pragma unroll
    for (int k = 0; k < own_items; ++k) {
      if (own + k < words) firsts.before[own + k] = sum;
      sum += __popcll(bits[k]);
      if (own + k == words - 1) call.found.store(0, sum);
    }
    return true;
  });
}

__global__ void number_slots_kernel(hash_table table, first_appearances firsts,
                                    integer_output of_slots) {
  await_earlier_kernel();
  if (table.state->holds_buckets != 0) return;
  for (const std::int64_t slot : grid_stride(table.state->capacity + 1)) {
    const auto first = static_cast<std::int64_t>(table.slots[slot].value);
    of_slots.store(slot, first == absent ? 0 : firsts.id_at(first));
  }
}

// Gives each entry its id, and copies each first appearance to `distinct`, in order. The id is that
// of the entry's slot if there is `of_slots`. Otherwise it follows from the key's first position,
// which a repeat holds. A thread has eight lookups in flight, and the ids stream past the caches,
// so that what it looks up stays in L2.
template <class Id>
__global__ void __launch_bounds__(threads, resident_at_most(4, threads))
    finish_ids_kernel(const __grid_constant__ factorize_call call, first_appearances firsts,
                      const Id* of_slots, const table_state* state) {
  await_earlier_kernel();
  if (state->holds_buckets != 0) {
    of_slots = nullptr;
  } else if (!call.is_ordered) {
    if (blockIdx.x + threadIdx.x == 0) call.found.store(0, static_cast<std::int64_t>(state->count));
    return;
  } else if (state->is_too_small != 0) {
    return;
  }
  Id* ids = static_cast<Id*>(call.ids.data);
  const auto store = [&](const auto& held, const auto& where) {
#pragma unroll
    for (int k = 0; k < own_items; ++k) {
      if (where.has(k)) __stcs(ids + where(k), held[k]);
    }
  };
  for_each_own_tile<threads, own_items>(call.size(), [&](const auto& where) {
    const bool has_firsts = firsts.id_at(where.base) != firsts.id_at(where.base + where.size);
    Id held[own_items];
    if (of_slots != nullptr) {
#pragma unroll
      for (int k = 0; k < own_items; ++k) held[k] = where.has(k) ? __ldcs(ids + where(k)) : 0;
#pragma unroll
      for (Id& id : held) id = __ldg(of_slots + id);
      if (!has_firsts) return store(held, where);
    }
    unsigned are_first = 0;
#pragma unroll
    for (int k = 0; k < own_items; ++k) are_first |= firsts.has(where(k)) ? 1U << k : 0;
    if (of_slots == nullptr) {
#pragma unroll
      for (int k = 0; k < own_items; ++k)
        held[k] = has_bit(are_first, k) ? where(k) : where.has(k) ? __ldcs(ids + where(k)) : 0;
#pragma unroll
      for (Id& id : held) id = firsts.id_at(static_cast<std::int64_t>(id));
    }
    store(held, where);
    const auto id_of = [&](int k) { return static_cast<std::int64_t>(held[k]); };
    call.keys.copy_each<own_items>(
        [&](int k) { return where.has(k) && has_bit(are_first, k) && call.has_room_for(id_of(k)); },
        where, id_of);
  });
}

}  // namespace

id_ordering::id_ordering(gpu_call& gpu, const factorize_call& call, const table_owner& table) {
  if (!call.is_ordered && !table.may_outgrow_l2()) return;  // then there are no buckets either
  const bool by_slots = call.is_ordered && call.work() > table.capacity_in_l2();
  const std::int64_t slots = by_slots ? table.capacity() + 1 : 0;
  const std::int64_t words = first_appearances::words_for(call.work());
  std::byte* of_slots = nullptr;
  std::tie(firsts_.bits, firsts_.before, of_slots) =
      gpu.scratch(room_for<unsigned long long>{words}, room_for<std::int64_t>{words},
                  room_for<std::byte>{slots * call.ids.width});
  if (by_slots) of_slots_ = {of_slots, slots, call.ids.width};
  const tiled_launch tiled = size_chain(
      gpu, {threads, own_items}, cuda::ceil_div(words, threads * own_items), call.count.is_set());
  counting_ = tiled.config;
  chain_.emplace(gpu, tiled.schedule);
}

void id_ordering::finish(gpu_call& gpu, const factorize_call& call, const hash_table& table) const {
  const auto striding = [&](std::int64_t items) {
    const std::int64_t most = few_waves(gpu.device(), threads) / (call.count.is_set() ? 4 : 1);
    return launch_config{
        grid_dims{cuda::std::min<std::int64_t>(cuda::ceil_div(items, threads), most)},
        block_dims{threads}};
  };
  const bool by_slots = of_slots_.size != 0;
  const launch_config over_slots = striding(of_slots_.size);
  const launch_config over_entries = striding(chain_ ? cuda::ceil_div(call.work(), own_items) : 1);
  const auto finish_as = [&](auto type) {
    using id = decltype(type);
    if (call.is_ordered)
      gpu.overlapping().launch(mark_firsts_kernel<id>, by_slots ? over_slots : over_entries, call,
                               table, firsts_, !by_slots);
    if (chain_)
      gpu.overlapping().launch(count_firsts_kernel, counting_, *chain_, call, firsts_, table.state);
    if (by_slots)
      gpu.overlapping().launch(number_slots_kernel, over_slots, table, firsts_, of_slots_);
    gpu.overlapping_if_short(call.is_ordered ? call.work() : 0)
        .launch(finish_ids_kernel<id>, over_entries, call, firsts_,
                static_cast<const id*>(of_slots_.data), table.state);
  };
  call.ids.width == 8 ? finish_as(0ULL) : finish_as(0U);
}

}  // namespace warpfit::detail
