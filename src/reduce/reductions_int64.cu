#include "reduce/precompile.cuh"

namespace warpfit::detail {

WARPFIT_PRECOMPILE_REDUCTIONS(std::int64_t);

}  // namespace warpfit::detail
