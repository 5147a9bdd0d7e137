#include "indexed/detail/factorize/ordering.cuh"

namespace warpfit::detail {
namespace {

constexpr int threads = 256;
constexpr int own_items = 8;

__global__ void clear_firsts_kernel(const __grid_constant__ factorize_call call,
                                    first_appearances firsts) {
  await_earlier_kernel();
  for (const std::int64_t word : grid_stride(firsts.words_for(call.size()))) firsts.bits[word] = 0;
}

__global__ void mark_firsts_kernel(hash_table table, first_appearances firsts) {
  await_earlier_kernel();
  for (const std::int64_t slot : grid_stride(table.state->capacity + 1)) {
    const unsigned long long first = table.slots[slot].value;
    if (first != hash_slot::unset) firsts.mark(static_cast<std::int64_t>(first));
  }
}

// Counts the set bits before each word of the bitmap, by a chained scan in which a thread takes
// eight words. The total is the number of distinct keys.
__global__ void __launch_bounds__(threads)
    count_firsts_kernel(const __grid_constant__ tile_chain<std::int64_t> chain,
                        const __grid_constant__ factorize_call call, first_appearances firsts) {
  await_earlier_kernel();
  const sum_reducer<std::int64_t> adds{};
  const auto needed = [&] {
    return cuda::ceil_div(firsts.words_for(call.size()), threads * own_items);
  };
  chain.for_each_tile(needed, [&](unsigned tile) {
    const std::int64_t words = firsts.words_for(call.size());
    if (std::int64_t{tile} * threads * own_items >= words) return false;
    const std::int64_t own = (std::int64_t{tile} * threads + threadIdx.x) * own_items;
    int counts[own_items];
    std::int64_t sum = 0;
#pragma unroll
    for (int k = 0; k < own_items; ++k)
      sum += counts[k] = own + k < words ? __popcll(firsts.bits[own + k]) : 0;
    sum = before_thread(adds, sum,
                        [&](std::int64_t total) { return chain.before(adds, tile, total); });
#pragma unroll
    for (int k = 0; k < own_items; ++k) {
      if (own + k < words) firsts.before[own + k] = sum;
      sum += counts[k];
      if (own + k == words - 1) call.found.store(0, sum);
    }
    return true;
  });
}

/// Copies each key's first appearance to `distinct`. It goes in order of position, so both the
/// reads and the writes are sequential. A warp loads 32 words of the bitmap, and visits only those
/// with a bit set.
__device__ void keep_firsts(const factorize_call& call, const first_appearances& firsts) {
  const std::int64_t words = firsts.words_for(call.size());
  for (const std::int64_t word : grid_stride(cuda::round_up(words, warp_lanes))) {
    const unsigned long long own = word < words ? firsts.bits[word] : 0;
    for (unsigned left = __ballot_sync(all_lanes, own != 0); left != 0; left &= left - 1) {
      const int lane = __ffs(static_cast<int>(left)) - 1;
      const unsigned long long bits = __shfl_sync(all_lanes, own, lane);
      for (int bit = lane_in_warp(); bit < 64; bit += warp_lanes) {
        const std::int64_t position = (word - lane_in_warp() + lane) * 64 + bit;
        if ((bits >> bit & 1) != 0) call.keep(position, firsts.id_at(position));
      }
    }
  }
}

__global__ void number_slots_kernel(const __grid_constant__ factorize_call call, hash_table table,
                                    first_appearances firsts, integer_output of_slots) {
  await_earlier_kernel();
  for (const std::int64_t slot : grid_stride(table.state->capacity + 1)) {
    const auto first = static_cast<std::int64_t>(table.slots[slot].value);
    of_slots.store(slot, first == absent ? 0 : firsts.id_at(first));
  }
  keep_firsts(call, firsts);
}

// Replaces each entry's slot by that slot's id. A thread has eight lookups in flight, and the ids
// stream past the caches, so that `of_slots` stays in L2.
template <class Id>
__global__ void replace_slots_kernel(late_count count, span<Id> ids, const Id* of_slots,
                                     const table_state* state) {
  await_earlier_kernel();
  if (state->is_too_small != 0) return;  // some entries have no slot
  const std::int64_t size = count.cut(ids.size());
  constexpr std::int64_t tile = threads * own_items;
  for (std::int64_t first = blockIdx.x * tile; first < size; first += gridDim.x * tile) {
    const spaced_at<std::int64_t> where{
        first, static_cast<int>(threadIdx.x), threads,
        static_cast<int>(cuda::std::min<std::int64_t>(size - first, tile))};
    Id held[own_items];
#pragma unroll
    for (int k = 0; k < own_items; ++k) held[k] = where.has(k) ? __ldcs(&ids[where(k)]) : 0;
#pragma unroll
    for (Id& id : held) id = __ldg(of_slots + id);
#pragma unroll
    for (int k = 0; k < own_items; ++k) {
      if (where.has(k)) __stcs(&ids[where(k)], held[k]);
    }
  }
}

}  // namespace

id_ordering::id_ordering(gpu_call& gpu, const factorize_call& call, std::int64_t capacity) {
  if (!call.is_ordered) return;
  const std::int64_t words = first_appearances::words_for(call.work());
  std::byte* of_slots = nullptr;
  std::tie(firsts_.bits, firsts_.before, of_slots) =
      gpu.scratch(room_for<unsigned long long>{words}, room_for<std::int64_t>{words},
                  room_for<std::byte>{(capacity + 1) * call.ids.width});
  of_slots_ = {of_slots, capacity + 1, call.ids.width};
  const tiled_launch tiled = size_chain(
      gpu, {threads, own_items}, cuda::ceil_div(words, threads * own_items), call.count.is_set());
  counting_ = tiled.config;
  chain_.emplace(gpu, tiled.schedule);
}

void id_ordering::renumber(gpu_call& gpu, const factorize_call& call,
                           const hash_table& table) const {
  const auto striding = [&](std::int64_t items) {
    const std::int64_t most = few_waves(gpu.device(), threads) / (call.count.is_set() ? 4 : 1);
    return launch_config{
        grid_dims{cuda::std::min<std::int64_t>(cuda::ceil_div(items, threads), most)},
        block_dims{threads}};
  };
  gpu.overlapping().launch(clear_firsts_kernel, striding(firsts_.words_for(call.work())), call,
                           firsts_);
  gpu.overlapping().launch(mark_firsts_kernel, striding(of_slots_.size), table, firsts_);
  gpu.overlapping().launch(count_firsts_kernel, counting_, chain_.value(), call, firsts_);
  gpu.overlapping().launch(number_slots_kernel, striding(of_slots_.size), call, table, firsts_,
                           of_slots_);
  const auto replace = [&](auto type) {
    using id = decltype(type);
    gpu.launch(replace_slots_kernel<id>, striding(cuda::ceil_div(call.work(), own_items)),
               call.count, span{static_cast<id*>(call.ids.data), call.ids.size},
               static_cast<const id*>(of_slots_.data), table.state);
  };
  call.ids.width == 8 ? replace(0ULL) : replace(0U);
}

}  // namespace warpfit::detail
