// The archive's gather_reduce, and scatter_reduce with a plan. CMake compiles this file once for
// each part of the lists.
#include <warpfit/indexed/detail/scatter_reduce/planned.hpp>

#include "runtime/dispatch/precompile.cuh"

namespace warpfit::detail {

template <class Reduction>
struct indexed_calls;

template <class T, class Tag, class Out>
struct indexed_calls<reduction<T, Tag, Out>> {
  using of_elements = bags_call_t<T, Tag, Out, false>;
  using of_rows = bags_call_t<T, Tag, Out, true>;
  using type = type_list<of_elements, of_rows, planned_call<of_elements>, planned_call<of_rows>>;
};

/// Both outputs of a 16-bit table stay together, since they share their kernels. A plan into 16
/// bits is called as plain bags.
template <class T>
struct bag_calls {
  using into_float = indexed_calls<reduction<T, sum, float>>;
  using into_own = indexed_calls<reduction<T, sum, T>>;
  using type = type_list<typename into_own::of_elements, typename into_own::of_rows,
                         typename into_float::of_elements, typename into_float::of_rows,
                         planned_call<typename into_float::of_elements>,
                         planned_call<typename into_float::of_rows>>;
};

// The second list starts in another part than the first one's sums, which take longest.
template const void*
keep_in_archive<indexed_calls, stock_reductions, WARPFIT_PART, WARPFIT_PARTS>();
template const void* keep_in_archive<bag_calls, type_list<__half, __nv_bfloat16>,
                                     WARPFIT_PARTS - 1 - WARPFIT_PART, WARPFIT_PARTS>();

}  // namespace warpfit::detail
