#include "reduce/precompile.cuh"

namespace warpfit::detail {

WARPFIT_PRECOMPILE_REDUCTIONS(std::int32_t);
WARPFIT_PRECOMPILE_REDUCTION(std::int32_t, sum, std::int64_t);
template void run_precompiled(gpu_policy, const dot_call<std::int32_t, std::int64_t>&);

}  // namespace warpfit::detail
