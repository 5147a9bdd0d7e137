// The archive's streaming operations.
#include <warpfit/elementwise/stream.hpp>

#include "runtime/dispatch/precompile.cuh"

namespace warpfit::detail {

template <class T>
struct streaming_calls {
  using type = stream_calls<T>;
};

template const void* keep_in_archive<streaming_calls, stock_streams>();

}  // namespace warpfit::detail
