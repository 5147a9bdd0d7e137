// From the checked arguments of histogram to the archive, or to a kernel that reads their view.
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
  std::uint64_t identity;  // see sample_memo
};

void histogram_erased(gpu_policy policy, const histogram_request& request);
void histogram_erased(host_policy policy, const histogram_request& request);

/// Whether every block can keep all bins, and has enough entries to repay that.
bool counts_in_shared(const device_info& device, std::int64_t entries, std::int64_t bins);

inline namespace WARPFIT_ABI {

#ifdef __CUDACC__
template <class Indices>
struct viewed_histogram {
  const char* name;
  Indices indices;
  late_count count;
  integer_output counts;

  std::int64_t work() const { return indices.size(); }
  ranking rank(const thresholds& /*card*/) const { return ranking{}.then(routes::tiles); }
  std::string signature() const { return concat(type_name<Indices>(), ",t", bits_of(counts.size)); }
};

template <class Indices>
struct runner<viewed_histogram<Indices>> {
  static void on_gpu(gpu_call& gpu, const viewed_histogram<Indices>& call) {
    detail::count_in_shared(gpu, call.indices, call.count, call.counts);
  }
};
#endif

template <class Policy, class Indices>
void count_indices(Policy policy, const char* name, const Indices& indices, bounds_mode mode,
                   const late_count& count, const integer_output& counts) {
  const auto run_stored = [&] {
    view_store store{policy, name};
    const index_argument entries = detail::stored_indices(store, indices, count);
    histogram_erased(policy,
                     {name, {entries.values, counts.size, mode}, count, counts, entries.identity});
  };
  if constexpr (is_stored<Indices> || !can_launch_on_views<Policy>) {
    run_stored();
  } else {
#ifdef __CUDACC__
    if (!counts_in_shared(policy.device(), indices.size(), counts.size)) return run_stored();
    const auto checked = detail::checked_reader_of(indices, counts.size, mode);
    if (detail::runs_on_views(policy, routes::tiles, false, run_stored))
      detail::dispatch_in_place(
          policy, viewed_histogram<std::decay_t<decltype(checked)>>{name, checked, count, counts});
#endif
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
