// What the cases over indices and offsets share.
#pragma once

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

inline integers drawn(int64_t size, int64_t table_rows, spread kind = spread::uniform) {
  return [=](workload& w) {
    return random_indices(w, at_least_one(size), at_least_one(table_rows), kind);
  };
}

inline integers lengths_of_mean(int64_t size, double mean) {
  return [=](workload& w) {
    return random_offsets(w, size, [=](double u) { return u * (2 * mean + 1); });
  };
}

inline integers power_law_lengths(int64_t size) {
  return [=](workload& w) {
    return random_offsets(w, size, [](double u) { return 2 / std::pow(1 - u, 1 / 1.1); });
  };
}

inline integers equal_lengths(int64_t size, int64_t length) {
  return [=](workload& w) {
    return random_offsets(w, size,
                          [=](double /*u*/) { return static_cast<double>(at_least_one(length)); });
  };
}

/// Calls f with two arrays as they are for a width of 1, and as matrices for any other.
template <class F>
void as_rows(int64_t width, wf::span<float> a, wf::span<float> b, F f) {
  if (width == 1) return f(a, b);
  f(wf::matrix(a, a.size() / width, width), wf::matrix(b, b.size() / width, width));
}

/// A plan for the indices. The workload's remark gives its memory, and the calls of
/// operation(policy, indices or plan) after which it has paid for itself.
template <class Operation>
std::shared_ptr<wf::index_plan> plan_for(workload& w, wf::span<int32_t> indices, int64_t table_rows,
                                         Operation operation) {
  std::shared_ptr<wf::index_plan> plan;
  w.on_either([&](auto policy) {
    plan = std::make_shared<wf::index_plan>(policy, indices, table_rows);
    const auto median = [&](const std::function<void()>& run) {
      stopwatch watch{w.gpu.has_value()};
      for (int i = 0; i < 5; ++i) watch.time(run);
      return 1e6 * watch.median();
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
