// The archive's gather_reduce and scatter_reduce. CMake compiles this file once for each part of
// the list.
#include <warpfit/indexed/detail/scatter_reduce/planned.hpp>
#include <warpfit/indexed/detail/scatter_reduce/runner.hpp>

#include "runtime/precompile.cuh"

namespace warpfit::detail {

template <class Call>
scatter_steps precompiled_steps() {
  return detail::steps_in_place<Call>();
}

template <class T, class Tag, class Out>
struct entry_point<scatter_reduce_call<T, Tag, Out>> {
  using call = scatter_reduce_call<T, Tag, Out>;
  static constexpr std::pair address{&dispatch_precompiled<call>, &precompiled_steps<call>};
};

template <class Reduction>
struct indexed_calls;

template <class T, class Tag, class Out>
struct indexed_calls<reduction<T, Tag, Out>> {
  using of_elements = bags_call_t<T, Tag, Out, false>;
  using of_rows = bags_call_t<T, Tag, Out, true>;
  using type = type_list<of_elements, of_rows, planned_call<of_elements>, planned_call<of_rows>,
                         scatter_reduce_call<T, Tag, Out>>;
};

template <class Reduction>
struct bag_calls;

/// A scatter into 16 bits is one into float, and then a pass that rounds.
template <class T, class Out>
struct bag_calls<reduction<T, sum, Out>> {
  using all = indexed_calls<reduction<T, sum, Out>>;
  using scatter = std::conditional_t<is_narrow_float<Out>, typename all::of_rows,
                                     scatter_reduce_call<T, sum, Out>>;
  using type = type_list<typename all::of_elements, typename all::of_rows, scatter>;
};

#if WARPFIT_IS_USUAL
template const void* keep_in_archive<bag_calls, stock_bags, WARPFIT_PART, WARPFIT_PARTS>();
#endif
template const void* keep_in_archive<indexed_calls, WARPFIT_LIST, WARPFIT_PART, WARPFIT_PARTS>();

}  // namespace warpfit::detail
