// Grouping, histograms and group-by, against CUB and a hash table with atomics.
#include <cub/device/device_histogram.cuh>

#include <warpfit/indexed/factorize.hpp>
#include <warpfit/indexed/group.hpp>
#include <warpfit/indexed/histogram.hpp>
#include <warpfit/indexed/reduce_by_index.hpp>
#include <warpfit/indexed/scatter_reduce.hpp>

#include "cases/shapes.cuh"
#include "peers/grouping.hpp"
#include "peers/plain.cuh"

namespace bench {
namespace {

/// CUB is handed the positions, and so is a `carry` of them.
void prepare_group(workload& w, int64_t size, int64_t groups, bool carries) {
  const auto keys = drawn(size, groups)(w);
  const auto positions = w.array<int32_t>(size);
  const auto out = w.array<int32_t>(size);
  const auto offsets = w.array<int32_t>(groups + 1);
  each(w, size, [=] __host__ __device__(int64_t i) { positions[i] = static_cast<int32_t>(i); });
  w.bytes = bytes_held(keys, out, offsets) + (carries ? bytes_held(positions) : 0);
  w.measure([=](auto policy) {
    carries ? wf::group(policy, keys, offsets, wf::carry(positions, out))
            : wf::group(policy, keys, out, offsets);
  });
  w.peers["cub"] = sort_and_search(w, keys, positions.data(), out.data(), offsets);
  w.poison_before_check(out);
  w.poison_before_check(offsets);
  w.is_right = for_all(w, size, [=] __host__ __device__(int64_t i) {
    if (out[i] < 0 || out[i] >= size || segment_of(offsets, i) != keys[out[i]]) return false;
    return i == offsets[keys[out[i]]] || out[i - 1] < out[i];
  });
}

struct count_one {
  int32_t* counts;

  __device__ void operator()(int64_t /*entry*/, int64_t bin) const { atomicAdd(counts + bin, 1); }
};

void prepare_histogram(workload& w, int64_t size, int64_t bins, spread kind) {
  const auto indices = drawn(size, bins, kind)(w);
  const auto counts = w.array<int32_t>(bins);
  w.bytes = bytes_held(indices, counts);
  w.runs_per_graph = usual_runs_per_graph;
  w.measure([=](auto policy) { wf::histogram(policy, indices, counts); });
  w.peers["cub"] = cub_peer(w, [=, &w](void* storage, std::size_t& bytes) {
    const auto levels = static_cast<int>(bins);
    return cub::DeviceHistogram::HistogramEven(storage, bytes, indices.data(), counts.data(),
                                               levels + 1, 0, levels, static_cast<int>(size),
                                               w.stream());
  });
  w.peers["atomics"] = [=, &w] {
    check(cudaMemsetAsync(counts.data(), 0, bins * sizeof(int32_t), w.stream()));
    plain::for_each_cell(w, indices, 1, count_one{counts.data()});
  };
  expect_exact_sums(w, counts, size,
                    [=] __host__ __device__(int64_t i) { return term{indices[i], 1}; });
}

/// The peer is a sum of the same entries, which has a result and a check of its own.
void add_sum_peer(workload& w, wf::span<float> in, wf::span<int32_t> indices, int64_t bins,
                  const std::function<bool()>& is_right) {
  const auto sums = w.array<float>(bins);
  const auto has_summed = std::make_shared<bool>();
  w.peers["sum"] = [=, &w] {
    wf::scatter_reduce(*w.gpu, in, indices, sums, wf::sum{});
    *has_summed = true;
  };
  const auto expected = reference_sums(
      w, bins, in.size(), [=] __host__ __device__(int64_t i) { return term{indices[i], in[i]}; });
  const auto sums_are_right = for_all(
      w, bins, [=] __host__ __device__(int64_t k) { return is_close(sums[k], expected[k], 1e-4); });
  w.accumulates = true;
  w.reset = [=, &w, earlier = w.reset] {
    earlier();
    w.fill(sums, 0.0F);
    *has_summed = false;
  };
  w.is_right = [=] { return *has_summed ? sums_are_right() : is_right(); };
}

void prepare_mean(workload& w, int64_t size, int64_t bins, spread kind) {
  const auto indices = drawn(size, bins, kind)(w);
  const auto in = whole_values<float>(w, size, 1, 7);
  const auto out = w.array<float>(bins);
  const auto sums = reference_sums(
      w, bins, size, [=] __host__ __device__(int64_t i) { return term{indices[i], in[i]}; });
  const auto counts = reference_sums(
      w, bins, size, [=] __host__ __device__(int64_t i) { return term{indices[i], 1}; });
  w.bytes = bytes_held(indices, in, out);
  w.measure([=](auto policy) { wf::reduce_by_index(policy, in, indices, out, wf::mean{}); });
  w.reset = [&w, out] { w.fill(out, 99.0F); };
  add_sum_peer(w, in, indices, bins, for_all(w, bins, [=] __host__ __device__(int64_t k) {
                 return counts[k] == 0 ? isnan(out[k])
                                       : is_close(out[k], sums[k] / counts[k], 1e-6);
               }));
}

void prepare_argmax(workload& w, int64_t size, int64_t bins, spread kind) {
  const auto indices = drawn(size, bins, kind)(w);
  const auto in = random_values<float>(w, size, 1);
  const auto out = w.array<wf::indexed_value<float>>(bins);
  w.bytes = bytes_held(indices, in, out);
  w.measure([=](auto policy) { wf::reduce_by_index(policy, in, indices, out, wf::argmax{}); });
  w.poison_before_check(out);
  add_sum_peer(w, in, indices, bins, for_all(w, size, [=] __host__ __device__(int64_t i) {
                 const auto best = out[indices[i]];
                 return best.index >= 0 && best.index < size && indices[best.index] == indices[i] &&
                        in[best.index] == best.value &&
                        (in[i] < best.value || (in[i] == best.value && i >= best.index));
               }));
}

/// The peer is the maximum of the same rows, which must give the same values.
void prepare_argmax_of_rows(workload& w, int64_t size, int64_t bins, int64_t width) {
  const auto indices = drawn(size, bins)(w);
  const auto in = random_values<float>(w, size * width, 1);
  const auto out = w.array<wf::indexed_value<float>>(bins * width);
  const auto maxima = w.array<float>(out.size());
  const auto reduce = [=](auto policy, auto to, auto reducer) {
    wf::reduce_by_index(policy, wf::matrix(in, size, width), indices, wf::matrix(to, bins, width),
                        reducer);
  };
  const auto is_peer = std::make_shared<bool>();
  w.bytes = bytes_held(indices, in, out);
  w.measure([=](auto policy) { reduce(policy, out, wf::argmax{}); });
  w.peers["maximum"] = [=, &w] {
    reduce(*w.gpu, maxima, wf::maximum{});
    *is_peer = true;
  };
  w.reset = [=] { *is_peer = false; };
  w.poison_before_check(out);
  w.poison_before_check(maxima);
  const auto are_bounds = for_all(w, in.size(), [=] __host__ __device__(int64_t i) {
    return in[i] <= maxima[indices[i / width] * width + i % width];
  });
  const auto are_best = for_all(w, in.size(), [=] __host__ __device__(int64_t i) {
    const auto best = out[indices[i / width] * width + i % width];
    return best.index >= 0 && best.index < size && indices[best.index] == indices[i / width] &&
           in[best.index * width + i % width] == best.value && in[i] <= best.value;
  });
  w.is_right = [=] { return *is_peer ? are_bounds() : are_best(); };
}

using key = std::uint64_t;

/// A drawn key has its number in its lower half.
struct number_in_key {
  __host__ __device__ int64_t operator()(key own) const {
    return static_cast<int64_t>(own & UINT32_MAX);
  }
};

/// A user's key is numbered by its place among the different ones. Any other gets their count.
struct number_by_search {
  wf::span<key> rising;

  __host__ __device__ int64_t operator()(key own) const {
    int64_t low = 0;
    for (int64_t high = rising.size(); high - low > 1;) {
      const int64_t middle = (low + high) / 2;
      (rising[middle] <= own ? low : high) = middle;
    }
    return rising[low] == own ? low : rising.size();
  }
};

/// The check finds a key's sums by its number, which is below `distinct`. The hash table is told
/// how many there are, and that none is 0.
template <class NumberOf>
void prepare_group_by_on(workload& w, wf::span<key> keys, int64_t distinct, NumberOf number_of,
                         bool is_ordered) {
  const int64_t size = keys.size();
  const auto values = whole_values<float>(w, size, 1, 7);
  const int64_t slots = int64_t{2} << wf::detail::bits_of(distinct - 1);
  const auto ids = w.array<int32_t>(size);
  const groups out{w.array<key>(slots).data(), w.array<float>(slots).data(),
                   w.array<int32_t>(slots).data(), w.array<int64_t>(1).data()};
  w.bytes = bytes_held(keys, values);
  w.measure([=](auto policy) {
    const wf::span found{out.found, 1};
    const wf::span sums{out.sums, distinct};
    const wf::span counts{out.counts, distinct};
    is_ordered
        ? wf::factorize(policy, keys, ids, wf::span{out.keys, distinct}, found)
        : wf::factorize(policy, keys, ids, wf::span{out.keys, distinct}, found, wf::unordered);
    wf::reduce_by_index(policy, values, ids, sums, wf::sum{});
    wf::histogram(policy, ids, counts);
  });

  w.peers["hash"] = [=, &w] { group_by_hash(w, keys, values.data(), out, slots); };
  w.peers["sort"] = group_by_sort(w, keys, values.data(), out);

  const auto sums = reference_sums(w, distinct, size, [=] __host__ __device__(int64_t i) {
    return term{number_of(keys[i]), values[i]};
  });
  const auto counts = reference_sums(w, distinct, size, [=] __host__ __device__(int64_t i) {
    return term{number_of(keys[i]), 1};
  });
  const auto total = w.array<double>(1);
  const auto are_right = for_all(w, slots, [=] __host__ __device__(int64_t k) {
    if (k >= *out.found || out.keys[k] == 0) return true;
    const int64_t number = number_of(out.keys[k]);
    add_term(total, {0, 1.0 * out.counts[k]});
    return number < distinct && out.sums[k] == sums[number] && out.counts[k] == counts[number];
  });
  w.poison_before_check(wf::span{out.found, 1});
  w.is_right = [=, &w] {
    w.fill(total, 0.0);
    return are_right() && w.read(total.data()) == static_cast<double>(size);
  };
}

void prepare_group_by(workload& w, int64_t size, int64_t distinct, spread kind, bool is_ordered) {
  const auto numbers = drawn(size, distinct, kind)(w);
  const auto keys = w.array<key>(size);
  each(w, size, [=] __host__ __device__(int64_t i) {
    keys[i] = (scramble(numbers[i]) | 1) << 32 | static_cast<key>(numbers[i]);
  });
  prepare_group_by_on(w, keys, distinct, number_in_key{}, is_ordered);
}

struct add_narrow {
  const __nv_bfloat16* in;
  __nv_bfloat16* out;

  __device__ void operator()(int64_t cell, int64_t target) const {
    atomicAdd(out + target, in[cell]);
  }
};

/// Only one entry in 64 is not 0, so that sums in bfloat16 stay exact for the peer.
void prepare_narrow(workload& w, int64_t entries, int64_t rows, int64_t width) {
  const auto indices = drawn(entries, rows)(w);
  const auto in = w.array<__nv_bfloat16>(entries * width);
  const auto out = w.array<__nv_bfloat16>(rows * width);
  each(w, in.size(),
       [=] __host__ __device__(int64_t i) { in[i] = uniform(i, 1) * 64 < 1 ? 1.0F : 0.0F; });
  w.bytes = bytes_held(indices, in) + 2 * bytes_held(touched(out, in.size()));
  w.measure([=](auto policy) {
    as_rows(width, in, out,
            [&](auto from, auto to) { wf::scatter_reduce(policy, from, indices, to, wf::sum{}); });
  });
  w.peers["atomics"] = [=, &w] {
    plain::for_each_cell(w, indices, width, add_narrow{in.data(), out.data()});
  };
  expect_exact_sums(w, out, in.size(), [=] __host__ __device__(int64_t i) {
    return term{indices[i / width] * width + i % width, __bfloat162float(in[i])};
  });
  w.reset = [&w, out] { w.fill(out, __nv_bfloat16{0.0F}); };
  w.accumulates = true;
}

}  // namespace

case_list key_cases(int64_t n) {
  const int64_t size = at_least_one(n / 4);
  const int64_t many = at_least_one(n >> 8);
  case_list cases;
  const auto add = [&](std::string name, std::vector<std::string> peers, auto prepare,
                       auto... arguments) {
    cases.push_back(
        {std::move(name), [=](workload& w) { prepare(w, arguments...); }, std::move(peers)});
  };
  add("group_200", {"cub"}, prepare_group, size, 200, false);
  add("group_many", {"cub"}, prepare_group, size, many, false);
  add("group_200_carry", {"cub"}, prepare_group, size, 200, true);
  add("group_many_carry", {"cub"}, prepare_group, size, many, true);
  add("group_small", {"cub"}, prepare_group, many, at_least_one(n >> 12), false);
  add("histogram_256", {"cub", "atomics"}, prepare_histogram, size, 256, spread::uniform);
  add("histogram_16384", {"cub", "atomics"}, prepare_histogram, size, 16384, spread::uniform);
  add("histogram_many", {"cub", "atomics"}, prepare_histogram, size, many, spread::uniform);
  add("histogram_zipf", {"cub", "atomics"}, prepare_histogram, size, many, spread::zipf);
  add("histogram_small", {"cub", "atomics"}, prepare_histogram, many, 256, spread::uniform);
  for (const auto& [name, prepare] :
       {std::pair{"mean", &prepare_mean}, std::pair{"argmax", &prepare_argmax}}) {
    add(concat("by_index_", name, "_256"), {"sum"}, prepare, size, 256, spread::uniform);
    add(concat("by_index_", name, "_many"), {"sum"}, prepare, size, many, spread::uniform);
    add(concat("by_index_", name, "_zipf"), {"sum"}, prepare, size, many, spread::zipf);
  }
  add("by_index_argmax_rows_64", {"maximum"}, prepare_argmax_of_rows, many, at_least_one(n >> 12),
      64);
  for (const bool is_ordered : {false, true}) {
    const auto add_group_by = [&](const char* name, int64_t entries, int64_t distinct,
                                  spread kind) {
      add(concat("group_by_", name, is_ordered ? "_ordered" : ""), {"sort", "hash"},
          prepare_group_by, entries, distinct, kind, is_ordered);
    };
    add_group_by("128", size, 128, spread::uniform);
    add_group_by("zipf", size, many, spread::zipf);
    add_group_by("many", size, many, spread::uniform);
    add_group_by("most", size, at_least_one(n / 16), spread::uniform);
    add_group_by("distinct", at_least_one(n / 16), at_least_one(n / 16), spread::consecutive);
    add_group_by("sorted", size, 128, spread::sorted);
    add_group_by("small", many, at_least_one(n >> 14), spread::uniform);
  }
  add("scatter_add_bf16", {"atomics"}, prepare_narrow, size, many, 1);
  add("scatter_add_bf16_rows_64", {"atomics"}, prepare_narrow, at_least_one(n >> 7),
      at_least_one(n >> 12), 64);
  add("scatter_add_bf16_rows_64_sparse", {"atomics"}, prepare_narrow, at_least_one(n >> 11),
      at_least_one(n >> 6), 64);
  add("scatter_add_bf16_rows_64_few", {"atomics"}, prepare_narrow, at_least_one(n >> 18),
      at_least_one(n >> 6), 64);
  return cases;
}

case_list real_key_cases(const real_input& input) {
  const auto kept = std::make_shared<real_input>(input);
  case_list cases;
  for (const bool is_ordered : {false, true}) {
    const auto prepare = [kept, is_ordered](workload& w) {
      const wf::span<key> rising = w.upload(kept->distinct_keys);
      prepare_group_by_on(w, w.upload(kept->keys), rising.size(), number_by_search{rising},
                          is_ordered);
    };
    cases.push_back({is_ordered ? "group_by_ordered" : "group_by", prepare, {"sort", "hash"}});
  }
  return cases;
}

}  // namespace bench
