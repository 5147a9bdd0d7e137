#include "indexed/precompile.cuh"

namespace warpfit::detail {

WARPFIT_PRECOMPILE_ALL_INDEXED(double);

}  // namespace warpfit::detail
