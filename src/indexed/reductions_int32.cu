#include "indexed/precompile.cuh"

namespace warpfit::detail {

WARPFIT_PRECOMPILE_ALL_INDEXED(std::int32_t);
WARPFIT_PRECOMPILE_INDEXED(std::int32_t, sum, std::int64_t);

}  // namespace warpfit::detail
