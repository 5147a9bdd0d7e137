// The archive's reductions. CMake compiles this file once for each part of the list.
#include <warpfit/reduce/reduce.hpp>
#include <warpfit/reduce/segments.hpp>

#include "runtime/dispatch/precompile.cuh"

namespace warpfit::detail {

template <class Reduction>
struct reducing_calls;

template <class T, class Tag, class Out>
struct reducing_calls<reduction<T, Tag, Out>> {
  using reducer = bound_t<Tag, T, Out>;
  using whole = plain_reduce_call<T, reducer, Out>;
  using type =
      type_list<whole, std::conditional_t<std::is_same_v<Tag, sum>, dot_call<T, Out>, whole>,
                std::conditional_t<std::is_same_v<Tag, sum>, row_dots_call_t<T, Out>, whole>,
                segments_call<padded_reader<T>, reducer, memory_sink<Out>>,
                segments_call<memory_reader<T, true>, reducer, memory_sink<Out>>>;
};

template const void*
keep_in_archive<reducing_calls, stock_reductions, WARPFIT_PART, WARPFIT_PARTS>();

}  // namespace warpfit::detail
