// The route `hash` of factorize.
//
// The number of distinct keys is unknown. A table large enough for any input would take longer to
// clear than a few keys take to number, and would spread them over more lines than L2 holds. So the
// host queues up to three attempts, and the kernels of an attempt exit at once if the one before it
// succeeded:
//
//   1. a table that fits L2, which gives up when it gets crowded;
//   2. a table sized by a HyperLogLog estimate of the distinct keys (Flajolet and others);
//   3. the largest table.
//
// The largest table has room for the keys that the call must handle, plus those that other warps
// can still insert after one warp has counted too many. So it never fills up, and every search
// ends.
#include "indexed/detail/factorize/ordering.cuh"

namespace warpfit::detail {
namespace {

constexpr int batch = 4;
constexpr int registers = 2048;     // of the HyperLogLog sketch, for an error of 2%
constexpr int least_slots = 16384;  // so that a few hot keys seldom share their first probe
constexpr int sketch_threads = 512;

/// Calls f(where) for a thread's part of each of its block's tiles, until that returns false.
template <class F>
__device__ __forceinline__ void for_each_batch(std::int64_t size, F f) {
  const auto threads = static_cast<int>(blockDim.x);
  const std::int64_t tile = threads * batch;
  for (std::int64_t first = blockIdx.x * tile; first < size; first += gridDim.x * tile) {
    if (!f(spaced_at<std::int64_t>{
            first, static_cast<int>(threadIdx.x), threads,
            static_cast<int>(cuda::std::min<std::int64_t>(size - first, tile))}))
      return;
  }
}

// Builds the HyperLogLog sketch. Each block strides over the keys and fills its own sketch in
// shared memory, which it merges into the global one at the end. A register keeps the most leading
// zeros among the hashes that map to it. After the first few tiles few hashes raise their register,
// so a plain load avoids nearly all atomics.
template <bool Wide>
__global__ void __launch_bounds__(sketch_threads)
    sketch_keys_kernel(const __grid_constant__ factorize_call call, unsigned* sketch,
                       const table_state* before) {
  __shared__ unsigned own[registers];
  await_earlier_kernel();
  if (before->is_too_small == 0) return;
  if (blockIdx.x * std::int64_t{sketch_threads * batch} >= call.size()) return;
  for (unsigned r = threadIdx.x; r < registers; r += sketch_threads) own[r] = 0;
  __syncthreads();
  for_each_batch(call.size(), [&](const auto& where) {
    key_bits keys[batch];
    call.keys.read<Wide>(keys, where);
#pragma unroll
    for (const key_bits& key : keys) {
      const std::uint64_t hash = Wide ? hash_of(key) : mixed(key.low);
      const unsigned rank = __clz(static_cast<int>(hash >> 32)) + 1;
      const cuda::atomic_ref<unsigned, cuda::thread_scope_block> held{own[hash % registers]};
      if (rank > held.load(cuda::memory_order_relaxed)) atomicMax(own + hash % registers, rank);
    }
    return true;
  });
  __syncthreads();
  for (unsigned r = threadIdx.x; r < registers; r += sketch_threads) {
    if (own[r] > __ldcg(sketch + r)) atomicMax(sketch + r, own[r]);
  }
}

/// Twice the sketch's estimate of the distinct keys. Every warp computes it for itself, so no
/// barrier is needed.
__device__ std::int64_t capacity_for(const unsigned* sketch) {
  float sum = 0;
#pragma unroll 16
  for (int r = lane_in_warp(); r < registers; r += warp_lanes)
    sum += exp2f(-static_cast<float>(sketch[r]));
  for (int distance = 1; distance < warp_lanes; distance *= 2)
    sum += __shfl_xor_sync(all_lanes, sum, distance);
  // The estimate has no correction for small counts, so it is at least 1,477. That wastes little
  // room.
  return 2 * static_cast<std::int64_t>(0.7213F * registers * registers / sum);
}

/// Chooses an attempt's capacity, and clears that many slots. `again` is the state of the previous
/// attempt, or null. If that attempt succeeded, this only passes its result on.
__global__ void clear_table_kernel(const __grid_constant__ factorize_call call, hash_table table,
                                   std::int64_t capacity, const unsigned* sketch,
                                   const table_state* again) {
  await_earlier_kernel();
  if (again != nullptr && again->is_too_small == 0) {
    if (blockIdx.x + threadIdx.x == 0) *table.state = {again->capacity, again->count, 0};
    return;
  }
  capacity = cuda::std::min<std::int64_t>(capacity, 4 * call.size() + 2);
  if (blockIdx.x * std::int64_t{blockDim.x} >= capacity + 2) return;
  if (sketch != nullptr) capacity = cuda::std::min<std::int64_t>(capacity, capacity_for(sketch));
  if (blockIdx.x + threadIdx.x == 0) *table.state = {capacity, 0, 0};
  for (const std::int64_t slot : grid_stride(capacity + 2))
    table.slots[slot] = {hash_slot::unset, hash_slot::unset};
}

/// Adds the warp's new keys to the table's count with one atomic, and returns the first id for each
/// lane's `own` keys. It clears `fits` if the call's limit is passed, or if the table is over three
/// fifths full and a larger one can follow. The whole warp calls it.
__device__ __forceinline__ unsigned long long count_new(const hash_table& table, int own,
                                                        std::int64_t capacity, bool& fits) {
  const int up_to = warp_scan(sum_reducer<int>{}, own, lane_in_warp());
  unsigned long long before = 0;
  if (lane_in_warp() == warp_lanes - 1) before = atomicAdd(&table.state->count, up_to);
  before = __shfl_sync(all_lanes, before, warp_lanes - 1);
  fits &= capacity >= table.next_capacity || 5 * before <= 3 * capacity;
  fits &= before <= table.most_keys;
  return before + up_to - own;
}

// One wave of blocks strides over the keys. Each thread looks up a batch of four, so that their
// probes are in flight together, and a warp counts its new keys with one atomic.
//
// If any order of ids will do, the thread that inserts a key also numbers it. A warp publishes the
// ids of its new keys before it waits for those of other warps, so warps cannot deadlock.
//
// For ids in order of first appearance, an entry gets its slot as a provisional id, and the slot
// keeps its key's lowest position; see ordering.cuh. Blocks move through the input in order, so
// only the first few entries of a key need an atomic to lower that position.
template <bool Wide>
__global__ void __launch_bounds__(largest_block)
    insert_keys_kernel(const __grid_constant__ factorize_call call,
                       const __grid_constant__ hash_table table, unsigned* sketch,
                       const table_state* again) {
  extern __shared__ open_search searches[];
  await_earlier_kernel();
  if (again != nullptr && again->is_too_small == 0) return;
  if (sketch != nullptr && blockIdx.x == 0) {
    for (unsigned r = threadIdx.x; r < registers; r += blockDim.x) sketch[r] = 0;
  }
  const std::int64_t capacity = table.state->capacity;
  for_each_batch(call.size(), [&](const auto& where) {
    key_bits keys[batch];
    call.keys.read<Wide>(keys, where);
    slot_found found[batch] = {};
    bool fits = table.insert<Wide>(found, keys, call.keys, where, capacity,
                                   searches + warp_in_block() * warp_lanes * batch);
    int news = 0;
#pragma unroll
    for (const slot_found& each : found) news += each.is_new ? 1 : 0;
    if (__any_sync(all_lanes, news != 0) != 0) {
      unsigned long long id = count_new(table, news, capacity, fits);
#pragma unroll
      for (slot_found& each : found) {
        if (each.is_new && !call.is_ordered)
          table.value_in(each.slot).store(each.value = id++, cuda::memory_order_relaxed);
      }
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        if (found[k].is_new && !call.is_ordered)
          call.keep(where(k), static_cast<std::int64_t>(found[k].value));
      }
      __syncwarp();
    }
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      if (call.is_ordered) {
        const auto position = static_cast<unsigned long long>(where(k));
        if (position < found[k].value)
          once_for_slot(found[k].slot,
                        [&] { return atomicMin(&table.slots[found[k].slot].value, position); });
        found[k].value = found[k].slot;
      }
      while (found[k].value == hash_slot::unset)
        found[k].value = table.value_in(found[k].slot).load(cuda::memory_order_relaxed);
    }
    const auto store = [&](auto* ids) {
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        const std::remove_pointer_t<decltype(ids)> id = found[k].value;
        if (where.has(k)) __stcs(ids + where(k), id);
      }
    };
    call.ids.width == 8 ? store(static_cast<unsigned long long*>(call.ids.data))
                        : store(static_cast<unsigned*>(call.ids.data));
    fits = __all_sync(all_lanes, fits) != 0;
    if (!fits && lane_in_warp() == 0) atomicExch(&table.state->is_too_small, 1);
    return fits;
  });
}

__global__ void store_count_kernel(const table_state* state, integer_output found) {
  await_earlier_kernel();
  found.store(0, static_cast<std::int64_t>(state->count));
}

}  // namespace

void factorize_by_hashing(gpu_call& gpu, const factorize_call& call) {
  const tiling chosen = gpu.choose_tiling({{256, batch}, whole_warps, exactly(batch)});
  const std::int64_t size = call.work();
  const bool is_wide = call.keys.bytes > 8;
  const auto insert = is_wide ? insert_keys_kernel<true> : insert_keys_kernel<false>;
  const byte_count shared = bytes_of<open_search>(chosen.block_threads * batch);
  if (shared.value() > gpu.card().shared_bytes)
    refuse<path_refused>(call.name, "the kernel needs ", shared, " of shared memory");
  const launch_config inserting =
      gpu.size_launch(chosen, tiles_for(size, chosen),
                      gpu.resident_blocks(insert, chosen.block_threads, shared), shared)
          .config;

  const std::int64_t possible = most_distinct(size, call.keys.bytes);
  const std::int64_t in_flight = (inserting.volume() + warp_lanes) * batch;
  const bool may_give_up = call.most_keys < possible - in_flight;
  const std::int64_t most = may_give_up ? call.most_keys + in_flight : possible;
  const std::int64_t in_l2 =
      cuda::round_up(gpu.card().kept_in_l2_bytes / std::int64_t{sizeof(hash_slot)}, 2);
  const std::int64_t capacity = cuda::round_up(
      cuda::std::max<std::int64_t>(
          most + most / 4 + 1,
          cuda::std::min<std::int64_t>(cuda::std::max<std::int64_t>(2 * most, least_slots), in_l2)),
      2);
  const auto [slots, states] =
      gpu.scratch(room_for<hash_slot>{capacity + 2}, room_for<table_state>{3});
  hash_table table{slots, capacity > in_l2 ? capacity : 0, states,
                   static_cast<unsigned long long>(may_give_up ? call.most_keys : possible)};
  const id_ordering ordering{gpu, call, capacity};
  auto* sketch = reinterpret_cast<unsigned*>(gpu.zeroed_words(registers / 2));
  if (call.may_give_up != nullptr) *call.may_give_up = may_give_up;

  const auto one_wave = [&](auto kernel, int threads, std::int64_t items) {
    return launch_config{grid_dims{cuda::std::min<std::int64_t>(
                             cuda::ceil_div(items, threads), gpu.resident_blocks(kernel, threads))},
                         block_dims{threads}};
  };
  const auto attempt = [&](std::int64_t slots_at_most, unsigned* estimate,
                           const table_state* before) {
    gpu.overlapping().launch(clear_table_kernel,
                             one_wave(clear_table_kernel, 512, slots_at_most + 2), call, table,
                             slots_at_most, estimate, before);
    gpu.launch(insert, inserting, call, table, estimate, before);
  };
  attempt(cuda::std::min<std::int64_t>(capacity, in_l2), nullptr, nullptr);
  if (capacity > in_l2) {
    const auto kernel = is_wide ? sketch_keys_kernel<true> : sketch_keys_kernel<false>;
    gpu.overlapping().launch(kernel, one_wave(kernel, sketch_threads, cuda::ceil_div(size, batch)),
                             call, sketch, table.state);
    attempt(capacity, sketch, table.state++);
    table.next_capacity = 0;
    attempt(capacity, nullptr, table.state++);
  }
  if (call.is_ordered) return ordering.renumber(gpu, call, table);
  gpu.overlapping().launch(store_count_kernel, launch_config{grid_dims{1}, block_dims{1}},
                           table.state, call.found);
}

}  // namespace warpfit::detail
