// search_sorted. A binary search fetches a sector for each of its last steps, and uses one key of
// it. So where there are many values, the call first builds a tree whose nodes are whole sectors:
//
//   level 0   the keys themselves
//   level 1   the last code of each node of level 0, and so on
//   the top   the first level that fits shared memory, stored breadth first
//
// A search then costs one sector for each level below the top.
#include <warpfit/order/search_sorted.hpp>

#include <warpfit/runtime/dispatch/each_item.cuh>
#include <warpfit/runtime/dispatch/library_call.cuh>
#include <warpfit/runtime/tuning/fitted.hpp>

#include "order/codes.hpp"

namespace warpfit::detail {
namespace {

struct search_call : search_request {
  std::int64_t work() const { return positions.size; }
  std::string signature() const { return concat('b', sorted.bytes, ",t", bits_of(size)); }
  ranking rank(const thresholds& /*card*/) const {
    using fit = fitted::order;
    return ranking{}
        .prefer(routes::tiles, work() >= fit::tree_from && work() >= size / fit::keys_for_a_value)
        .then(routes::direct)
        .then(routes::tiles)
        .then(routes::cub_for);
  }
};

template <class Word>
struct search_each {
  coded_keys<Word> keys;
  std::int64_t size;
  late_count late_size;
  const void* values;
  integer_output positions;
  bool is_after;

  explicit search_each(const search_request& request)
      : keys{request.sorted, false},
        size{request.size},
        late_size{request.late_size},
        values{request.values},
        positions{request.positions},
        is_after{request.is_after} {}

  WARPFIT_HOST_DEVICE void operator()(std::int64_t i) const {
    const Word value = keys.in(values)[i];
    positions.store(i, first_not(0, late_size.cut(size), [&](std::int64_t at) {
                      return is_after ? keys[at] <= value : keys[at] < value;
                    }));
  }
};

/// The last key stays out of the tree, so that 2^n keys fill its levels exactly. Each level is
/// padded with the highest code, which is below no value. So even among unsorted keys, a search
/// stays inside the levels.
template <class Word>
struct search_tree : search_each<Word> {
  static constexpr int node = 32 / sizeof(Word);
  static constexpr int node_bits = bits_of(node - 1);
  static constexpr int most_levels = 24;

  using search_each<Word>::search_each;

  int top_level = 0;
  int top_bits = 0;  // the top has 2^top_bits entries, of which the first is not used
  Word* top = nullptr;
  Word* upper = nullptr;                  // the levels between, one after another
  std::int64_t starts[most_levels] = {};  // of level k + 1 in `upper`

  __device__ std::int64_t in_tree() const {
    return cuda::std::max<std::int64_t>(this->late_size.cut(this->size) - 1, 0);
  }

  __device__ Word entry(int level, std::int64_t number) const {
    const std::int64_t position = ((number + 1) << node_bits * level) - 1;
    return position < in_tree() ? this->keys[position] : ~Word{0};
  }

  /// Writes entry i of the top and the levels between, taken together.
  __device__ void operator()(std::int64_t i) const {
    if (i < 1 << top_bits) {
      const int depth = 31 - __clz(static_cast<int>(i) | 1);
      top[i] = i == 0
                   ? 0
                   : entry(top_level, ((2 * (i - (1 << depth)) + 1) << (top_bits - depth - 1)) - 1);
      return;
    }
    i -= 1 << top_bits;
    int level = 1;
    while (i >= starts[level]) ++level;
    upper[i] = entry(level, i - starts[level - 1]);
  }
};

constexpr int search_threads = largest_block;
constexpr int search_batch = 4;

// One wave of blocks each copy the top into shared memory, and then take tiles of values. A thread
// walks down the tree with a batch of them, so that their loads are in flight together.
template <class Word>
__global__ void __launch_bounds__(search_threads, 1)
    search_tree_kernel(tile_schedule schedule, const __grid_constant__ search_tree<Word> tree,
                       late_count late_values, bool reads_nodes) {
  using tree_type = search_tree<Word>;
  constexpr int n = search_batch;
  constexpr int half = tree_type::node / 2;
  extern __shared__ uint4 top_memory[];
  Word* top = reinterpret_cast<Word*>(top_memory);
  const std::int64_t count = late_values.cut(tree.positions.size);
  const std::int64_t size = tree.late_size.cut(tree.size);
  const Word last = size != 0 ? tree.keys[size - 1] : 0;
  for (int i = own_thread(); i < 1 << tree.top_bits; i += search_threads) top[i] = tree.top[i];
  __syncthreads();
  for (const std::int64_t tile : own_tiles(schedule)) {
    const std::int64_t first = tile * n * search_threads + threadIdx.x;
    if (first >= count) return;
    const auto position = [&](int k) { return first + k * search_threads; };
    const auto has = [&](int k) { return position(k) < count; };
    // The search counts the keys below `values[k]`. It is the next code for wf::after.
    Word values[n] = {};
    bool is_past_all[n] = {};
    tree.keys.in(tree.values).template read_bits<n>(position, has, [&](int k, Word bits) {
      const Word code = tree.keys.code_of(bits);
      is_past_all[k] = tree.is_after ? last <= code : last < code;
      values[k] = code + (tree.is_after ? 1 : 0);
    });

    // The walk counts in bytes, which saves an instruction at each depth.
    constexpr unsigned word = sizeof(Word);
    unsigned walked[n];
#pragma unroll
    for (unsigned& at : walked) at = word;
#pragma unroll 4
    for (int depth = 0; depth < tree.top_bits; ++depth) {
#pragma unroll
      for (int k = 0; k < n; ++k) {
        const Word key = *reinterpret_cast<const Word*>(reinterpret_cast<char*>(top) + walked[k]);
        walked[k] *= 2;
        if (key < values[k]) walked[k] += word;
      }
    }
    std::int64_t found[n];
#pragma unroll
    for (int k = 0; k < n; ++k) found[k] = walked[k] / word - (1U << tree.top_bits);

    const auto descend = [&](int k, const Word* level, auto code_of) {
      const Word* from = level + found[k] * tree_type::node;
      const pack<Word, half> halves[] = {load_aligned<half>(from), load_aligned<half>(from + half)};
      Word candidates[tree_type::node];
#pragma unroll
      for (int j = 0; j < tree_type::node; ++j) candidates[j] = halves[j / half].at[j % half];
      // A binary search in registers, which moves the half that it takes to the front.
      int below = 0;
#pragma unroll
      for (int step = half; step > 0; step /= 2) {
        const bool is_after = code_of(candidates[step - 1]) < values[k];
        below += is_after ? step : 0;
#pragma unroll
        for (int j = 0; j < step - 1; ++j)
          candidates[j] = is_after ? candidates[j + step] : candidates[j];
      }
      found[k] = found[k] * tree_type::node + below;
    };
#pragma unroll 1
    for (int level = tree.top_level - 1; level > 0; --level) {
#pragma unroll
      for (int k = 0; k < n; ++k)
        descend(k, tree.upper + tree.starts[level - 1], [](Word code) { return code; });
    }
    if (tree.top_level > 0) {
      bool are_whole = reads_nodes;
#pragma unroll
      for (const std::int64_t node : found) are_whole &= (node + 1) * tree_type::node <= size;
      if (are_whole) {
#pragma unroll
        for (int k = 0; k < n; ++k) {
          descend(k, static_cast<const Word*>(tree.keys.data()),
                  [&](Word bits) { return tree.keys.code_of(bits); });
        }
      } else {
#pragma unroll
        for (int k = 0; k < n; ++k) {
          const std::int64_t low = found[k] * tree_type::node;
          found[k] = first_not(low, cuda::std::min(low + tree_type::node - 1, size),
                               [&](std::int64_t at) { return tree.keys[at] < values[k]; });
        }
      }
    }
#pragma unroll
    for (int k = 0; k < n; ++k) {
      if (has(k)) tree.positions.store(position(k), is_past_all[k] ? size : found[k]);
    }
  }
}

template <class Word>
void search_in_tree(gpu_call& gpu, const search_call& call) {
  using tree_type = search_tree<Word>;
  const tiling chosen = gpu.choose_tiling(
      {{search_threads, search_batch}, exactly(search_threads), exactly(search_batch)});
  // The top leaves two thirds of a multiprocessor's memory to L1. Each block copies it, so it
  // is also kept below a block's share of the values.
  const std::int64_t room = std::min(gpu.card().shared_bytes / 3 / std::int64_t{sizeof(Word)},
                                     call.work() / gpu.card().multiprocessors + 256);
  tree_type tree{call};
  std::int64_t entries = std::max<std::int64_t>(call.size - 1, 0);
  for (; bits_of(entries) >= bits_of(room); entries /= tree_type::node) {
    if (tree.top_level++ == 0) continue;
    tree.starts[tree.top_level - 1] =
        tree.starts[tree.top_level - 2] + cuda::round_up(entries + 1, tree_type::node);
  }
  tree.top_bits = bits_of(entries);
  const std::int64_t between = tree.top_level == 0 ? 0 : tree.starts[tree.top_level - 1];
  std::tie(tree.top, tree.upper) =
      gpu.scratch(room_for<Word>{1 << tree.top_bits}, room_for<Word>{between});
  for_each_item(gpu, (1 << tree.top_bits) + between, tree);
  const byte_count shared = bytes_of<Word>(1 << tree.top_bits);
  const auto kernel = search_tree_kernel<Word>;
  gpu.launch(kernel,
             gpu.size_launch(chosen, tiles_for(call.work(), chosen),
                             gpu.resident_blocks(kernel, search_threads, shared), shared),
             tree, call.late_values,
             call.sorted.bytes == sizeof(Word) &&
                 reinterpret_cast<std::uintptr_t>(call.sorted.keys) % widest_access == 0);
}

template <class Word>
void search_on_gpu(gpu_call& gpu, const search_call& call) {
  if (gpu.takes(routes::tiles)) return search_in_tree<Word>(gpu, call);
  const search_each<Word> each{call};
  if (gpu.takes(routes::cub_for)) return for_each(gpu, call.work(), call.late_values, each);
  gpu.choose_tiling({{item_threads, 2}, exactly(item_threads), exactly(2)});
  for_each_item(gpu, call.work(), each, call.late_values);
}

}  // namespace

template <>
struct runner<search_call> {
  static void on_host(host_call& host, const search_call& call) {
    for_each(host, call.late_values.cut(call.work()), search_each<std::uint64_t>{call});
  }

  static void on_gpu(gpu_call& gpu, const search_call& call) {
    if (call.work() == 0) return;
    (call.sorted.bytes <= 4 ? search_on_gpu<std::uint32_t> : search_on_gpu<std::uint64_t>)(gpu,
                                                                                           call);
  }
};

void search_erased(gpu_policy policy, const search_request& request) {
  dispatch(policy, search_call{request});
}

void search_erased(host_policy policy, const search_request& request) {
  dispatch(policy, search_call{request});
}

}  // namespace warpfit::detail
