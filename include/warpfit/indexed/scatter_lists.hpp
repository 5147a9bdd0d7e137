#pragma once

#include <warpfit/core/views.hpp>
#include <warpfit/parts/write/view_store.hpp>
#include <warpfit/runtime/dispatch/arguments.hpp>

namespace warpfit {
namespace detail {

struct spread_request {
  region in;
  region lists;
  bool lists_are_signed;
  region out;
  bounds_mode mode;
  late_count count;  // of the input's rows
};

void scatter_lists_erased(gpu_policy policy, const spread_request& request);
void scatter_lists_erased(host_policy policy, const spread_request& request);

}  // namespace detail

namespace qualified {
inline namespace WARPFIT_ABI {

/// out[lists(i, j)] = in[i] for every j, and in[i] is read only once. A negative index is an empty
/// slot. `in` and `out` are both elements or both rows, of any trivially copyable type, and
/// duplicates are as in scatter. wf::skip and wf::clamp apply to indices that are too large.
template <class Policy, class In, class Lists, class Out, class... Options>
void scatter_lists(const Policy& policy, In&& in, const Lists& lists, Out&& out,
                   const Options&... options) {
  using namespace detail::takes;
  detail::accepted_options<detail::bounds_kind>::check<Options...>();
  detail::refuse_fill<Options...>();
  if constexpr (detail::are_accepted<detail::argument::in<In, views | rows>,
                                     detail::argument::lists<Lists, views | only_rows>,
                                     detail::argument::out<Out, rows>>()) {
    constexpr const char* name = "scatter_lists";
    static_assert(std::is_same_v<detail::value_of<In>, detail::value_of<Out>>,
                  "warpfit: both sides must have the same element types");
    const auto where = detail::policy_of(policy);
    const auto from = detail::input_of(in);
    const auto slots = detail::input_of(lists);
    const detail::region to = detail::writes("out", detail::output_rows(out));
    detail::check_size(name, "lists", slots.size(), "in", from.size(), "rows");
    detail::check_size(name, "out", to.columns, "in", detail::width_of(from), "columns");
    detail::check_arguments(where, name, detail::regions_of("in", from),
                            detail::regions_of("lists", slots), to);
    const detail::late_count count = detail::count_of(from, slots);
    detail::view_store store{where, name};
    detail::scatter_lists_erased(where,
                                 {detail::reads("in", store.stored(from, count)),
                                  detail::reads("lists", store.stored(slots, count)),
                                  std::is_signed_v<detail::value_of<Lists>>, to,
                                  detail::mode_of(detail::bounds_option(options...)), count});
  }
}

}  // namespace WARPFIT_ABI
}  // namespace qualified
}  // namespace warpfit
