// Built into several shared libraries, each with its own copy of warpfit and of the CUDA runtime.
#include <vector>

#include <warpfit/elementwise/copy.hpp>
#include <warpfit/elementwise/transform.hpp>
#include <warpfit/reduce/reduce.hpp>

namespace wf = warpfit;

namespace {

struct square {
  __device__ float operator()(float x) const { return x * x; }
};

// Its parameters are alike in every library, and so is the template that launches it.
__global__ void set_first(float* values, int value) { *values = static_cast<float>(value); }

}  // namespace

/// On the caller's context if there is one. It is 14, or -1 if the paths disagree.
extern "C" float SUM_OF_SQUARES(const wf::context* given) {
  const wf::context own;
  const wf::context& gpu = given != nullptr ? *given : own;
  const std::vector<float> start{0, 3, 2};
  wf::buffer<float> values{gpu, 3};
  wf::buffer<float> squares{gpu, 3};
  wf::copy(gpu, start, values);
  wf::launch(gpu, set_first, {}, values.data(), 1);
  wf::transform(gpu.custom(), values, squares, square{});
  const float total = wf::reduce(gpu, squares, wf::sum{});
  cudaSetDevice(-1);  // a stale error in this library's runtime
  wf::transform(gpu.library(), values, values, square{});
  return wf::reduce(gpu, values, wf::sum{}) == total ? total : -1;
}
