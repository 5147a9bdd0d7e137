// The archive's scans.
#include <warpfit/scan/scan.hpp>

#include "runtime/dispatch/precompile.cuh"

namespace warpfit::detail {

template <class Reduction>
struct scanning_calls;

template <class T, class Tag, class Out>
struct scanning_calls<reduction<T, Tag, Out>> {
  template <bool Segmented>
  using call = scan_call<memory_reader<T>, bound_t<Tag, T, Out>, span<Out>, Segmented>;
  using type = type_list<call<false>, call<true>>;
};

template const void* keep_in_archive<scanning_calls, stock_reductions>();

}  // namespace warpfit::detail
