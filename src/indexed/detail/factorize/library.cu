// factorize through CUB. A stable sort puts each key's entries in one run, with the first in front.
#include <warpfit/runtime/dispatch/library_call.cuh>

#include "indexed/detail/factorize/call.hpp"
#include "parts/balance/running_sums.hpp"
#include "parts/sort/sorting.hpp"

namespace warpfit::detail {
namespace {

/// The entries during the sort. An entry past the count of a wf::first gets the key 0. The sort is
/// stable, so it comes after the real entries with that key.
struct sorted_entries {
  factorize_call call;
  word_pairs pairs;
  first_appearances firsts;

  __device__ std::int64_t position(std::int64_t i) const {
    return static_cast<std::int64_t>(pairs.values[0][i]);
  }
  __device__ key_bits key_at(std::int64_t entry) const {
    return entry < call.size() ? call.keys[entry] : key_bits{};
  }
  __device__ bool starts_run(std::int64_t i) const {
    return i == 0 || pairs.keys[0][i] != pairs.keys[0][i - 1] ||
           (call.keys.bytes > 8 && key_at(position(i)).low != key_at(position(i - 1)).low);
  }

  // These two reuse the sort's spare arrays, which have room for one more entry than the input.
  WARPFIT_HOST_DEVICE std::int64_t* runs_before() const {
    return reinterpret_cast<std::int64_t*>(pairs.keys[1]);
  }
  __device__ std::uint64_t* first_of_run() const { return pairs.values[1]; }
};

enum class step { low_words, high_words, heads, firsts, bits, ids };

template <step Step>
struct take_step : sorted_entries {
  __device__ void operator()(std::int64_t i) const {
    const std::int64_t size = call.ids.size;
    if constexpr (Step == step::low_words) {
      pairs.keys[0][i] = key_at(i).low;
      pairs.values[0][i] = i;
    } else if constexpr (Step == step::high_words) {
      pairs.keys[0][i] = key_at(position(i)).high;
    } else if constexpr (Step == step::heads) {
      runs_before()[i] = i < size && starts_run(i) ? 1 : 0;
    } else if constexpr (Step == step::firsts) {
      if (runs_before()[i + 1] == runs_before()[i] || position(i) >= call.size()) return;
      first_of_run()[runs_before()[i]] = position(i);
      firsts.mark(position(i));
    } else if constexpr (Step == step::bits) {
      firsts.before[i] = __popcll(firsts.bits[i]);
    } else {
      if (i == 0) call.found.store(0, firsts.id_at(size));
      if (position(i) >= call.size()) return;
      const auto first = static_cast<std::int64_t>(first_of_run()[runs_before()[i + 1] - 1]);
      const std::int64_t id = firsts.id_at(first);
      call.ids.store(position(i), id);
      if (first == position(i)) call.keep(first, id);
    }
  }
};

template <class Step>
__global__ void step_kernel(std::int64_t size, const __grid_constant__ Step take) {
  for (const std::int64_t i : grid_stride(size)) take(i);
}

/// Runs a step in a kernel of our own, because cub::DeviceFor would copy the keys' columns to each
/// thread's local memory.
template <step Step>
void run_step(gpu_call& gpu, const sorted_entries& entries, std::int64_t size) {
  gpu.launch(step_kernel<take_step<Step>>, gpu.one_thread_each(size, 256), size,
             take_step<Step>{entries});
}

}  // namespace

void factorize_by_sorting(gpu_call& gpu, const factorize_call& call) {
  const std::int64_t size = call.work();
  const std::int64_t words = first_appearances::words_for(size);
  const room_for<std::uint64_t> column{size + 1};
  sorted_entries entries{call, {}, {}};
  word_pairs& pairs = entries.pairs;
  std::tie(pairs.keys[0], pairs.keys[1], pairs.values[0], pairs.values[1], entries.firsts.bits,
           entries.firsts.before) =
      gpu.scratch(column, column, column, column, room_for<unsigned long long>{words},
                  room_for<std::int64_t>{words});
  gpu.zero(entries.firsts.bits, bytes_of<unsigned long long>(words));

  run_step<step::low_words>(gpu, entries, size);
  pairs = sort_with_cub(gpu, pairs, size, 8 * std::min(call.keys.bytes, 8));
  if (call.keys.bytes > 8) {
    run_step<step::high_words>(gpu, entries, size);
    pairs = sort_with_cub(gpu, pairs, size, 8 * (call.keys.bytes - 8));
  }
  run_step<step::heads>(gpu, entries, size + 1);
  sum_earlier_with_cub(gpu, {entries.runs_before(), size + 1});
  run_step<step::firsts>(gpu, entries, size);
  run_step<step::bits>(gpu, entries, words);
  sum_earlier_with_cub(gpu, {entries.firsts.before, words});
  run_step<step::ids>(gpu, entries, size);
}

}  // namespace warpfit::detail
