#include <warpfit/elementwise/stream.hpp>

#include "runtime/precompile.cuh"

namespace warpfit::detail {

template void run_precompiled(gpu_policy, const scale_call<float>&);
template void run_precompiled(gpu_policy, const scale_call<double>&);
template void run_precompiled(gpu_policy, const add_call<float>&);
template void run_precompiled(gpu_policy, const add_call<double>&);
template void run_precompiled(gpu_policy, const triad_call<float>&);
template void run_precompiled(gpu_policy, const triad_call<double>&);
template void run_precompiled(gpu_policy, const nstream_call<float>&);
template void run_precompiled(gpu_policy, const nstream_call<double>&);

}  // namespace warpfit::detail
