// Gather and scatter.
#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/gather.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/scatter.h>
#include <thrust/tabulate.h>

#include <warpfit/indexed/gather.hpp>
#include <warpfit/indexed/gather_lists.hpp>
#include <warpfit/indexed/scatter.hpp>

#include "cases/shapes.cuh"

namespace bench {
namespace {

/// Thrust's loop over the values of all rows, with 32-bit division where that is enough.
template <class Position>
void gather_rows_with_thrust(const float* table, const int32_t* indices, wf::span<float> out,
                             Position width) {
  thrust::tabulate(thrust::cuda::par_nosync, out.begin(), out.end(),
                   [=] __device__(Position i) -> float {
                     return table[indices[i / width] * static_cast<int64_t>(width) + i % width];
                   });
}

struct gather_arrays {
  wf::span<float> table;
  wf::span<float> out;
};

gather_arrays prepare_gather_arrays(workload& w, wf::span<int32_t> indices, int64_t table_rows,
                                    int64_t width) {
  const auto table = random_values<float>(w, table_rows * width, 1);
  const auto out = w.array<float>(indices.size() * width);
  w.bytes = bytes_in(indices.size() + out.size() + std::min(table.size(), out.size()));
  w.poison_before_check(out);
  w.is_right = for_all(w, out.size(), [=] __host__ __device__(int64_t i) {
    return out[i] == table[indices[i / width] * width + i % width];
  });
  w.peers["thrust"] = [=] {
    if (width == 1) {
      thrust::gather(thrust::cuda::par_nosync, indices.begin(), indices.end(), table.begin(),
                     out.begin());
    } else if (out.size() <= UINT32_MAX) {
      gather_rows_with_thrust(table.data(), indices.data(), out, static_cast<unsigned>(width));
    } else {
      gather_rows_with_thrust(table.data(), indices.data(), out, width);
    }
  };
  return {table, out};
}

void prepare_gather(workload& w, wf::span<int32_t> indices, int64_t table_rows, int64_t width,
                    bool is_planned) {
  const gather_arrays arrays = prepare_gather_arrays(w, indices, table_rows, width);
  const auto gather = [=](auto policy, const auto& by) {
    as_rows(width, arrays.table, arrays.out,
            [&](auto from, auto to) { wf::gather(policy, from, by, to); });
  };
  if (!is_planned) return w.measure([=](auto policy) { gather(policy, indices); });
  w.measure(
      [=, plan = plan_for(w, indices, table_rows, gather)](auto policy) { gather(policy, *plan); });
}

void prepare_lists(workload& w, wf::span<int32_t> all, int64_t table_rows, int64_t length) {
  const int64_t count = all.size() / length;
  const wf::span indices{all.data(), count * length};
  const gather_arrays arrays = prepare_gather_arrays(w, indices, table_rows, 1);
  w.measure([=](auto policy) {
    wf::gather_lists(policy, arrays.table, wf::matrix(indices, count, length),
                     wf::matrix(arrays.out, count, length), 0);
  });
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
void prepare_scatter(workload& w, wf::span<int32_t> indices, int64_t table_rows, int64_t width) {
  const auto in = w.array<float>(indices.size() * width);
  const auto out = w.array<float>(table_rows * width);
  const auto target = [=] __host__ __device__(int64_t i) {
    return indices[i / width] * width + i % width;
  };
  each(w, in.size(),
       [=] __host__ __device__(int64_t i) { in[i] = static_cast<float>(uniform(target(i), 1)); });
  w.bytes = bytes_in(indices.size() + in.size() + std::min(in.size(), out.size()));
  w.measure([=](auto policy) {
    as_rows(width, in, out, [&](auto from, auto to) { wf::scatter(policy, from, indices, to); });
  });
  const auto move = [=] __device__(int64_t i) { out[target(i)] = in[i]; };
  w.peers["thrust"] = [=] {
    if (width == 1)
      return thrust::scatter(thrust::cuda::par_nosync, in.begin(), in.end(), indices.begin(),
                             out.begin());
    thrust::for_each_n(thrust::cuda::par_nosync, thrust::counting_iterator<int64_t>{0}, in.size(),
                       move);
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
                       int64_t width) {
  return {std::move(name),
          [=](workload& w) { prepare_gather(w, indices(w), table_rows, width, false); },
          {"thrust"}};
}

bench_case planned_gather_case(std::string name, const integers& indices, int64_t table_rows,
                               int64_t width) {
  return {std::move(name),
          [=](workload& w) { prepare_gather(w, indices(w), table_rows, width, true); },
          {"thrust"}};
}

bench_case lists_case(std::string name, const integers& indices, int64_t table_rows,
                      int64_t length) {
  return {std::move(name),
          [=](workload& w) { prepare_lists(w, indices(w), table_rows, length); },
          {"thrust"}};
}

bench_case scatter_case(std::string name, const integers& indices, int64_t table_rows,
                        int64_t width) {
  return {std::move(name),
          [=](workload& w) { prepare_scatter(w, indices(w), table_rows, width); },
          {"thrust"}};
}

case_list gather_cases(int64_t n) {
  const int64_t small = at_least_one(n / 256);
  const int64_t quarter = at_least_one(n / 4);
  case_list cases{gather_case("gather_sorted", drawn(n, n, spread::sorted), n, 1),
                  gather_case("gather_small_table", drawn(n, small), small, 1)};
  for (bench_case& direct : cases) direct.kind = variants::paths_and_sizings;
  cases.insert(cases.end(), {gather_case("gather_random", drawn(n, n), n, 1),
                             planned_gather_case("gather_random_plan", drawn(n, n), n, 1),
                             gather_case("gather_zipf", drawn(n, n, spread::zipf), n, 1),
                             gather_case("gather_pairs_sorted", drawn(n / 2, n / 2, spread::sorted),
                                         at_least_one(n / 2), 2),
                             zip_case("gather_zip_of_3", drawn(quarter, quarter), quarter),
                             zip_case("gather_zip_of_3_sorted",
                                      drawn(quarter, quarter, spread::sorted), quarter),
                             lists_case("gather_lists_of_3", drawn(n + 2, small), small, 3)});
  for (const int64_t width : {3, 16, 33, 128, 1024}) {
    const int64_t rows = at_least_one(2 * n / width);
    cases.push_back(
        gather_case(concat("gather_rows_", width), drawn(n / width, rows), rows, width));
  }
  cases.push_back(scatter_case("scatter_permutation", drawn(n, n, spread::permutation), n, 1));
  for (const int64_t width : {3, 128}) {
    const int64_t rows = at_least_one(n / width);
    cases.push_back(scatter_case(concat("scatter_rows_", width),
                                 drawn(rows, rows, spread::permutation), rows, width));
  }
  return cases;
}

}  // namespace bench
