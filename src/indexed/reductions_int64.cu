#include "indexed/precompile.cuh"

namespace warpfit::detail {

WARPFIT_PRECOMPILE_ALL_INDEXED(std::int64_t);

}  // namespace warpfit::detail
