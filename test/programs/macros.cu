// warpfit after the system headers that define the most macros, and under those that PyTorch and
// others build with.
// NOLINTBEGIN(bugprone-reserved-identifier, modernize-deprecated-headers)
#define __CUDA_NO_HALF_OPERATORS__
#define __CUDA_NO_HALF_CONVERSIONS__
#define __CUDA_NO_HALF2_OPERATORS__
#define __CUDA_NO_BFLOAT16_OPERATORS__
#define __CUDA_NO_BFLOAT16_CONVERSIONS__
#define THRUST_CUB_WRAPPED_NAMESPACE users_own
#include <complex.h>
// NOLINTEND(bugprone-reserved-identifier, modernize-deprecated-headers)
#include <netdb.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <syslog.h>
#include <termios.h>
#include <unistd.h>
#include <csignal>

#include "../../examples/example.hpp"

namespace {

struct is_large {
  __device__ bool operator()(__half x) const { return __half2float(x) > 2; }
};

bool are_right_on(wf::gpu_policy p) {
  const auto halves = to_device(p, std::vector{__float2half(1), __float2half(2), __float2half(4)});
  const auto indices = to_device(p, std::vector{2, 0, 2});
  const auto offsets = to_device(p, std::vector{0, 3});
  wf::buffer<__nv_bfloat16> narrow{p, 3};
  wf::buffer<__half> out{p, 3};
  wf::buffer<float> sums{p, 3};
  wf::triad(p, halves, 2, halves, narrow);  // 3, 6, 12
  wf::fill(p, sums, 0);
  wf::scatter_reduce(p, narrow, indices, sums, wf::sum{});
  const std::int64_t large = wf::select(p, halves, out, is_large{});
  wf::gather_reduce(p, halves, indices, offsets, wf::span{out.data(), 1}, wf::sum{});
  return wf::reduce(p, halves, wf::sum{}) == 7 && large == 1 &&
         to_host(p, sums) == std::vector<float>{6, 0, 15} && __half2float(to_host(p, out)[0]) == 9;
}

bool are_right() {
  const wf::context gpu;
  return are_right_on(gpu.custom()) && are_right_on(gpu.library());
}

}  // namespace

int main() { return run_example(are_right); }
