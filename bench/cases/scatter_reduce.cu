// scatter_reduce, against plain atomics and against sorting with ReduceByKey.
#include <cuda/atomic>

#include <warpfit/indexed/gather_reduce.hpp>
#include <warpfit/indexed/group.hpp>
#include <warpfit/indexed/scatter_reduce.hpp>

#include "cases/shapes.cuh"
#include "peers/plain.cuh"
#include "peers/sort_by_key.hpp"

namespace bench {
namespace {

template <class T>
struct atomic_add {
  const T* in;
  wf::detail::arithmetic_t<T>* out;

  __device__ void operator()(int64_t cell, int64_t target) const {
    atomicAdd(out + target, wf::detail::convert<wf::detail::arithmetic_t<T>>(in[cell]));
  }
};

/// The usual way, by integer atomics on the bits. It does not promise that NaN wins.
struct atomic_max {
  const float* in;
  float* out;

  __device__ void operator()(int64_t cell, int64_t target) const {
    const float value = in[cell];
    if (value >= 0) {
      atomicMax(reinterpret_cast<int*>(out + target), __float_as_int(value));
    } else {
      atomicMin(reinterpret_cast<unsigned*>(out + target), __float_as_uint(value));
    }
  }
};

template <class T, class Index, class Sum>
void expect_scattered(workload& w, wf::span<T> in, wf::span<Index> indices, wf::span<Sum> out,
                      int64_t width) {
  expect_exact_sums(w, out, in.size(), [=] __host__ __device__(int64_t i) {
    return term{indices[i / width] * width + i % width, wf::detail::convert<double>(in[i])};
  });
}

/// The sum as a function of a policy and the indices or a plan.
template <class T, class Sum>
auto adding(wf::span<T> in, wf::span<Sum> out, int64_t width) {
  return [=](auto policy, const auto& by) {
    as_rows(width, in, out,
            [&](auto from, auto to) { wf::scatter_reduce(policy, from, by, to, wf::sum{}); });
  };
}

/// Sets the sum up, and returns its input and output. 16-bit values go into float.
template <class T, class Index>
auto prepare_scatter_add(workload& w, wf::span<Index> indices, int64_t table_rows, int64_t width) {
  using sum = wf::detail::arithmetic_t<T>;
  const auto in = whole_values<T>(w, indices.size() * width, 1, largest_term<T>);
  const auto out = w.array<sum>(table_rows * width);
  w.bytes = bytes_held(indices, in) + 2 * bytes_held(touched(out, in.size()));
  w.runs_per_graph = usual_runs_per_graph;
  expect_scattered(w, in, indices, out, width);
  w.reset = [&w, out] { w.fill(out, sum{0}); };
  w.accumulates = true;
  w.peers["atomics"] = [=, &w] {
    plain::for_each_cell(w, indices, width, atomic_add<T>{in.data(), out.data()});
  };
  if (width == 1 && w.gpu) w.peers["sort_by_key"] = sort_by_key<wf::sum>(w, in, indices, out);

  w.measure([=, add = adding(in, out, width)](auto policy) { add(policy, indices); });
  return std::pair{in, out};
}

/// Its peers are the library's own other ways: grouping once and then gathering, and no plan.
void prepare_planned_scatter_add(workload& w, wf::span<int32_t> indices, int64_t table_rows,
                                 int64_t width) {
  const auto [in, out] = prepare_scatter_add<float>(w, indices, table_rows, width);
  const auto add = adding(in, out, width);
  w.measure([=, plan = plan_for(w, indices, table_rows, wf::for_scatter, add)](auto policy) {
    add(policy, *plan);
  });
  if (!w.gpu) return;
  const auto order = w.array<int32_t>(indices.size());
  const auto offsets = w.array<int32_t>(table_rows + 1);
  wf::group(*w.gpu, indices, order, offsets);
  w.peers["grouped"] = [=, &w, in = in, out = out] {
    as_rows(width, in, out, [&](auto from, auto to) {
      wf::gather_reduce(*w.gpu, from, order, offsets, to, wf::sum{});
    });
  };
  w.peers["no_plan"] = [=, &w] { add(*w.gpu, indices); };
}

/// Every run starts from zeros, since an output that holds the maxima already would only be read.
void prepare_scatter_max(workload& w, wf::span<int32_t> indices, int64_t table_rows,
                         int64_t width) {
  const auto in = random_values<float>(w, indices.size() * width, 1);
  const auto out = w.array<float>(table_rows * width);
  const auto expected = w.array<int>(out.size());  // positive floats are ordered as their bits are
  w.bytes = bytes_held(indices, in) + 2 * bytes_held(touched(out, in.size()));
  w.runs_per_graph = 1;
  w.fill(expected, 0);
  each(w, in.size(), [=] __host__ __device__(int64_t i) {
    cuda::atomic_ref<int, cuda::thread_scope_device>{
        expected[indices[i / width] * width + i % width]}
        .fetch_max(wf::detail::from_bits<int>(in[i]), cuda::memory_order_relaxed);
  });
  w.is_right = for_all(w, out.size(), [=] __host__ __device__(int64_t i) {
    return wf::detail::from_bits<int>(out[i]) == expected[i];
  });
  w.before = [&w, out] { w.fill(out, 0.0F); };
  w.measure([=](auto policy) {
    as_rows(width, in, out, [&](auto from, auto to) {
      wf::scatter_reduce(policy, from, indices, to, wf::maximum{});
    });
  });
  w.peers["atomics"] = [=, &w] {
    plain::for_each_cell(w, indices, width, atomic_max{in.data(), out.data()});
  };
  if (width == 1 && w.gpu) w.peers["sort_by_key"] = sort_by_key<wf::maximum>(w, in, indices, out);
}

std::vector<std::string> with_sorting(std::vector<std::string> peers, int64_t width) {
  if (width == 1) peers.emplace_back("sort_by_key");
  return peers;
}

}  // namespace

bench_case scatter_add_case(std::string name, const integers& indices, int64_t table_rows,
                            row_type row) {
  const auto prepare = [=](workload& w) {
    with_types(row.are, [&](auto value, auto index) {
      prepare_scatter_add<decltype(value)>(w, as_indices<decltype(index)>(w, indices(w)),
                                           table_rows, row.width);
    });
  };
  return {std::move(name), prepare, with_sorting({"atomics"}, row.width)};
}

// Atomics are no peer here, as they do not repeat their bits.
bench_case planned_scatter_add_case(std::string name, const integers& indices, int64_t table_rows,
                                    int64_t width) {
  return {std::move(name),
          [=](workload& w) { prepare_planned_scatter_add(w, indices(w), table_rows, width); },
          width == 1 ? std::vector<std::string>{"grouped", "sort_by_key"}
                     : std::vector<std::string>{"grouped", "no_plan"}};
}

bench_case scatter_max_case(std::string name, const integers& indices, int64_t table_rows,
                            int64_t width) {
  return {std::move(name),
          [=](workload& w) { prepare_scatter_max(w, indices(w), table_rows, width); },
          with_sorting({"atomics"}, width)};
}

case_list scatter_reduce_cases(int64_t n) {
  case_list cases;
  const auto add = [&](const std::string& name, spread kind, int64_t size, int64_t rows,
                       row_type row = {}) {
    cases.push_back(scatter_add_case(name, drawn(size, rows, kind), at_least_one(rows), row));
  };
  const int64_t size = at_least_one(n / 4);
  const int64_t middle = at_least_one(n / 256);
  add("scatter_add_256", spread::uniform, size, 256);
  add("scatter_add_zipf", spread::zipf, size, middle);
  add("scatter_add_uniform", spread::uniform, size, middle);
  add("scatter_add_large_table", spread::uniform, size, n);
  const auto add_planned = [&](const char* name, spread kind, int64_t entries, int64_t rows,
                               int64_t width) {
    cases.push_back(
        planned_scatter_add_case(name, drawn(entries, rows, kind), at_least_one(rows), width));
  };
  add_planned("scatter_add_plan", spread::uniform, size, middle, 1);
  add_planned("scatter_add_plan_zipf", spread::zipf, n / 100, middle, 1);
  add_planned("scatter_add_plan_assembly", spread::hexahedra, n / 25, n / 200, 1);
  add_planned("scatter_add_plan_rows_16", spread::uniform, n / 64, n / 1024, 16);
  add_planned("scatter_add_plan_rows_64_rmat", spread::rmat, n / 128, n / 2048, 64);
  add("scatter_add_equal", spread::equal, size, middle);
  add("scatter_add_transpose", spread::transpose, size, n / 70);
  add("scatter_add_assembly_f64", spread::hexahedra, n / 5, n / 40, {1, types::f64});
  for (const int64_t width : {16, 128}) {
    add(concat("scatter_add_rows_", width), spread::uniform, n / width, 2 * n / width, {width});
  }
  const int64_t rows = at_least_one(n / 64);
  add("scatter_add_rows_16_zipf", spread::zipf, rows, rows, {16});
  cases.insert(cases.end(),
               {scatter_max_case("scatter_max_256", drawn(size, 256), 256, 1),
                scatter_max_case("scatter_max_uniform", drawn(size, middle), middle, 1),
                scatter_max_case("scatter_max_rows_16", drawn(rows, middle), middle, 16)});
  return cases;
}

}  // namespace bench
