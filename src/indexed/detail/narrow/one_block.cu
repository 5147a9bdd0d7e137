// The route `one_block` of a scatter_reduce into 16 bits: one launch, with the totals in shared
// memory.
#include <cuda/atomic>

#include <warpfit/parts/write/atomic_merge.cuh>
#include <warpfit/parts/write/held_row.cuh>

#include "indexed/detail/narrow/cells.hpp"

namespace warpfit::detail {
namespace {

constexpr int settling_threads = 256;

/// What a block has found out about a row of the output.
struct row_uses {
  int first;  // the lowest position that has it
  int repeats;

  __device__ void note(int position) {
    const cuda::atomic_ref<int, cuda::thread_scope_block> lowest{first};
    int before = lowest.load(cuda::memory_order_relaxed);
    if (position < before) before = atomicMin(&first, position);
    const cuda::atomic_ref<int, cuda::thread_scope_block> flag{repeats};
    if (before != INT32_MAX && flag.load(cuda::memory_order_relaxed) == 0) atomicExch(&repeats, 1);
  }
};

/// The rows of a block's own entries. It is a hash table in shared memory.
struct owned_rows {
  static constexpr int slot_bits = 10;
  static constexpr unsigned slots = 1 << slot_bits;
  static constexpr unsigned vacant = UINT32_MAX;

  unsigned rows[slots];
  row_uses uses[slots];

  /// A barrier must follow.
  __device__ void clear() {
    for (unsigned slot = threadIdx.x; slot < slots; slot += settling_threads) {
      rows[slot] = vacant;
      uses[slot] = {INT32_MAX, 0};
    }
  }

  /// Null if the row is not in the table, unless this `Adds` it.
  template <bool Adds>
  __device__ row_uses* find(std::int64_t row) {
    if (row == absent) return nullptr;
    const auto own = static_cast<unsigned>(row);
    for (unsigned slot = own * golden_ratio >> (32 - slot_bits);; slot = (slot + 1) % slots) {
      const unsigned held = Adds ? atomicCAS(rows + slot, vacant, own) : rows[slot];
      if (held == own || (Adds && held == vacant)) return uses + slot;
      if (held == vacant) return nullptr;
    }
  }
};

/// The totals of a block's threads. They lie in parts that one atomic can merge, and neighbouring
/// threads' parts lie side by side.
template <int N>
struct thread_totals {
  static constexpr int n = std::min(N, pack_items<float>);
  using parts = loose_items<pack<float, n>, N / n>;

  pack<float, n> at[N / n][settling_threads];

  template <class R>
  __device__ void set(R reducer, int thread, const pack<float, N>& values) {
#pragma unroll
    for (int i = 0; i < N; ++i) at[i / n][thread].at[i % n] = as_target(reducer, values.at[i]);
  }

  template <class R>
  __device__ void merge(R reducer, int thread, const pack<float, N>& values) {
#pragma unroll
    for (int i = 0; i < N / n; ++i)
      shared_merge(reducer, &at[i][thread], from_bits<parts>(values).at[i]);
  }

  __device__ pack<float, N> get(int thread) const {
    pack<float, N> values;
#pragma unroll
    for (int i = 0; i < N; ++i) values.at[i] = at[i / n][thread].at[i % n];
    return values;
  }
};

/// An entry that is merged into the total of one of the block's teams.
struct follower {
  std::uint16_t position;
  std::uint16_t team;
};

// A block owns some entries, one for each team, in one strip of the columns. It looks at all
// indices. An entry of its own leads if no earlier one has the same row, and the later ones are
// then its followers. The teams share out those, and merge them into their leaders' totals. The
// blocks take the entries in turn, since the leaders of hot rows all come early.
template <class Out, int N>
__global__ void __launch_bounds__(settling_threads)
    settle_in_block_kernel(const __grid_constant__ checked_indices indices,
                           const __grid_constant__ narrow_totals all, int lane_shift,
                           bound_check check, const __grid_constant__ fault_reporter faults) {
  constexpr int batch = 4;
  extern __shared__ follower followers[];
  __shared__ owned_rows table;
  __shared__ thread_totals<N> totals;
  __shared__ int follower_count;
  const int thread = own_thread();
  const int teams = settling_threads >> lane_shift;
  const int team = thread >> lane_shift;
  const int lane = thread - (team << lane_shift);
  const narrow_cells<Out, float, N> cells{all,
                                          N * ((std::int64_t{blockIdx.y} << lane_shift) + lane)};
  const bool has_columns = cells.column < all.out.columns;
  table.clear();
  if (thread == 0) follower_count = 0;
  await_earlier_kernel();
  if (blockIdx.y == 0) check(faults);
  const auto size = static_cast<int>(all.count.cut(all.size));
  if (static_cast<int>(blockIdx.x) >= size) return;

  const auto entry = static_cast<int>(team * gridDim.x + blockIdx.x);
  const std::int64_t row = entry < size ? indices.at(entry, faults) : absent;
  pack<float, N> own{};
  if (row != absent && has_columns) own = cells.of_entry(entry);
  __syncthreads();
  if (lane == 0) table.find<true>(row);
  pack<Out, N> held{};
  if (row != absent && has_columns) held = cells.of_output(row);
  __syncthreads();
  const auto for_each_match = [&](auto use) {
    constexpr int looks = 8;
#pragma unroll 1
    for (int from = 0; from < size; from += looks * settling_threads) {
      const spaced_at<int> where{from, thread, settling_threads, size - from};
      const auto rows = load<looks>(indices, where, faults);
#pragma unroll
      for (int k = 0; k < looks; ++k) {
        if (row_uses* uses = table.find<false>(where.has(k) ? rows.at[k] : absent))
          use(where(k), *uses);
      }
    }
    __syncthreads();
  };
  for_each_match([](int position, row_uses& uses) { uses.note(position); });
  const row_uses* own_uses = table.find<false>(row);
  const bool leads = own_uses != nullptr && has_columns && own_uses->first == entry;

  if (__syncthreads_or(leads && own_uses->repeats != 0) != 0) {
    for_each_match([&](int position, const row_uses& uses) {
      if (uses.first == position || uses.first % gridDim.x != blockIdx.x) return;
      followers[atomicAdd(&follower_count, 1)] = {
          static_cast<std::uint16_t>(position), static_cast<std::uint16_t>(uses.first / gridDim.x)};
    });
    const int count = follower_count;
    with_narrow_reducer<float, float>(all.how, [&](auto reducer) {
      totals.set(reducer, thread, own);
      __syncthreads();
      held_row<decltype(reducer), float, N, int> run;
      const auto release = [&](int leader, const pack<float, N>& values) {
        totals.merge(reducer, (leader << lane_shift) + lane, values);
      };
#pragma unroll 1
      for (int done = 0; done + team < count && has_columns; done += batch * teams) {
        const spaced_at<int> where{done, team, teams, count - done};
        pack<float, N> values[batch];
#pragma unroll
        for (int k = 0; k < batch; ++k) values[k] = cells.of_entry(followers[where(k)].position);
#pragma unroll
        for (int k = 0; k < batch; ++k) {
          if (where.has(k)) run.add(followers[where(k)].team, values[k], release);
        }
      }
      run.flush(release);
    });
    __syncthreads();
    own = totals.get(thread);
  }
  if (leads) cells.settle(row, held, own);
}

/// A warp lies across a row, or a smaller team if that is narrow.
struct team_grid {
  int columns;  // of a thread
  int lane_shift;
  grid_dims blocks;
};

team_grid grid_for(const narrow_totals& all) {
  const int n = has_packs_of(pack_items<__half>, all) ? pack_items<__half> : 1;
  const std::int64_t packs = all.out.columns / n;
  const int lane_shift = bits_of(within(packs, 1, warp_lanes) - 1);
  return {n, lane_shift,
          grid_dims{cuda::ceil_div(all.size, settling_threads >> lane_shift),
                    cuda::ceil_div(packs, 1 << lane_shift)}};
}

struct settle_call {
  const char* name;
  checked_indices indices;
  narrow_totals all;

  std::int64_t work() const { return all.size * all.out.columns; }
  static ranking rank(const thresholds& /*card*/) { return ranking{}.then(routes::one_block); }
  std::string signature() const { return concat("narrow,c", all.out.columns); }
};

}  // namespace

template <>
struct runner<settle_call> {
  static void on_gpu(gpu_call& gpu, const settle_call& call) {
    const team_grid grid = grid_for(call.all);
    const auto kernel_for = [&](auto out) {
      using type = decltype(out);
      return grid.columns == 1 ? settle_in_block_kernel<type, 1>
                               : settle_in_block_kernel<type, pack_items<type>>;
    };
    gpu.overlapping_if_short(call.work())
        .launch(call.all.to == narrow_totals::rounded::to_half ? kernel_for(__half{})
                                                               : kernel_for(__nv_bfloat16{}),
                gpu.as_main(
                    {grid.blocks, block_dims{settling_threads}, bytes_of<follower>(call.all.size)}),
                call.indices, call.all, grid.lane_shift, gpu.carry_check(), gpu.faults());
  }
};

bool settle_in_one_launch(gpu_policy policy, const char* operation, const checked_indices& indices,
                          const narrow_totals& all) {
  using fit = fitted::one_block;
  const char* forced = forced_route(policy);
  const bool is_allowed = forced != nullptr
                              ? routes::one_block.is(forced)
                              : policy.path() != path::library && policy.tiling() == tiling{};
  // With few rows, a few blocks would have all of the work.
  if (!is_allowed || all.out.empty() || all.size == 0 || all.out.rows > INT32_MAX ||
      all.size > within(all.out.rows, fit::usual_values, most_in_one_block))
    return false;
  const grid_dims blocks = grid_for(all).blocks;
  if (blocks.y > policy.device().limits.max_grid.y ||
      blocks.volume() * all.size > fit::most_indices_seen)
    return false;
  dispatch(policy, settle_call{operation, indices, all});
  return true;
}

}  // namespace warpfit::detail
