// The archive's scatter_reduce without a plan. CMake compiles this file once for each part of the
// lists.
#include <warpfit/indexed/detail/scatter_reduce/runner.hpp>

#include "runtime/dispatch/precompile.cuh"

namespace warpfit::detail {

template <class Call>
scatter_steps precompiled_steps() {
  return detail::steps_in_place<Call>();
}

template <class T, class Tag, class Out>
struct entry_point<stored_scatter_call<T, Tag, Out>> {
  using call = stored_scatter_call<T, Tag, Out>;
  static constexpr std::pair address{&dispatch_precompiled<call>, &precompiled_steps<call>};
};

template <class Reduction>
struct scattering_calls;

/// A scatter into 16 bits is one into float, and then a pass that rounds.
template <class T, class Tag, class Out>
struct scattering_calls<reduction<T, Tag, Out>> {
  using type = std::conditional_t<is_narrow_float<Out>, type_list<>,
                                  type_list<stored_scatter_call<T, Tag, Out>>>;
};

template const void*
keep_in_archive<scattering_calls, stock_reductions, WARPFIT_PART, WARPFIT_PARTS>();
template const void* keep_in_archive<scattering_calls, stock_bags, WARPFIT_PART, WARPFIT_PARTS>();

}  // namespace warpfit::detail
