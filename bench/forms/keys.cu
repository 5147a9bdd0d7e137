// histogram, group and factorize, in every form.
#include <cub/device/device_histogram.cuh>

#include "forms/plain.cuh"
#include "peers/grouping.hpp"

namespace bench::forms {
namespace {

constexpr int most_shared_bins = 8192;

template <class Picker>
__global__ void count_in_shared_kernel(cell_grid grid, Picker row_of, wf::span<int32_t> counts) {
  extern __shared__ int32_t shared_counts[];
  for (unsigned bin = threadIdx.x; bin < counts.size(); bin += blockDim.x) shared_counts[bin] = 0;
  __syncthreads();
#pragma unroll 4
  for (const int64_t i : wf::grid_stride(grid.count ? *grid.count : grid.rows)) {
    if (const int row = row_of(i); row >= 0) atomicAdd(shared_counts + row, 1);
  }
  __syncthreads();
  for (unsigned bin = threadIdx.x; bin < counts.size(); bin += blockDim.x) {
    if (shared_counts[bin] != 0) atomicAdd(&counts[bin], shared_counts[bin]);
  }
}

template <class Picker>
std::function<void()> plain_histogram(const arguments& a, Picker row_of, wf::span<int32_t> counts) {
  workload& w = a.w;
  const cell_grid grid{a.bound, a.how.is_counted ? a.entry_count.data() : nullptr};
  const auto by_atomics = each_team(w, grid, [=] __device__(int i, int, team) {
    if (const int row = row_of(i); row >= 0) atomicAdd(&counts[row], 1);
  });
  const auto bytes = sizeof(int32_t) * counts.size();
  const unsigned blocks =
      std::min(plain::blocks_for(a.bound, 1024), 2U * w.gpu.value().device().multiprocessors);
  return [=, &w] {
    check(cudaMemsetAsync(counts.data(), 0, bytes, w.stream()));
    if (counts.size() > most_shared_bins) return by_atomics();
    count_in_shared_kernel<<<blocks, 1024, bytes, w.stream()>>>(grid, row_of, counts);
  };
}

wf::span<double> reference_counts(const arguments& a) {
  const auto rows = a.rows;
  return reference_sums(a.w, a.work.table_rows, rows.size(),
                        [=] __host__ __device__(int64_t i) { return term{rows[i], 1}; });
}

trial histogram_trial(workload& w, const shape& work, const form& how) {
  const arguments a{w, work, how, has::indices};
  const auto counts = w.array<int32_t>(work.table_rows);
  trial made;
  made.indices = a.indices_as<int32_t>();
  made.call = [=](wf::gpu_policy gpu) {
    if (a.with_view(a.indices_as<int32_t>().data(),
                    [&](auto view) { wf::histogram(gpu, view, counts); }))
      return;
    a.with_indices(wf::skip, [&](auto indices, auto... options) {
      wf::histogram(gpu, indices, counts, options...);
    });
  };
  with_picker(a, [&](auto row_of) { made.plain = plain_histogram(a, row_of, counts); });
  if (how.is_view) made.plain = plain_histogram(a, a.functor_on(made.indices.data()), counts);
  if (how.index == index_type::uint8) {
    made.plain = cub_peer(w, [=, &w](void* storage, std::size_t& bytes) {
      const auto bins = static_cast<int>(counts.size());
      return cub::DeviceHistogram::HistogramEven(
          storage, bytes, a.indices_as<std::uint8_t>().data(), counts.data(), bins + 1, 0, bins,
          static_cast<int>(a.bound), w.stream());
    });
  }
  const auto expected = reference_counts(a);
  made.reset = [=, &w] { w.fill(counts, -1); };
  made.is_right = for_all(w, counts.size(),
                          [=] __host__ __device__(int64_t k) { return counts[k] == expected[k]; });
  return made;
}

/// CUB's sort is handed what it needs for free: the count, and keys of 32 bits that are in range.
trial group_trial(workload& w, const shape& work, const form& how) {
  const arguments a{w, work, how, has::indices};
  const auto order = w.array<int32_t>(a.bound);
  const auto offsets = w.array<int32_t>(work.table_rows + 2);
  const auto keys = w.array<int32_t>(work.entries);
  const auto positions = w.array<int32_t>(work.entries);
  const auto rows = a.rows;
  const auto groups = static_cast<int32_t>(work.table_rows);
  each(w, work.entries, [=] __host__ __device__(int64_t i) {
    keys[i] = rows[i] < 0 ? groups : rows[i];
    positions[i] = static_cast<int32_t>(i);
  });
  trial made;
  made.call = [=](wf::gpu_policy gpu) {
    a.with_indices(wf::skip, [&](auto given, auto... options) {
      wf::group(gpu, given, order, wf::first(offsets, groups + 1), options...);
    });
  };
  made.plain = sort_and_search(w, keys, positions.data(), order.data(),
                               wf::first(offsets, groups + (how.with == option::skip ? 2 : 1)));
  made.reset = [=, &w] {
    w.fill(wf::first(order, work.entries), 0);
    w.fill(offsets, -1);
  };
  made.is_right = for_all(w, work.entries, [=] __host__ __device__(int64_t k) {
    const int32_t key = keys[order[k]];
    const bool rises = k == 0 || cuda::std::pair{keys[order[k - 1]], order[k - 1]} <
                                     cuda::std::pair{key, order[k]};
    return rises && offsets[key] <= k && (key == groups || k < offsets[key + 1]);
  });
  return made;
}

/// A hash table that is told how many keys may differ. A key's slot gets its id from a counter.
template <class Picker>
std::function<void()> plain_factorize(const arguments& a, Picker key_of, wf::span<int32_t> ids,
                                      wf::span<int32_t> found) {
  workload& w = a.w;
  const auto capacity = static_cast<unsigned>(2 * std::min(a.work.table_rows, a.work.entries));
  const auto slots = w.array<int2>(capacity);
  const cell_grid grid{a.bound, a.how.is_counted ? a.entry_count.data() : nullptr};
  const auto insert = each_team(w, grid, [=] __device__(int i, int, team) {
    const int key = key_of(i);
    for (unsigned at = __umulhi(scramble(key), capacity);; at = at + 1 == capacity ? 0 : at + 1) {
      const int held = slots[at].x == key ? key : atomicCAS(&slots[at].x, -1, key);
      if (held == -1) slots[at].y = atomicAdd(found.data(), 1);
      ids[i] = static_cast<int32_t>(at);
      if (held == -1 || held == key) return;
    }
  });
  const auto look_up =
      each_team(w, grid, [=] __device__(int i, int, team) { ids[i] = slots[ids[i]].y; });
  return [=, &w] {
    check(cudaMemsetAsync(slots.data(), 0xff, sizeof(int2) * capacity, w.stream()));
    check(cudaMemsetAsync(found.data(), 0, sizeof(int32_t), w.stream()));
    insert();
    look_up();
  };
}

trial factorize_trial(workload& w, const shape& work, const form& how) {
  const arguments a{w, work, how, has::indices};
  const auto ids = w.array<int32_t>(a.bound);
  const auto found = w.array<int32_t>(1);
  const auto distinct = w.array<int64_t>(work.table_rows);
  trial made;
  made.call = [=](wf::gpu_policy gpu) {
    const auto run = [&](auto keys) {
      using key = wf::detail::value_of<decltype(keys)>;
      const wf::span kept{reinterpret_cast<key*>(distinct.data()), distinct.size()};
      wf::factorize(gpu, keys, ids, kept, found, wf::unordered);
    };
    if (how.is_counted) return run(wf::first(a.indices_as<int32_t>(), a.entry_count));
    with_type(how.index, [&](auto type) { run(a.indices_as<decltype(type)>()); });
  };
  with_picker(a, [&](auto key_of) { made.plain = plain_factorize(a, key_of, ids, found); });

  // Some entry of each key, and of each id, stands for all of them. They must agree.
  const auto rows = a.rows;
  const auto id_of = w.array<int32_t>(work.table_rows);
  const auto key_of = w.array<int32_t>(work.table_rows);
  const auto is_id = [=] __host__ __device__(int64_t i) {
    return ids[i] >= 0 && ids[i] < found[0] && found[0] <= key_of.size();
  };
  const auto note = [=] __host__ __device__(int64_t i) {
    id_of[rows[i]] = ids[i];
    if (is_id(i)) key_of[ids[i]] = rows[i];
  };
  const auto agree = for_all(w, work.entries, [=] __host__ __device__(int64_t i) {
    return is_id(i) && id_of[rows[i]] == ids[i] && key_of[ids[i]] == rows[i];
  });
  made.reset = [=, &w] { w.fill(wf::first(ids, work.entries), -1); };
  made.is_right = [=, &w] {
    each(w, work.entries, note);
    return agree();
  };
  return made;
}

}  // namespace

std::vector<tried_operation> key_operations() {
  constexpr unsigned keys = has::indices | has::elements;
  return {{{"histogram", keys | has::bounds_options | has::view | has::verdict | has::atomics},
           histogram_trial},
          {{"group", keys | has::bounds_options}, group_trial},
          {{"factorize", keys}, factorize_trial}};
}

}  // namespace bench::forms
