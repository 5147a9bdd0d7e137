// CCCL 3.2 deprecates two of Thrust's iterators for those of <cuda/iterator>, which 3.0 lacks. nvcc
// names a kernel's argument types in code of its own, so no pragma can silence that warning.
#pragma once

#include <cuda/version>

#if CCCL_VERSION >= 3002000
#include <cuda/iterator>
#else
#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/tabulate_output_iterator.h>
#endif

#include <warpfit/core/cub_names.cuh>

namespace warpfit::detail {

#if CCCL_VERSION >= 3002000
namespace iterators = ::cuda;
#else
namespace iterators = thrust;
#endif

}  // namespace warpfit::detail
