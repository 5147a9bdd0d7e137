#include "indexed/precompile.cuh"

namespace warpfit::detail {

WARPFIT_PRECOMPILE_ALL_INDEXED(float);

}  // namespace warpfit::detail
