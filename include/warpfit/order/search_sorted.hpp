#pragma once

#include <warpfit/core/views.hpp>
#include <warpfit/order/options.hpp>
#include <warpfit/parts/read/key_column.hpp>
#include <warpfit/parts/write/view_store.hpp>
#include <warpfit/runtime/dispatch/arguments.hpp>

namespace warpfit {
namespace detail {

struct search_request {
  const char* name;
  key_column sorted;
  std::int64_t size;
  late_count late_size;
  const void* values;
  late_count late_values;
  integer_output positions;
  bool is_after;
};

void search_erased(gpu_policy policy, const search_request& request);
void search_erased(host_policy policy, const search_request& request);

inline namespace WARPFIT_ABI {

template <class Policy, class Sorted, class Values, class Positions>
void checked_search(Policy policy, const Sorted& sorted, const Values& values, Positions& positions,
                    bool is_after) {
  constexpr const char* name = "search_sorted";
  static_assert(std::is_same_v<value_of<Sorted>, value_of<Values>>,
                "warpfit: 'sorted' and 'values' must have one type");
  static_assert(are_keys<value_of<Sorted>>, "warpfit: keys are numbers of up to 64 bits");
  const integer_output out = detail::integer_output_of(name, "positions", positions, sorted.size());
  check_size(name, "positions", out.size, "values", values.size());
  detail::check_arguments(policy, name, detail::regions_of("sorted", sorted),
                          detail::regions_of("values", values),
                          detail::writes("positions", out.values()));
  const late_count keys = detail::count_of(sorted);
  const late_count count = detail::count_of(values);
  view_store store{policy, name};
  search_erased(
      policy, {name, detail::key_column_of(store.stored(sorted, keys).data()), sorted.size(), keys,
               store.stored(values, count).data(), count, out, is_after});
}

}  // namespace WARPFIT_ABI
}  // namespace detail

namespace qualified {
inline namespace WARPFIT_ABI {

/// positions[i] is the number of keys below values[i], as std::lower_bound gives it. With wf::after
/// it counts the equal keys too. `sorted` is in the order that wf::sort gives. If it is not, the
/// positions still lie from 0 to its size.
template <class Policy, class Sorted, class Values, class Positions, class... Options>
void search_sorted(const Policy& policy, [[maybe_unused]] Sorted&& sorted,
                   [[maybe_unused]] Values&& values, [[maybe_unused]] Positions&& positions,
                   const Options&... /*options*/) {
  using namespace detail::takes;
  detail::accepted_options<detail::side_kind>::check<Options...>();
  if constexpr (detail::are_accepted<detail::argument::sorted<Sorted, views>,
                                     detail::argument::values<Values, views>,
                                     detail::argument::positions<Positions>>()) {
    detail::checked_search(detail::policy_of(policy), detail::input_of(sorted),
                           detail::input_of(values), positions, sizeof...(Options) != 0);
  }
}

}  // namespace WARPFIT_ABI
}  // namespace qualified
}  // namespace warpfit
