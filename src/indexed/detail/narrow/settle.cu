// The last pass of a scatter_reduce into a narrow output, which combines and rounds each total.
#include "indexed/detail/narrow/cells.hpp"

namespace warpfit::detail {
namespace {

/// Takes N neighbouring columns of one total.
template <class Out, class Total, int N>
struct settle_pack {
  narrow_totals all;

  WARPFIT_HOST_DEVICE void operator()(std::int64_t k, std::int64_t place,
                                      const fault_reporter& /*faults*/) const {
    const bool is_sparse = all.rows != nullptr;
    const std::int64_t row = is_sparse ? all.rows[k] : k;
    const bool is_alone = is_sparse && all.leaders[k] == absent;
    if (row == absent) return;
    const narrow_cells<Out, Total, N> cells{all, N * place};
    const pack<Out, N> held = cells.of_output(row);
    cells.settle(row, held, is_alone ? cells.of_entry(k) : cells.of_total(k));
  }
};

template <class Out, class Policy>
void settle_into(Policy policy, const char* operation, const narrow_totals& all) {
  const auto settle = [&](auto functor, int n) {
    for_each_cell(policy, operation, {all.size, all.out.columns / n, all.count}, functor);
  };
  if (all.are_doubles) return settle(settle_pack<Out, double, 1>{all}, 1);
  if constexpr (is_narrow_float<Out>) {
    constexpr int n = pack_items<Out>;
    if constexpr (std::is_same_v<Policy, gpu_policy>) {
      if (has_packs_of(n, all)) return settle(settle_pack<Out, float, n>{all}, n);
    }
    settle(settle_pack<Out, float, 1>{all}, 1);
  }
}

template <class Policy>
void settle_all(Policy policy, const char* operation, const narrow_totals& all) {
  using rounded = narrow_totals::rounded;
  if (all.to == rounded::to_float) return settle_into<float>(policy, operation, all);
  if (all.to == rounded::to_half) return settle_into<__half>(policy, operation, all);
  settle_into<__nv_bfloat16>(policy, operation, all);
}

}  // namespace

void settle_totals(gpu_policy policy, const char* operation, const narrow_totals& totals) {
  settle_all(policy, operation, totals);
}

void settle_totals(host_policy policy, const char* operation, const narrow_totals& totals) {
  settle_all(policy, operation, totals);
}

}  // namespace warpfit::detail
