// The archive's scatter_reduce without a plan. CMake compiles this file once for each part of the
// lists.
#include "indexed/detail/scatter_reduce/precompile.cuh"

namespace warpfit::detail {

template <class Reduction>
struct scattering_calls;

/// A scatter into 16 bits is one into float, and then a pass that rounds.
template <class T, class Tag, class Out>
struct scattering_calls<reduction<T, Tag, Out>> {
  using call = stored_scatter_call<T, Tag, Out>;
  using type =
      std::conditional_t<is_narrow_float<Out> || is_in_core<call>, type_list<>, type_list<call>>;
};

template const void*
keep_in_archive<scattering_calls, stock_reductions, WARPFIT_PART, WARPFIT_PARTS>();
template const void* keep_in_archive<scattering_calls, stock_bags, WARPFIT_PART, WARPFIT_PARTS>();

}  // namespace warpfit::detail
