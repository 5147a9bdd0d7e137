// Sorts, top-k, searches and lookups, against CUB and Thrust.
#include <thrust/binary_search.h>
#include <thrust/execution_policy.h>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_segmented_sort.cuh>

#include <warpfit/indexed/key_table.hpp>
#include <warpfit/order/find_runs.hpp>
#include <warpfit/order/search_sorted.hpp>
#include <warpfit/order/top_k.hpp>

#include "cases/shapes.cuh"

namespace bench {
namespace {

wf::span<int32_t> numbered(workload& w, int64_t size) {
  const auto positions = w.array<int32_t>(size);
  each(w, size, [=] __host__ __device__(int64_t i) { positions[i] = static_cast<int32_t>(i); });
  return positions;
}

/// Whether entry i of a sort follows the one before it, and has its position's key.
template <class Key>
__host__ __device__ bool is_in_order(wf::span<Key> keys, const Key* sorted, const int32_t* order,
                                     int64_t i, int64_t begin, int64_t end) {
  if (order[i] < begin || order[i] >= end || keys[order[i]] != sorted[i]) return false;
  return i == 0 || sorted[i - 1] < sorted[i] ||
         (sorted[i - 1] == sorted[i] && order[i - 1] < order[i]);
}

/// CUB's sort of the pairs within segments. One type of key keeps it quick to compile.
std::function<void()> cub_sort_segments(workload& w, const int32_t* keys, wf::span<int32_t> offsets,
                                        wf::span<int32_t> positions, int32_t* sorted,
                                        int32_t* order) {
  return cub_peer(w, [=, &w](void* storage, std::size_t& bytes) {
    return cub::DeviceSegmentedSort::StableSortPairs(
        storage, bytes, keys, sorted, positions.data(), order, positions.size(), offsets.size() - 1,
        offsets.data(), offsets.data() + 1, w.stream());
  });
}

void prepare_sort_segments(workload& w, const integers& lay_out, int64_t size) {
  const auto offsets = lay_out(w);
  const auto keys = random_values<int32_t>(w, size, 1, 2e9);
  const auto positions = numbered(w, size);
  const auto sorted = w.array<int32_t>(size);
  const auto order = w.array<int32_t>(size);
  w.bytes = 4 * bytes_in(covered_by(w, offsets)) + bytes_held(offsets);
  w.measure(
      [=](auto p) { wf::sort_segments(p, keys, offsets, sorted, wf::carry(positions, order)); });
  w.peers["cub"] =
      cub_sort_segments(w, keys.data(), offsets, positions, sorted.data(), order.data());
  w.poison_before_check(order);
  w.is_right = for_all(w, size, [=] __host__ __device__(int64_t i) {
    const int64_t segment = segment_of(offsets, i);
    if (segment < 0) return true;
    const int64_t begin = offsets[segment];
    return is_in_order(keys, &sorted[begin], &order[begin], i - begin, begin, offsets[segment + 1]);
  });
}

template <class Key>
void prepare_sort(workload& w, int64_t size) {
  const auto keys = random_values<Key>(w, size, 1, 2e9);
  const auto positions = numbered(w, size);
  const auto sorted = w.array<Key>(size);
  const auto order = w.array<int32_t>(size);
  w.bytes = 4 * bytes_in(size);
  w.runs_per_graph = usual_runs_per_graph;
  w.measure([=](auto p) { wf::sort(p, keys, sorted, wf::carry(positions, order)); });
  w.peers["cub"] = cub_peer(w, [=, &w](void* storage, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(storage, bytes, keys.data(), sorted.data(),
                                           positions.data(), order.data(), static_cast<int>(size),
                                           0, 32, w.stream());
  });
  w.poison_before_check(order);
  w.is_right = for_all(w, size, [=] __host__ __device__(int64_t i) {
    return is_in_order(keys, sorted.data(), order.data(), i, 0, size);
  });
}

enum class key_pattern { random, ties, rising, falling };

/// The k lowest of each segment, or of each row if `width` is not 0. The keys are not negative, so
/// CUB can sort their bits as integers.
void prepare_top_k(workload& w, const integers& lay_out, int64_t size, int64_t width, int64_t k,
                   key_pattern pattern) {
  const auto offsets = lay_out(w);
  const int64_t rows = offsets.size() - 1;
  const auto keys = w.array<float>(size);
  each(w, size, [=] __host__ __device__(int64_t i) {
    const double drawn = uniform(i, 1);
    keys[i] = static_cast<float>(pattern == key_pattern::random   ? drawn
                                 : pattern == key_pattern::ties   ? floor(3 * drawn)
                                 : pattern == key_pattern::rising ? static_cast<double>(i)
                                                                  : static_cast<double>(size - i));
  });
  const auto best = w.array<float>(rows * k);
  const auto found = w.array<int32_t>(rows * k);
  w.bytes = bytes_in(covered_by(w, offsets)) + bytes_held(best, found);
  w.measure([=](auto p) {
    width != 0 ? wf::top_k(p, wf::matrix(keys, rows, width), wf::matrix(best, rows, k),
                           wf::matrix(found, rows, k), wf::ascending)
               : wf::top_k_segments(p, keys, offsets, wf::matrix(best, rows, k),
                                    wf::matrix(found, rows, k), wf::ascending);
  });
  const auto sorted = w.array<int32_t>(size);
  const auto order = w.array<int32_t>(size);
  const auto take = [=] __host__ __device__(int64_t cell) {
    const int64_t begin = offsets[cell / k];
    const bool exists = begin + cell % k < offsets[cell / k + 1];
    found[cell] = static_cast<int32_t>(exists ? order[begin + cell % k] - begin : -1);
    if (exists) best[cell] = keys[begin + found[cell]];
  };
  const auto sort = cub_sort_segments(w, reinterpret_cast<const int32_t*>(keys.data()), offsets,
                                      numbered(w, size), sorted.data(), order.data());
  w.peers["cub"] = [=, &w] {
    sort();
    each(w, rows * k, take);
  };

  // The results are in order, and exactly k keys are no later than the last of them.
  const auto before_last = w.array<double>(rows);
  const auto count = [=] __host__ __device__(int64_t i) {
    const int64_t row = segment_of(offsets, i);
    if (row < 0) return;
    const int64_t last = row * k + k - 1;
    if (keys[i] < best[last] || (keys[i] == best[last] && i - offsets[row] <= found[last]))
      add_term(before_last, {row, 1});
  };
  const auto are_right = for_all(w, rows * k, [=] __host__ __device__(int64_t cell) {
    const int64_t row = cell / k;
    const int64_t length = offsets[row + 1] - offsets[row];
    if (cell % k >= length) return found[cell] == -1;
    return (length < k || before_last[row] == static_cast<double>(k)) &&
           is_in_order(wf::span{&keys[offsets[row]], length}, &best[row * k], &found[row * k],
                       cell % k, 0, length);
  });
  w.reset = [=, &w] { w.fill(found, -7); };
  w.is_right = [=, &w] {
    w.fill(before_last, 0.0);
    each(w, size, count);
    return are_right();
  };
}

void prepare_search(workload& w, int64_t count, int64_t size, bool are_sorted) {
  const auto keys = w.array<int32_t>(size);
  const auto values = w.array<int32_t>(count);
  const auto found = w.array<int32_t>(count);
  each(w, size, [=] __host__ __device__(int64_t i) {
    keys[i] = static_cast<int32_t>(4 * (static_cast<double>(i) + uniform(i, 1)));
  });
  each(w, count, [=] __host__ __device__(int64_t i) {
    const double share =
        are_sorted ? static_cast<double>(i) / static_cast<double>(count) : uniform(i, 2);
    values[i] = static_cast<int32_t>(4 * share * static_cast<double>(size));
  });
  w.bytes = bytes_held(keys, values, found);
  w.measure([=](auto p) { wf::search_sorted(p, keys, values, found); });
  w.peers["thrust"] = [=, &w] {
    thrust::lower_bound(thrust::cuda::par_nosync.on(w.stream()), keys.begin(), keys.end(),
                        values.begin(), values.end(), found.begin());
  };
  w.poison_before_check(found);
  w.is_right = for_all(w, count, [=] __host__ __device__(int64_t i) {
    const int64_t at = found[i];
    return at >= 0 && at <= size && (at == 0 || keys[at - 1] < values[i]) &&
           (at == size || keys[at] >= values[i]);
  });
}

void prepare_runs(workload& w, int64_t size, int64_t mean) {
  const auto keys = w.array<int32_t>(size);
  each(w, size, [=] __host__ __device__(int64_t i) { keys[i] = static_cast<int32_t>(i / mean); });
  const auto distinct = w.array<int32_t>((size + mean - 1) / mean);
  const auto offsets = w.array<int32_t>(distinct.size() + 1);
  const auto count = w.array<int32_t>(1);
  w.bytes = bytes_held(keys, distinct, offsets);
  w.measure([=](auto p) { wf::find_runs(p, keys, distinct, offsets, count); });
  w.poison_before_check(offsets);
  w.is_right = for_all(w, distinct.size(), [=] __host__ __device__(int64_t run) {
    return distinct[run] == run && offsets[run] == run * mean && offsets[count[0]] == size;
  });
}

/// Key k of the table is a multiple of a large odd number. Half of the probes are not among them.
/// With `builds`, it times the filling of a table that has only so many different keys.
void prepare_lookup(workload& w, int64_t count, int64_t size, int64_t different, bool builds) {
  constexpr int64_t step = 2654435761;
  const auto keys = w.array<int64_t>(size);
  const auto probes = w.array<int64_t>(count);
  const auto found = w.array<int32_t>(count);
  each(w, size, [=] __host__ __device__(int64_t i) { keys[i] = i % different * step; });
  each(w, count, [=] __host__ __device__(int64_t i) {
    probes[i] = static_cast<int64_t>(uniform(i, 1) * static_cast<double>(2 * different)) * step;
  });
  std::shared_ptr<wf::key_table<int64_t>> table;
  w.on_either([&](auto p) { table = std::make_shared<wf::key_table<int64_t>>(p, keys); });
  w.bytes = builds ? bytes_held(keys) : bytes_held(probes, found);
  w.measure(
      [=](auto p) { builds ? table->assign(p, keys) : wf::lookup(p, *table, probes, found); });
  const auto are_right = for_all(w, count, [=] __host__ __device__(int64_t i) {
    return found[i] == (probes[i] / step < different ? probes[i] / step : -1);
  });
  w.reset = [=, &w] { w.fill(found, -7); };
  w.is_right = [=, &w] {
    if (builds) w.on_either([&](auto p) { wf::lookup(p, *table, probes, found); });
    return are_right();
  };
}

}  // namespace

bench_case sort_segments_case(std::string name, const integers& offsets, int64_t size) {
  return {std::move(name), [=](workload& w) { prepare_sort_segments(w, offsets, size); }, {"cub"}};
}

bench_case top_k_case(std::string name, const integers& offsets, int64_t size, int64_t k) {
  return {std::move(name),
          [=](workload& w) { prepare_top_k(w, offsets, size, 0, k, key_pattern::random); },
          {"cub"}};
}

case_list order_cases(int64_t n) {
  const int64_t size = at_least_one(n / 4);
  case_list cases;
  const auto add = [&](std::string name, std::vector<std::string> peers, auto prepare,
                       const auto&... arguments) {
    cases.push_back(
        {std::move(name), [=](workload& w) { prepare(w, arguments...); }, std::move(peers)});
  };
  const auto add_segments = [&](const std::string& name, length_pattern pattern) {
    cases.push_back(sort_segments_case("sort_segments_" + name, laid_out(pattern, size), size));
  };
  for (const int mean : {2, 8, 32, 128, 256, 1024})
    add_segments(concat("of_", mean), {lengths::uniform, 2 * mean});
  for (const int length : {4096, 100000})
    add_segments(concat("all_", length), {lengths::equal, length});
  add_segments("power_law", {lengths::power_law, at_least_one(size / 16)});
  add_segments("few_giants", {lengths::few_giants, at_least_one(size / 64)});
  add("sort_i32", {"cub"}, prepare_sort<int32_t>, at_least_one(n / 16));
  add("sort_f32", {"cub"}, prepare_sort<float>, at_least_one(n / 16));
  add("sort_small", {"cub"}, prepare_sort<int32_t>, at_least_one(n >> 15));

  const auto add_rows = [&](const std::string& name, int64_t values, int64_t usual_width, int64_t k,
                            key_pattern pattern = key_pattern::random) {
    const int64_t width = std::min(usual_width, at_least_one(values));
    const int64_t whole = at_least_one(values) / width * width;
    // CUB would give a single long row to one block, so there the library path is the comparison.
    add(concat("top_", k, "_of_", name),
        width == whole ? std::vector<std::string>{} : std::vector<std::string>{"cub"},
        prepare_top_k, laid_out({lengths::equal, width}, whole), whole, width, k, pattern);
  };
  add_rows("256", n / 32, 256, 8);
  add_rows("4096", n / 16, 4096, 64);
  add_rows("4096", n / 2, 4096, 16);
  for (const int k : {64, 2048}) {
    add_rows("131072", n / 32, 131072, k);
    add_rows("131072_ties", n / 32, 131072, k, key_pattern::ties);
    add_rows("131072_rising", n / 32, 131072, k, key_pattern::rising);
    add_rows("131072_falling", n / 32, 131072, k, key_pattern::falling);
  }
  add_rows("all", size, size, 1000);
  add_rows("all", n / 16, n / 16, 10000);

  for (const auto& [name, shift] :
       {std::pair{"few", 14}, std::pair{"many", 8}, std::pair{"all", 2}}) {
    const int64_t keys = at_least_one(n >> shift);
    add(concat("search_random_in_", name), {"thrust"}, prepare_search, size, keys, false);
    add(concat("search_sorted_in_", name), {"thrust"}, prepare_search, size, keys, true);
  }
  add("find_runs_of_32", {}, prepare_runs, size, 32);
  for (const auto& [name, shift] :
       {std::pair{"few", 14}, std::pair{"many", 8}, std::pair{"most", 4}}) {
    const int64_t keys = at_least_one(n >> shift);
    add(concat("lookup_in_", name), {}, prepare_lookup, size, keys, keys, false);
    cases.back().kind = variants::automatic;
  }
  const int64_t rows = at_least_one(n / 16);
  for (const int64_t different : {rows, std::min<int64_t>(rows, 25)}) {
    add(different == rows ? "key_table_distinct" : "key_table_of_25", {}, prepare_lookup, rows,
        rows, different, true);
    cases.back().kind = variants::automatic;
  }
  return cases;
}

}  // namespace bench
