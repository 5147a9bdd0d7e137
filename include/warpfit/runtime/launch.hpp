// Launching a kernel, with its configuration and arguments checked.
#pragma once

#include <array>
#include <cstddef>
#include <type_traits>
#include <utility>

#include <warpfit/core/span.hpp>
#include <warpfit/runtime/kernel.hpp>

namespace warpfit {
namespace detail {

/// `sizes` is checked against the parameters of kernels that were loaded at run time.
void launch_erased(gpu_policy gpu, kernel_ref kernel, const launch_config& config, void** arguments,
                   span<const std::size_t> sizes);

template <class... Values>
void launch_values(gpu_policy gpu, kernel_ref kernel, const launch_config& config,
                   const Values&... values) {
  std::array<void*, sizeof...(Values)> pointers{
      const_cast<void*>(static_cast<const void*>(&values))...};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a pointer argument's own size is meant
  const std::array<std::size_t, sizeof...(Values)> sizes{sizeof(Values)...};
  launch_erased(gpu, kernel, config, pointers.data(), detail::span_of(sizes));
}

std::string kernel_name(gpu_policy gpu, kernel_ref kernel);

template <class Parameter, class Argument>
Parameter as_parameter(gpu_policy gpu, kernel_ref kernel, std::size_t index, Argument&& argument) {
  using given = std::decay_t<Argument>;
  static_assert(std::is_convertible_v<Argument, Parameter>,
                "warpfit: an argument does not convert to the kernel's parameter");
  static_assert(!(std::is_floating_point_v<given> && std::is_integral_v<Parameter>),
                "warpfit: a floating argument would be truncated by the kernel's parameter");
  if constexpr (is_integer<Parameter> && is_integer<given>) {
    if (!fits_in<Parameter>(argument)) {
      refuse("launch", kernel_name(gpu, kernel), ": argument ", index + 1, " is ", +argument,
             ", but its parameter holds ", +std::numeric_limits<Parameter>::min(), " to ",
             +std::numeric_limits<Parameter>::max());
    }
  }
  return static_cast<Parameter>(std::forward<Argument>(argument));
}

template <class... Parameters, std::size_t... K, class... Arguments>
void launch_converted(gpu_policy gpu, kernel_ref kernel, const launch_config& config,
                      std::index_sequence<K...> /*positions*/, Arguments&&... arguments) {
  detail::launch_values(
      gpu, kernel, config,
      detail::as_parameter<Parameters>(gpu, kernel, K, std::forward<Arguments>(arguments))...);
}

}  // namespace detail

/// Launches a __global__ function on the context's stream. It skips an empty launch, opts in to
/// large shared memory, and refuses a configuration that the kernel cannot run or an integer that
/// its parameter cannot hold.
template <class... Parameters, class... Arguments>
WARPFIT_IN_CALLER inline void launch(gpu_policy gpu, void (*kernel)(Parameters...),
                                     const launch_config& config, Arguments&&... arguments) {
  static_assert(sizeof...(Parameters) == sizeof...(Arguments),
                "warpfit: the kernel takes another number of arguments");
  if constexpr (sizeof...(Parameters) == sizeof...(Arguments)) {
    detail::launch_converted<Parameters...>(gpu, kernel, config,
                                            std::index_sequence_for<Arguments...>{},
                                            std::forward<Arguments>(arguments)...);
  }
}

/// The same for a cudaKernel_t or a CUfunction, whose arguments are checked by count and size.
template <
    class Kernel, class... Arguments,
    std::enable_if_t<std::is_same_v<Kernel, cudaKernel_t> || std::is_same_v<Kernel, cudaFunction_t>,
                     int> = 0>
void launch(gpu_policy gpu, Kernel kernel, const launch_config& config, Arguments... arguments) {
  static_assert((std::is_trivially_copyable_v<Arguments> && ...),
                "warpfit: a kernel's arguments must be trivially copyable");
  detail::launch_values(gpu, kernel, config, arguments...);
}

}  // namespace warpfit
