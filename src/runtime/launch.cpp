#include <warpfit/runtime/launch.hpp>

#include "runtime/context/state.hpp"
#include "runtime/dispatch/loaded_kernel.hpp"
#include "runtime/errors/guards.hpp"

namespace warpfit::detail {
namespace {

void check_parameters(const loaded_kernel& kernel, span<const std::size_t> sizes) {
  std::int64_t count = 0;
  std::size_t offset = 0;
  std::size_t size = 0;
  while (driver().parameter_info(kernel.function(), static_cast<std::size_t>(count), &offset,
                                 &size) == CUDA_SUCCESS) {
    if (count < sizes.size() && sizes[count] != size) {
      kernel.reject("argument ", count + 1, " has ", sizes[count], " bytes, but its parameter has ",
                    size);
    }
    ++count;
  }
  if (count != sizes.size()) {
    kernel.reject("it takes ", count, " arguments, but was given ", sizes.size());
  }
}

}  // namespace

std::string kernel_name(gpu_policy gpu, kernel_ref kernel) {
  const device_guard guard{gpu.device().ordinal};
  return loaded_kernel{"launch", gpu.device(), kernel}.name();
}

void launch_erased(gpu_policy gpu, kernel_ref kernel, const launch_config& config, void** arguments,
                   span<const std::size_t> sizes) {
  const context_state& state = state_of(policy_of(gpu));
  if (config.empty()) return;
  const device_guard guard{state.device.ordinal};
  const loaded_kernel loaded{"launch", state.device, kernel};
  if (kernel.is != kernel_ref::kind::symbol && driver().parameter_info != nullptr)
    check_parameters(loaded, sizes);
  loaded.prepare(config);

  const CUresult result = try_launch(loaded.function(), config, state.queue(), arguments, false);
  if (result != CUDA_SUCCESS) loaded.check(result, concat("the launch with ", config).c_str());
}

}  // namespace warpfit::detail
