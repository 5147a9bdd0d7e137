// Every path of a segments_call that this compiler can build.
#pragma once

#include <warpfit/reduce/detail/segments_host.hpp>
#ifdef __CUDACC__
#include <warpfit/reduce/detail/segments_custom.cuh>
#include <warpfit/reduce/detail/segments_library.cuh>
#endif
