// Several steps in one pass, against the same steps one after another, or one plain kernel.
#include <warpfit/warpfit.hpp>

#include "cases/shapes.cuh"
#include "peers/plain.cuh"
#include "peers/six_sums.cuh"

namespace bench {
namespace {

struct discounted {
  __host__ __device__ double operator()(double price, double discount, double tax = 0) const {
    return price * (1 - discount) * (1 + tax);
  }
};

/// The columns that TPC-H's first query reads.
struct line_items {
  static constexpr int groups = plain::summed_groups;
  static constexpr int sums = plain::summed_terms;

  wf::span<double> quantity, price, discount, tax;
  wf::span<int32_t> day;
  wf::span<std::int8_t> flag, status;

  __host__ __device__ int operator()(int64_t i) const {
    const int group = 2 * flag[i] + status[i];
    return day[i] <= 980 ? group : -1;
  }

  __host__ __device__ plain::six_terms terms(int64_t i) const {
    return {quantity[i],
            price[i],
            discounted{}(price[i], discount[i]),
            discounted{}(price[i], discount[i], tax[i]),
            discount[i],
            1};
  }
};

void prepare_six_sums(workload& w, int64_t size) {
  const line_items t{whole_values<double>(w, size, 1, 50),
                     whole_values<double>(w, size, 2, 100),
                     whole_values<double>(w, size, 3, 3),
                     whole_values<double>(w, size, 4, 3),
                     drawn(size, 1000)(w),
                     w.array<std::int8_t>(size),
                     w.array<std::int8_t>(size)};
  each(w, size, [=] __host__ __device__(int64_t i) {
    t.flag[i] = static_cast<std::int8_t>(3 * uniform(i, 5));
    t.status[i] = static_cast<std::int8_t>(2 * uniform(i, 6));
  });
  const auto sums = w.array<double>(line_items::sums * line_items::groups);
  w.bytes = bytes_held(t.quantity, t.price, t.discount, t.tax, t.day, t.flag, t.status);
  w.measure([=](auto policy) {
    const auto out = [=](int k) {
      return wf::span{&sums[k * line_items::groups], line_items::groups};
    };
    wf::reduce_by_index(
        policy,
        wf::zip(t.quantity, t.price, wf::mapped(wf::zip(t.price, t.discount), discounted{}),
                wf::mapped(wf::zip(t.price, t.discount, t.tax), discounted{}), t.discount,
                wf::repeat(1.0, size)),
        wf::computed(size, t), wf::zip(out(0), out(1), out(2), out(3), out(4), out(5)), wf::sum{},
        wf::skip);
  });
  w.peers["plain"] = [=, &w] { plain::six_sums(w, t, size, sums); };
  expect_exact_sums(w, sums, size * line_items::sums, [=] __host__ __device__(int64_t j) {
    const int64_t i = j % size;
    return term{t(i) < 0 ? -1 : j / size * line_items::groups + t(i), t.terms(i)[j / size]};
  });
}

/// Each group's sum, count and maximum.
void prepare_aggregates(workload& w, int64_t size, int64_t groups, spread pattern) {
  const auto prices = whole_values<float>(w, size, 1, 7);
  const auto days = random_values<float>(w, size, 2);
  const auto keys = drawn(size, groups, pattern)(w);
  const auto sums = w.array<float>(groups);
  const auto counts = w.array<int32_t>(groups);
  const auto latest = w.array<float>(groups);
  w.bytes = bytes_held(prices, days, keys, sums, counts, latest);
  w.runs_per_graph = usual_runs_per_graph;
  w.measure([=](auto policy) {
    wf::reduce_by_index(policy, wf::zip(prices, wf::repeat(1, size), days), keys,
                        wf::zip(sums, counts, latest),
                        wf::each(wf::sum{}, wf::sum{}, wf::maximum{}));
  });
  const auto in_three_calls = [=](auto policy) {
    wf::reduce_by_index(policy, prices, keys, sums, wf::sum{});
    wf::histogram(policy, keys, counts);
    wf::reduce_by_index(policy, days, keys, latest, wf::maximum{});
  };
  w.peers["separate"] = [=, &w] { in_three_calls(w.gpu.value()); };
  w.on_either(in_three_calls);
  w.is_right = [=, &w,
                expected = std::tuple{w.download(sums), w.download(counts), w.download(latest)}] {
    return std::tuple{w.download(sums), w.download(counts), w.download(latest)} == expected;
  };
  w.poison_before_check(sums);
  w.poison_before_check(counts);
  w.poison_before_check(latest);
}

/// The output has room for as many groups as entries, as after a factorize with no wait.
void prepare_counted_groups(workload& w, int64_t size, int64_t groups) {
  const auto values = whole_values<float>(w, size, 1, 7);
  const auto keys = drawn(size, groups)(w);
  const auto room = w.array<float>(size);
  const auto sums = wf::first(room, groups);
  const auto count = w.upload(std::vector{groups});
  w.bytes = bytes_held(values, keys, sums);
  w.measure([=](auto policy) {
    wf::reduce_by_index(policy, values, keys, wf::first(room, count), wf::sum{});
  });
  w.peers["known_size"] = [=, &w] {
    wf::reduce_by_index(w.gpu.value(), values, keys, sums, wf::sum{});
  };
  expect_exact_sums(w, sums, size,
                    [=] __host__ __device__(int64_t i) { return term{keys[i], values[i]}; });
}

/// An edge's distance from its vertex to its neighbour.
struct edge_distance {
  wf::span<int32_t> neighbours;
  wf::span<float> places;

  __host__ __device__ float operator()(int64_t vertex, int64_t edge) const {
    return fabsf(places[neighbours[edge]] - places[vertex]);
  }
};

void prepare_reduced_loop(workload& w, const length_pattern& pattern, int64_t size) {
  const auto offsets = laid_out(pattern, size)(w);
  const int64_t vertices = offsets.size() - 1;
  const edge_distance distance{drawn(size, vertices, spread::sorted)(w),
                               whole_values<float>(w, vertices, 1, 1)};
  const auto out = w.array<float>(vertices);
  w.bytes = bytes_held(offsets, distance.neighbours, distance.places, out);
  w.runs_per_graph = usual_runs_per_graph;
  w.measure([=](auto policy) {
    wf::transform_reduce_segments(policy, offsets, distance, out, wf::sum{});
  });
  const auto add = [=] __device__(int64_t vertex, int64_t edge) {
    atomicAdd(&out[vertex], distance(vertex, edge));
  };
  w.peers["atomics"] = [=, &w] {
    w.fill(out, 0.0F);
    wf::for_each_in_segments(w.gpu.value(), offsets, add);
  };
  expect_exact_sums(w, out, size, [=] __host__ __device__(int64_t i) {
    const int64_t vertex = segment_of(offsets, i);
    return term{vertex, vertex < 0 ? 0 : distance(vertex, i)};
  });
}

}  // namespace

case_list fused_cases(int64_t n) {
  const int64_t quarter = at_least_one(n / 4);
  const int64_t many = at_least_one(n >> 11);
  case_list cases;
  const auto add = [&](const char* name, const char* peer, auto prepare, auto... arguments) {
    cases.push_back({name, [=](workload& w) { prepare(w, arguments...); }, {peer}});
  };
  add("each_6_sums_6_groups", "plain", prepare_six_sums, at_least_one(n / 9 * 2));
  add("each_3_aggregates_256", "separate", prepare_aggregates, quarter, 256, spread::uniform);
  add("each_3_aggregates_many", "separate", prepare_aggregates, quarter, many, spread::uniform);
  add("each_3_aggregates_zipf", "separate", prepare_aggregates, quarter, many, spread::zipf);
  add("each_3_aggregates_sorted", "separate", prepare_aggregates, quarter, many, spread::sorted);
  add("first_groups_256", "known_size", prepare_counted_groups, quarter,
      std::min<int64_t>(256, quarter));
  add("first_groups_many", "known_size", prepare_counted_groups, quarter, many);
  add("reduced_loop_of_4", "atomics", prepare_reduced_loop, length_pattern{lengths::uniform, 8},
      quarter);
  add("reduced_loop_of_32", "atomics", prepare_reduced_loop, length_pattern{lengths::uniform, 64},
      quarter);
  add("reduced_loop_power_law", "atomics", prepare_reduced_loop,
      length_pattern{lengths::power_law, 1 << 22}, quarter);
  return cases;
}

}  // namespace bench
