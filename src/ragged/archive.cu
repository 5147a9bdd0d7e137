// The archive's softmax.
#include <warpfit/ragged/softmax_segments.hpp>

#include "runtime/dispatch/precompile.cuh"

namespace warpfit::detail {

template void dispatch_precompiled(gpu_policy,
                                   const softmax_call<memory_reader<float, true>, float>&);

}  // namespace warpfit::detail
