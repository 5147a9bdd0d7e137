#include "reduce/precompile.cuh"

namespace warpfit::detail {

WARPFIT_PRECOMPILE_REDUCTIONS(float);

}  // namespace warpfit::detail
