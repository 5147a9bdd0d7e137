#include <warpfit/indexed/detail/scatter_reduce/narrow.hpp>

#include <cmath>

#include <warpfit/indexed/factorize.hpp>

namespace warpfit::detail {
namespace {

template <class Total>
struct settle_cell {
  narrow_totals all;

  WARPFIT_HOST_DEVICE void operator()(std::int64_t k, std::int64_t column,
                                      const fault_reporter& /*faults*/) const {
    using rounded = narrow_totals::rounded;
    const std::int64_t row = all.rows != nullptr ? all.rows[k] : k;
    const Total total = static_cast<const Total*>(all.totals)[k * all.out.columns + column];
    if (row == absent) return;
    const std::int64_t cell = row * all.out.row_stride + column * all.out.column_stride;
    if (all.to == rounded::to_float) return settle<float>(cell, total);
    all.to == rounded::to_half ? settle<__half>(cell, total) : settle<__nv_bfloat16>(cell, total);
  }

 private:
  template <class Out>
  WARPFIT_HOST_DEVICE void settle(std::int64_t cell, Total total) const {
    using merged = narrow_totals::merged;
    Out& out = static_cast<Out*>(const_cast<void*>(all.out.data))[cell];
    const auto held = convert<Total>(out);
    const bool changes = all.how == merged::by_sum ? total != 0 || !std::signbit(total)
                         : all.how == merged::by_minimum
                             ? extreme_reducer<Total, Total, false>::beats(total, held)
                             : extreme_reducer<Total, Total, true>::beats(total, held);
    if (changes) out = convert<Out>(all.how == merged::by_sum ? held + total : total);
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

template <class Policy>
void settle_all(Policy policy, const char* operation, const narrow_totals& totals) {
  const cell_range cells{totals.most_rows, totals.out.columns, late_count{totals.count}};
  if (totals.are_doubles)
    return for_each_cell(policy, operation, cells, settle_cell<double>{totals});
  for_each_cell(policy, operation, cells, settle_cell<float>{totals});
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
