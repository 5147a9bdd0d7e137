// Compiled once for each of several architectures, under the name SUM_OF_SHORTS.
#include <warpfit/elementwise/fill.hpp>
#include <warpfit/reduce/reduce.hpp>

std::int64_t SUM_OF_SHORTS(warpfit::gpu_policy gpu) {
  warpfit::buffer<short> values{gpu, 100000};
  warpfit::fill(gpu, values, 3);
  return warpfit::reduce(gpu, values, warpfit::sum{});
}
