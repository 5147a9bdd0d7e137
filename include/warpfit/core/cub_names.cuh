// CUB and Thrust under their usual names, also where a program wraps them in a namespace of its
// own.
#pragma once

#include <thrust/detail/config.h>
#include <cub/config.cuh>

namespace warpfit::detail {

namespace cub = CUB_NS_QUALIFIER;
namespace thrust = THRUST_NS_QUALIFIER;

}  // namespace warpfit::detail
