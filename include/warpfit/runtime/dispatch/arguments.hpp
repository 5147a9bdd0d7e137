// The checks that every operation makes on its arguments' memory.
#pragma once

#include <initializer_list>

#include <warpfit/core/region.hpp>
#include <warpfit/runtime/policy.hpp>

namespace warpfit::detail {

/// Runs check_layout, and checks that the policy can reach every region and that no count of a
/// wf::first exceeds its bound. On a GPU, the counts are checked later, by a kernel.
void check_arguments(gpu_policy policy, const char* operation, span<const region> regions);
void check_arguments(host_policy policy, const char* operation, span<const region> regions);

template <class Policy>
void check_arguments(Policy policy, const char* operation, std::initializer_list<region> regions) {
  detail::check_arguments(policy, operation, span<const region>{regions.begin(), regions.size()});
}

template <std::size_t N>
const std::array<region, N>& as_regions(const std::array<region, N>& several) {
  return several;
}

inline std::array<region, 1> as_regions(const region& one) { return {one}; }

/// Each of `more` is a region or an array of them.
template <class Policy, std::size_t N, class... More>
void check_arguments(Policy policy, const char* operation, const std::array<region, N>& first,
                     const More&... more) {
  const auto all = detail::joined(first, detail::as_regions(more)...);
  detail::check_arguments(policy, operation, span<const region>{all.data(), all.size()});
}

enum class residence {
  on_device,    ///< the context's own device, or managed memory
  reachable,    ///< elsewhere, but kernels can use it
  unreachable,  ///< only a copy can get at it
};

residence residence_of(gpu_policy policy, const void* pointer);

/// Whether it is host memory that CUDA knows nothing of, such as a std::vector's.
bool is_pageable(gpu_policy policy, const void* pointer);

}  // namespace warpfit::detail
