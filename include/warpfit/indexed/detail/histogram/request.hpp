// From the checked arguments of histogram to the core, or to a kernel that reads their view.
#pragma once

#include <warpfit/indexed/detail/plan/index_argument.hpp>
#include <warpfit/parts/write/view_store.hpp>
#ifdef __CUDACC__
#include <warpfit/indexed/detail/histogram/in_shared.cuh>
#endif

namespace warpfit::detail {

struct histogram_request {
  const char* name;
  checked_indices indices;
  late_count count;
  integer_output counts;
  late_count slots;        // the bins that are cleared, below which all indices lie
  std::uint64_t identity;  // see sample_memo

  void run(gpu_policy policy) const;
  void run(host_policy policy) const;
};

/// Whether every block can keep all bins, and has enough entries to repay that.
bool counts_in_shared(std::int64_t shared_bytes, std::int64_t entries, std::int64_t bins);

inline namespace WARPFIT_ABI {

template <class Indices>
struct viewed_histogram {
  const char* name;
  Indices indices;
  late_count count;
  integer_output counts;
  late_count slots;

  std::int64_t work() const { return indices.size(); }
  ranking rank(const thresholds& card) const {
    return ranking{}.then(routes::tiles, counts_in_shared(card.shared_bytes, work(), counts.size));
  }
  std::string signature() const { return concat(type_name<Indices>(), ",t", bits_of(counts.size)); }
};

#ifdef __CUDACC__
template <class Indices>
struct runner<viewed_histogram<Indices>> {
  static void on_gpu(gpu_call& gpu, const viewed_histogram<Indices>& call) {
    detail::count_in_shared(gpu, call.indices, call.count, call.counts, call.slots);
  }
};
#endif

template <class Policy, class Indices>
void count_indices(Policy policy, const char* name, const Indices& indices, bounds_mode mode,
                   const late_count& count, const integer_output& counts, const late_count& slots) {
  const auto call_for = [&](const auto& entries) {
    auto checked = detail::checked_reader_of(entries, counts.size, mode);
    if constexpr (is_stored<std::decay_t<decltype(entries)>>) {
      return histogram_request{name,   checked, count,
                               counts, slots,   detail::identity_of_view<Indices>()};
    } else {
      return viewed_histogram<decltype(checked)>{name, checked, count, counts, slots};
    }
  };
  view_store store{policy, name};
  detail::dispatch_inputs(store, count, call_for, indices);
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
