#include <warpfit/indexed/detail/scatter_reduce/narrow.hpp>
#include <warpfit/parts/write/finish.hpp>

#include <cmath>

#include <warpfit/indexed/factorize.hpp>

namespace warpfit::detail {
namespace {

/// A total that is still neutral is empty, and so is that of the indices which were left out.
template <class Reducer>
struct wide_totals {
  using total = state_t<Reducer>;

  strided<const total> totals;
  const std::int64_t* rows;  // may be null

  WARPFIT_HOST_DEVICE merged_state<total> operator()(std::int64_t k, std::int64_t column) const {
    // Both loads start before either is waited for.
    const std::int64_t row = rows != nullptr ? rows[k] : k;
    const total merged = totals(k, column);
    const total none = neutral(Reducer{}).identity();
    const bool is_neutral = merged == none && std::signbit(merged) == std::signbit(none);
    return {merged, is_neutral || row == absent};
  }
};

struct resolve_index {
  checked_indices indices;
  std::int64_t* resolved;

  WARPFIT_HOST_DEVICE void operator()(std::int64_t entry, std::int64_t /*column*/,
                                      const fault_reporter& faults) const {
    resolved[entry] = indices.at(entry, faults);
  }
};

template <class Out, class Policy, class Reducer>
void settle_as(Policy policy, const char* operation, const narrow_totals& all, Reducer reducer) {
  const region& out = all.out;
  const memory_sink<Out> sink{
      {static_cast<Out*>(const_cast<void*>(out.data)), out.rows, out.columns, out.row_stride,
       out.column_stride},
      true,
      {all.rows, all.rows != nullptr ? all.most_rows : 0, sizeof *all.rows}};
  const wide_totals<Reducer> totals{{static_cast<const state_t<Reducer>*>(all.totals),
                                     all.most_rows, out.columns, out.columns, 1},
                                    all.rows};
  finish_totals(policy, operation, all.most_rows, totals, reducer, sink, late_count{all.count});
}

template <class Out, class Policy>
void settle_into(Policy policy, const char* operation, const narrow_totals& all) {
  using merged = narrow_totals::merged;
  const auto settle = [&](auto reducer) { settle_as<Out>(policy, operation, all, reducer); };
  if (all.are_doubles) return settle(sum_reducer<double>{});
  if constexpr (is_narrow_float<Out>) {
    if (all.how == merged::by_sum) return settle(sum_reducer<float>{});
    if (all.how == merged::by_minimum) return settle(extreme_reducer<float, Out, false>{});
    settle(extreme_reducer<float, Out, true>{});
  }
}

template <class Policy>
void settle_all(Policy policy, const char* operation, const narrow_totals& all) {
  using rounded = narrow_totals::rounded;
  if (all.to == rounded::to_float) return settle_into<float>(policy, operation, all);
  if (all.to == rounded::to_half) return settle_into<__half>(policy, operation, all);
  settle_into<__nv_bfloat16>(policy, operation, all);
}

template <class Policy>
void number_all(Policy policy, const char* operation, const row_numbering& numbering) {
  const std::int64_t size = numbering.numbers.size();
  for_each_cell(policy, operation, {size, 1, numbering.count},
                resolve_index{numbering.indices, numbering.resolved});
  const key_column column = key_column_of<std::int64_t>({numbering.resolved, size}, numbering.rows);
  run_aside(policy, [&](auto side) {
    factorize_erased(side, {operation,
                            {&column, 1},
                            numbering.count,
                            {numbering.numbers.data(), size, 8},
                            size,
                            {numbering.distinct, 1, 8},
                            false,
                            short_room::truncates});
  });
}

}  // namespace

void settle_totals(gpu_policy policy, const char* operation, const narrow_totals& totals) {
  settle_all(policy, operation, totals);
}

void settle_totals(host_policy policy, const char* operation, const narrow_totals& totals) {
  settle_all(policy, operation, totals);
}

void number_rows(gpu_policy policy, const char* operation, const row_numbering& numbering) {
  number_all(policy, operation, numbering);
}

void number_rows(host_policy policy, const char* operation, const row_numbering& numbering) {
  number_all(policy, operation, numbering);
}

}  // namespace warpfit::detail
