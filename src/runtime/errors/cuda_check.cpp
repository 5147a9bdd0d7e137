#include <warpfit/runtime/errors/cuda_check.hpp>

namespace warpfit::detail {

void throw_cuda_error(cudaError_t code, const char* operation, const std::string& step) {
  if (cudaPeekAtLastError() == code) cudaGetLastError();
  throw cuda_error{concat("wf::", operation, ": ", step, " failed: ", cudaGetErrorString(code),
                          " (", cudaGetErrorName(code), ")"),
                   code};
}

}  // namespace warpfit::detail
