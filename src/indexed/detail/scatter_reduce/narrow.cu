#include <warpfit/indexed/detail/scatter_reduce/narrow.hpp>

#include <warpfit/indexed/factorize.hpp>

namespace warpfit::detail {
namespace {

struct settle_cell {
  narrow_totals all;

  WARPFIT_HOST_DEVICE void operator()(std::int64_t k, std::int64_t column,
                                      const fault_reporter& /*faults*/) const {
    const std::int64_t row = all.rows != nullptr ? all.rows[k] : k;
    const float total = all.totals[k * all.out.columns + column];
    if (row == absent) return;
    all.is_bfloat16 ? settle<__nv_bfloat16>(all.out(row, column), total)
                    : settle<__half>(all.out(row, column), total);
  }

 private:
  template <class Narrow>
  WARPFIT_HOST_DEVICE void settle(std::uint16_t& bits, float total) const {
    using merged = narrow_totals::merged;
    const auto held = convert<float>(from_bits<Narrow>(bits));
    const bool changes = all.how == merged::by_sum ? from_bits<std::uint32_t>(total) != 1U << 31
                         : all.how == merged::by_minimum
                             ? extreme_reducer<float, float, false>::beats(total, held)
                             : extreme_reducer<float, float, true>::beats(total, held);
    if (changes)
      bits = from_bits<std::uint16_t>(
          convert<Narrow>(all.how == merged::by_sum ? held + total : total));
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
  for_each_cell(policy, operation, {totals.most_rows, totals.out.columns, late_count{totals.count}},
                settle_cell{totals});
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
                            false});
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
