// The archive's gather_reduce and scatter_reduce. CMake compiles this file once for each part of
// the list.
#include <warpfit/indexed/gather_reduce.hpp>
#include <warpfit/indexed/scatter_reduce.hpp>

#include "runtime/precompile.cuh"

namespace warpfit::detail {

template <class Call>
scatter_steps precompiled_steps() {
  return detail::steps_in_place<Call>();
}

template <class Call>
struct steps_of;

template <class Call>
struct entry_point<steps_of<Call>> {
  static constexpr auto address = &precompiled_steps<Call>;
};

template <class Reduction>
struct indexed_calls;

template <class T, class Tag, class Out>
struct indexed_calls<reduction<T, Tag, Out>> {
  using of_elements = bags_call_t<T, Tag, Out, false>;
  using of_rows = bags_call_t<T, Tag, Out, true>;
  using type =
      type_list<of_elements, of_rows, planned_call<of_elements>, planned_call<of_rows>,
                scatter_reduce_call<T, Tag, Out>, steps_of<scatter_reduce_call<T, Tag, Out>>>;
};

template <class Reduction>
struct bag_calls {
  using all = indexed_calls<Reduction>;
  using type = type_list<typename all::of_elements, typename all::of_rows>;
};

#if WARPFIT_IS_USUAL
template const void* keep_in_archive<bag_calls, stock_bags, WARPFIT_PART, WARPFIT_PARTS>();
#endif
template const void* keep_in_archive<indexed_calls, WARPFIT_LIST, WARPFIT_PART, WARPFIT_PARTS>();

}  // namespace warpfit::detail
