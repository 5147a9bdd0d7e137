#include "reduce/precompile.cuh"

namespace warpfit::detail {

WARPFIT_PRECOMPILE_REDUCTIONS(double);

}  // namespace warpfit::detail
