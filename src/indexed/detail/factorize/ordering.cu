#include "indexed/detail/factorize/ordering.cuh"

namespace warpfit::detail {
namespace {

constexpr int threads = 256;
constexpr int own_items = 8;

__global__ void mark_firsts_kernel(hash_table table, first_appearances firsts) {
  await_earlier_kernel();
  if (table.state->holds_buckets != 0) return;
  for (const std::int64_t slot : grid_stride(table.state->capacity + 1)) {
    const unsigned long long first = table.slots[slot].value;
    if (first != hash_slot::unset) firsts.mark(static_cast<std::int64_t>(first));
  }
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
  if (table.state->holds_buckets != 0) return;
  for (const std::int64_t slot : grid_stride(table.state->capacity + 1)) {
    const auto first = static_cast<std::int64_t>(table.slots[slot].value);
    of_slots.store(slot, first == absent ? 0 : firsts.id_at(first));
  }
  keep_firsts(call, firsts);
}

/// After buckets: an entry's id follows from its own position if that is a first appearance, and
/// else from the position that it holds.
template <class Id>
__device__ void number_entries(const factorize_call& call, const first_appearances& firsts,
                               span<Id> ids) {
  for (const std::int64_t position : grid_stride(call.size())) {
    const bool is_first = firsts.has(position);
    const std::int64_t id =
        firsts.id_at(is_first ? position : static_cast<std::int64_t>(ids[position]));
    __stcs(&ids[position], static_cast<Id>(id));
    if (is_first) call.keep(position, id);
  }
}

// Replaces each entry's slot by that slot's id. A thread has eight lookups in flight, and the ids
// stream past the caches, so that `of_slots` stays in L2.
template <class Id>
__global__ void finish_ids_kernel(const __grid_constant__ factorize_call call,
                                  first_appearances firsts, const Id* of_slots,
                                  const table_state* state) {
  await_earlier_kernel();
  const span ids{static_cast<Id*>(call.ids.data), call.ids.size};
  if (state->holds_buckets != 0) return number_entries(call, firsts, ids);
  if (!call.is_ordered) {
    if (blockIdx.x + threadIdx.x == 0) call.found.store(0, static_cast<std::int64_t>(state->count));
    return;
  }
  if (state->is_too_small != 0) return;  // some entries have no slot
  const std::int64_t size = call.size();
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

id_ordering::id_ordering(gpu_call& gpu, const factorize_call& call, std::int64_t capacity,
                         bool may_have_buckets) {
  if (!call.is_ordered && !may_have_buckets) return;
  const std::int64_t slots = call.is_ordered ? capacity + 1 : 0;
  const std::int64_t words = first_appearances::words_for(call.work());
  std::byte* of_slots = nullptr;
  std::tie(firsts_.bits, firsts_.before, of_slots) =
      gpu.scratch(room_for<unsigned long long>{words}, room_for<std::int64_t>{words},
                  room_for<std::byte>{slots * call.ids.width});
  of_slots_ = {of_slots, slots, call.ids.width};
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
  if (call.is_ordered)
    gpu.overlapping().launch(mark_firsts_kernel, striding(of_slots_.size), table, firsts_);
  if (chain_)
    gpu.overlapping().launch(count_firsts_kernel, counting_, *chain_, call, firsts_, table.state);
  if (call.is_ordered)
    gpu.overlapping().launch(number_slots_kernel, striding(of_slots_.size), call, table, firsts_,
                             of_slots_);
  const auto finish_as = [&](auto type) {
    using id = decltype(type);
    gpu.overlapping_if_short(call.is_ordered ? call.work() : 0)
        .launch(finish_ids_kernel<id>,
                striding(chain_ ? cuda::ceil_div(call.work(), own_items) : 1), call, firsts_,
                static_cast<const id*>(of_slots_.data), table.state);
  };
  call.ids.width == 8 ? finish_as(0ULL) : finish_as(0U);
}

}  // namespace warpfit::detail
