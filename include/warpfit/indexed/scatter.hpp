#pragma once

#include <warpfit/indexed/detail/move/inputs.hpp>

namespace warpfit {
inline namespace WARPFIT_ABI {

/// out[indices[i]] = in[i], for any trivially copyable type. `in` and `out` are both elements, both
/// rows, or both zips. Among duplicates, an aligned element of up to 8 bytes comes whole from one
/// writer and anything wider may mix; with an index_plan the highest position wins whole. The
/// options are wf::skip and wf::clamp.
template <class Policy, class In, class Indices, class Out, class... Options>
void scatter(const Policy& policy, In&& in, Indices&& indices, Out&& out,
             const Options&... options) {
  detail::accepted_options<detail::bounds_kind>::check<Options...>();
  detail::refuse_fill<Options...>();
  using namespace detail::takes;
  if constexpr (detail::are_accepted<detail::argument::in<In, views | zips | rows>,
                                     detail::argument::indices<Indices, views | plans>,
                                     detail::argument::out<Out, zips | rows>>()) {
    detail::move_inputs<detail::direction::scatter>(detail::policy_of(policy), in,
                                                    detail::index_input_of<Options...>(indices),
                                                    out, detail::bounds_option(options...));
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit
