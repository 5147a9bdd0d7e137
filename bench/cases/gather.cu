// Gather and scatter.
#include <thrust/execution_policy.h>
#include <thrust/gather.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/scatter.h>
#include <thrust/transform.h>

#include <warpfit/indexed/gather.hpp>
#include <warpfit/indexed/gather_lists.hpp>
#include <warpfit/indexed/scatter.hpp>

#include "cases/shapes.cuh"
#include "peers/plain.cuh"

namespace bench {
namespace {

auto on_stream(const workload& w) { return thrust::cuda::par_nosync.on(w.stream()); }

/// The cell of the table that a cell of the other side's rows belongs to.
template <class Index, class Position>
struct indexed_cell {
  const Index* indices;
  Position width;

  __host__ __device__ int64_t operator()(Position i) const {
    return indices[i / width] * static_cast<int64_t>(width) + i % width;
  }
};

/// Calls f with Thrust's map for rows of `width`, which divides in 32 bits where that is enough.
template <class Index, class F>
void with_thrust_map(wf::span<Index> indices, int64_t width, F f) {
  const auto cells = [&](auto row) {
    using position = decltype(row);
    f(thrust::make_transform_iterator(
        thrust::counting_iterator<position, thrust::use_default, thrust::use_default, int64_t>{0},
        indexed_cell<Index, position>{indices.data(), row}));
  };
  if (width == 1) return f(indices.data());
  indices.size() * width > UINT32_MAX ? cells(width) : cells(static_cast<unsigned>(width));
}

template <class T>
struct gather_arrays {
  wf::span<T> table;
  wf::span<T> out;
};

template <class T, class Index>
gather_arrays<T> prepare_gather_arrays(workload& w, wf::span<Index> indices, int64_t table_rows,
                                       int64_t width) {
  const auto table = random_values<T>(w, table_rows * width, 1);
  const auto out = w.array<T>(indices.size() * width);
  const indexed_cell<Index, int64_t> source{indices.data(), width};
  w.bytes = bytes_held(indices, out, touched(table, out.size()));
  w.runs_per_graph = usual_runs_per_graph;
  w.poison_before_check(out);
  w.is_right = for_all(w, out.size(),
                       [=] __host__ __device__(int64_t i) { return out[i] == table[source(i)]; });
  w.peers["plain"] = [=, &w] {
    plain::move<true>(w, table.data(), indices, out.data(), width * sizeof(T));
  };
  w.peers["thrust"] = [=, &w] {
    with_thrust_map(indices, width, [&](auto map) {
      thrust::gather(on_stream(w), map, map + out.size(), table.begin(), out.begin());
    });
  };
  return {table, out};
}

/// Sets the gather up, and returns it as a function of a policy and the indices or a plan.
template <class T, class Index>
auto prepare_gather(workload& w, wf::span<Index> indices, int64_t table_rows, int64_t width) {
  const gather_arrays<T> arrays = prepare_gather_arrays<T>(w, indices, table_rows, width);
  const auto gather = [=](auto policy, const auto& by) {
    as_rows(width, arrays.table, arrays.out,
            [&](auto from, auto to) { wf::gather(policy, from, by, to); });
  };
  w.measure([=](auto policy) { gather(policy, indices); });
  return gather;
}

void prepare_planned_gather(workload& w, wf::span<int32_t> indices, int64_t table_rows,
                            int64_t width) {
  const auto gather = prepare_gather<float>(w, indices, table_rows, width);
  w.measure([=, plan = plan_for(w, indices, table_rows, wf::for_gather, gather)](auto policy) {
    gather(policy, *plan);
  });
}

struct entry_or_zero {
  const float* table;

  __host__ __device__ float operator()(int32_t index) const { return index < 0 ? 0 : table[index]; }
};

void prepare_lists(workload& w, wf::span<int32_t> all, int64_t table_rows, int64_t length) {
  const int64_t count = all.size() / length;
  const wf::span indices{all.data(), count * length};
  const auto [table, out] = prepare_gather_arrays<float>(w, indices, table_rows, 1);
  const entry_or_zero entry{table.data()};
  const auto lists = wf::matrix(indices, count, length);
  w.measure([=, from = table, to = wf::matrix(out, count, length)](auto policy) {
    wf::gather_lists(policy, from, lists, to, 0);
  });
  const float* found = out.data();
  w.is_right = for_all(w, indices.size(), [=] __host__ __device__(int64_t i) {
    return found[i] == entry(indices[i]);
  });
  w.peers["thrust"] = [=, &w, to = out.data()] {
    thrust::transform(on_stream(w), indices.begin(), indices.end(), to, entry);
  };
}

void prepare_zip(workload& w, wf::span<int32_t> indices, int64_t table_rows) {
  const int64_t size = indices.size();
  const auto a = random_values<float>(w, table_rows, 1);
  const auto b = random_values<double>(w, table_rows, 2);
  const auto c = random_values<std::uint16_t>(w, table_rows, 3, 60000);
  const auto out_a = w.array<float>(size);
  const auto out_b = w.array<double>(size);
  const auto out_c = w.array<std::uint16_t>(size);
  w.bytes = static_cast<double>(18 * size + 14 * table_rows);
  w.measure([=](auto policy) {
    wf::gather(policy, wf::zip(a, b, c), indices, wf::zip(out_a, out_b, out_c));
  });
  w.peers["thrust"] = [=] {
    thrust::gather(thrust::cuda::par_nosync, indices.begin(), indices.end(),
                   thrust::make_zip_iterator(a.data(), b.data(), c.data()),
                   thrust::make_zip_iterator(out_a.data(), out_b.data(), out_c.data()));
  };
  w.poison_before_check(out_a);
  w.poison_before_check(out_b);
  w.poison_before_check(out_c);
  w.is_right = for_all(w, size, [=] __host__ __device__(int64_t i) {
    return out_a[i] == a[indices[i]] && out_b[i] == b[indices[i]] && out_c[i] == c[indices[i]];
  });
}

/// A value depends on where it goes, so duplicates agree and any winner is right.
template <class T, class Index>
void prepare_scatter(workload& w, wf::span<Index> indices, int64_t table_rows, int64_t width) {
  const auto in = w.array<T>(indices.size() * width);
  const auto out = w.array<T>(table_rows * width);
  const indexed_cell<Index, int64_t> target{indices.data(), width};
  each(w, in.size(), [=] __host__ __device__(int64_t i) {
    in[i] = wf::detail::convert<T>(uniform(target(i), 1));
  });
  w.bytes = bytes_held(indices, in, touched(out, in.size()));
  w.runs_per_graph = usual_runs_per_graph;
  w.measure([=](auto policy) {
    as_rows(width, in, out, [&](auto from, auto to) { wf::scatter(policy, from, indices, to); });
  });
  w.peers["plain"] = [=, &w] {
    plain::move<false>(w, in.data(), indices, out.data(), width * sizeof(T));
  };
  w.peers["thrust"] = [=, &w] {
    with_thrust_map(indices, width, [&](auto map) {
      thrust::scatter(on_stream(w), in.begin(), in.end(), map, out.begin());
    });
  };
  w.poison_before_check(out);
  w.is_right =
      for_all(w, in.size(), [=] __host__ __device__(int64_t i) { return out[target(i)] == in[i]; });
}

bench_case zip_case(std::string name, const integers& indices, int64_t table_rows) {
  return {
      std::move(name), [=](workload& w) { prepare_zip(w, indices(w), table_rows); }, {"thrust"}};
}

}  // namespace

bench_case gather_case(std::string name, const integers& indices, int64_t table_rows,
                       row_type row) {
  const auto prepare = [=](workload& w) {
    with_types(row.are, [&](auto value, auto index) {
      prepare_gather<decltype(value)>(w, as_indices<decltype(index)>(w, indices(w)), table_rows,
                                      row.width);
    });
  };
  return {std::move(name), prepare, {"plain", "thrust"}};
}

bench_case planned_gather_case(std::string name, const integers& indices, int64_t table_rows,
                               int64_t width) {
  return {std::move(name),
          [=](workload& w) { prepare_planned_gather(w, indices(w), table_rows, width); },
          {"plain", "thrust"}};
}

bench_case lists_case(std::string name, const integers& indices, int64_t table_rows,
                      int64_t length) {
  return {std::move(name),
          [=](workload& w) { prepare_lists(w, indices(w), table_rows, length); },
          {"thrust"}};
}

bench_case scatter_case(std::string name, const integers& indices, int64_t table_rows,
                        row_type row) {
  const auto prepare = [=](workload& w) {
    with_types(row.are, [&](auto value, auto index) {
      prepare_scatter<decltype(value)>(w, as_indices<decltype(index)>(w, indices(w)), table_rows,
                                       row.width);
    });
  };
  return {std::move(name), prepare, {"plain", "thrust"}};
}

case_list gather_cases(int64_t n) {
  const int64_t small = at_least_one(n / 256);
  const int64_t quarter = at_least_one(n / 4);
  case_list cases{gather_case("gather_sorted", drawn(n, n, spread::sorted), n, {}),
                  gather_case("gather_small_table", drawn(n, small), small, {})};
  for (bench_case& direct : cases) direct.kind = variants::paths_and_sizings;
  cases.insert(cases.end(), {gather_case("gather_random", drawn(n, n), n, {}),
                             planned_gather_case("gather_random_plan", drawn(n, n), n, 1),
                             gather_case("gather_zipf", drawn(n, n, spread::zipf), n, {}),
                             gather_case("gather_pairs_sorted", drawn(n / 2, n / 2, spread::sorted),
                                         at_least_one(n / 2), {2}),
                             zip_case("gather_zip_of_3", drawn(quarter, quarter), quarter),
                             zip_case("gather_zip_of_3_sorted",
                                      drawn(quarter, quarter, spread::sorted), quarter),
                             lists_case("gather_lists_of_3", drawn(n + 2, small), small, 3)});
  const int64_t vertices = at_least_one(n / 150);
  const int64_t middle = at_least_one(n / 13);
  cases.insert(
      cases.end(),
      {gather_case("gather_mesh", drawn(6 * vertices, vertices, spread::triangles), vertices, {}),
       gather_case("gather_few_consecutive", drawn(n / 100, middle, spread::consecutive), middle,
                   {})});
  for (const int64_t width : {3, 16, 33, 128, 1024}) {
    const int64_t rows = at_least_one(2 * n / width);
    cases.push_back(
        gather_case(concat("gather_rows_", width), drawn(n / width, rows), rows, {width}));
  }
  cases.push_back(scatter_case("scatter_permutation", drawn(n, n, spread::permutation), n, {}));
  for (const int64_t width : {3, 128}) {
    const int64_t rows = at_least_one(n / width);
    cases.push_back(scatter_case(concat("scatter_rows_", width),
                                 drawn(rows, rows, spread::permutation), rows, {width}));
  }
  return cases;
}

}  // namespace bench
