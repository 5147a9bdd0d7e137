// Every path of a segments_call that this compiler can build.
#pragma once

#include <warpfit/parts/segments/host.hpp>
#ifdef __CUDACC__
#include <warpfit/parts/segments/custom.cuh>
#include <warpfit/parts/segments/library.cuh>
#endif
