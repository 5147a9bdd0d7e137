// A kernel compiled at run time with NVRTC, then sized and launched from plain C++.
#include <cuda_runtime_api.h>
#include <nvrtc.h>

#include <numeric>
#include <stdexcept>
#include <string>

#include "example.hpp"

namespace {

constexpr const char* source = R"(
extern "C" __global__ void vector_add(const float* x, const float* y, float* out, long long n) {
  const long long i = 1LL * blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = x[i] + y[i];
})";

void check(nvrtcResult result) {
  if (result != NVRTC_SUCCESS) throw std::runtime_error{nvrtcGetErrorString(result)};
}

void check(cudaError_t result) {
  if (result != cudaSuccess) throw std::runtime_error{cudaGetErrorString(result)};
}

std::vector<char> compile_for(const wf::device_info& device) {
  nvrtcProgram program = nullptr;
  check(nvrtcCreateProgram(&program, source, "vector_add.cu", 0, nullptr, nullptr));
  const std::string architecture = "-arch=sm_" + std::to_string(device.compute_capability);
  const char* options[] = {architecture.c_str()};
  check(nvrtcCompileProgram(program, 1, options));
  std::size_t size = 0;
  check(nvrtcGetCUBINSize(program, &size));
  std::vector<char> cubin(size);
  check(nvrtcGetCUBIN(program, cubin.data()));
  check(nvrtcDestroyProgram(&program));
  return cubin;
}

bool add_vectors() {
  const wf::context gpu;
  const std::vector<char> cubin = compile_for(gpu.device());
  cudaLibrary_t library = nullptr;
  cudaKernel_t kernel = nullptr;
  check(cudaLibraryLoadData(&library, cubin.data(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  check(cudaLibraryGetKernel(&kernel, library, "vector_add"));

  const std::int64_t n = 1000003;
  std::vector<float> values(n);
  std::iota(values.begin(), values.end(), 0.0F);
  const wf::buffer<float> x = to_device(gpu, values);
  wf::buffer<float> out{gpu, n};

  const wf::launch_config config = wf::fit(gpu, kernel, wf::domain{n});
  std::cout << wf::explain(gpu, kernel, config, wf::domain{n});
  wf::launch(gpu, kernel, config, x.data(), x.data(), out.data(), n);

  for (float& value : values) value *= 2;
  const bool is_right = to_host(gpu, out) == values;
  check(cudaLibraryUnload(library));
  return is_right;
}

}  // namespace

int main() { return run_example(add_vectors); }
