// The calls of scatter_reduce that lie in the core, since histogram has the same kernels.
#include "indexed/detail/scatter_reduce/precompile.cuh"

namespace warpfit::detail {

template <class Out>
struct counting_calls {
  using type = type_list<stored_scatter_call<std::int32_t, sum, Out>>;
};

template const void* keep_in_archive<counting_calls, type_list<std::int32_t, std::int64_t>>();

}  // namespace warpfit::detail
