// One reduction, instantiated in files for different architectures. Each must keep its own code:
// the portable one runs, and the other says what it was built for.
#include <iostream>

#include <warpfit/runtime/context.hpp>

std::int64_t sum_portable(warpfit::gpu_policy gpu);
std::int64_t sum_for_75_only(warpfit::gpu_policy gpu);

namespace {

bool names_the_architectures(warpfit::gpu_policy gpu) {
  try {
    return sum_for_75_only(gpu) == 300000 && gpu.device().compute_capability == 75;
  } catch (const warpfit::cuda_error& failure) {
    const std::string message = failure.what();
    std::cout << message << '\n';
    return message.find("built for architecture 75") != std::string::npos &&
           message.find("CMAKE_CUDA_ARCHITECTURES=" +
                        std::to_string(gpu.device().compute_capability)) != std::string::npos;
  }
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape): any failure is the test's
  if (warpfit::device_count() == 0) return 77;
  const warpfit::context gpu;
  for (const warpfit::gpu_policy policy : {gpu.custom(), gpu.library()}) {
    if (!names_the_architectures(policy) || sum_portable(policy) != 300000) return 1;
  }
  return 0;
}
