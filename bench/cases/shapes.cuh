// What the cases over indices and offsets share.
#pragma once

#include <cuda_fp16.h>

#include <iomanip>
#include <memory>

#include <warpfit/core/matrix.hpp>
#include <warpfit/indexed/index_plan.hpp>

#include "cases/cases.hpp"
#include "harness/data.cuh"
#include "harness/stopwatch.hpp"

namespace bench {

using wf::detail::concat;

inline int64_t at_least_one(int64_t n) { return std::max<int64_t>(n, 1); }

inline double bytes_in(int64_t four_byte_values) {
  return 4 * static_cast<double>(four_byte_values);
}

template <class... Ts>
double bytes_held(wf::span<Ts>... arrays) {
  return (0.0 + ... + static_cast<double>(wf::bytes_of<Ts>(arrays.size()).value()));
}

/// As much of a table as `entries` can touch.
template <class T>
wf::span<T> touched(wf::span<T> table, int64_t entries) {
  return {table.data(), std::min(table.size(), entries)};
}

/// The entries between the first offset and the last.
inline int64_t covered_by(const workload& w, wf::span<int32_t> offsets) {
  return w.read(offsets.end() - 1) - w.read(offsets.begin());
}

/// The runs in a graph, over which the graph's own launch is spread.
inline constexpr int usual_runs_per_graph = 10;

/// The greatest magnitude of whole_values that are summed. A sum of doubles in float goes wrong.
template <class T>
inline constexpr int largest_term = sizeof(T) == 8 ? 1 << 26 : 7;

/// Calls f with a value and an index of these types.
template <class F>
void with_types(types which, F f) {
  if (which == types::f16) return f(__half{}, int32_t{});
  if (which == types::f64) return f(double{}, int32_t{});
  if (which == types::f32_i64) return f(float{}, int64_t{});
  f(float{}, int32_t{});
}

template <class Index>
wf::span<Index> as_indices(workload& w, wf::span<int32_t> values) {
  if constexpr (std::is_same_v<Index, int32_t>) {
    return values;
  } else {
    return widened(w, values);
  }
}

/// Calls f with two arrays as they are for a width of 1, and as matrices for any other.
template <class A, class B, class F>
void as_rows(int64_t width, wf::span<A> a, wf::span<B> b, F f) {
  if (width == 1) return f(a, b);
  f(wf::matrix(a, a.size() / width, width), wf::matrix(b, b.size() / width, width));
}

/// A plan for the indices. The workload's remark gives its memory, and the calls of
/// operation(policy, indices or plan) after which it has paid for itself.
template <class Use, class Operation>
std::shared_ptr<wf::index_plan> plan_for(workload& w, wf::span<int32_t> indices, int64_t table_rows,
                                         Use use, Operation operation) {
  std::shared_ptr<wf::index_plan> plan;
  w.on_either([&](auto policy) {
    plan = std::make_shared<wf::index_plan>(policy, indices, table_rows, use);
    const auto median = [&](const std::function<void()>& run) {
      return 1e6 * quick_median(w.gpu.has_value(), run);
    };
    const double building = median([&] { plan->assign(policy, indices); });
    const double gain =
        median([&] { operation(policy, indices); }) - median([&] { operation(policy, *plan); });
    w.remark = concat(
        "plan: ", std::fixed, std::setprecision(1),
        static_cast<double>(plan->size_bytes().value()) / 1e6, " MB, built in ",
        std::llround(building), " us, ",
        gain > 0 ? concat("repaid after ", std::llround(std::ceil(building / gain)), " calls")
                 : std::string{"no faster than without"});
  });
  return plan;
}

}  // namespace bench
