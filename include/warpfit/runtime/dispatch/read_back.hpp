// Returning values to the host.
#pragma once

#include <warpfit/core/pack.hpp>
#include <warpfit/core/span.hpp>
#include <warpfit/runtime/policy.hpp>

namespace warpfit::detail {

/// Pinned memory for the value that a call returns. Throws under graph capture, as it must wait.
void* result_slot(gpu_policy policy, const char* operation, byte_count bytes);

/// Copies device memory to the host and waits. Throws under graph capture.
void read_back(gpu_policy policy, const char* operation, const void* from, void* to,
               byte_count bytes);

/// Calls `produce` with a range of one element, and returns what it wrote there.
template <class T, class Produce>
T wait_for_value(gpu_policy policy, const char* operation, Produce produce) {
  T* slot = static_cast<T*>(result_slot(policy, operation, bytes_of<T>(1)));
  produce(span<T>{slot, 1});
  policy.synchronize();
  return *slot;
}

template <class T, class Produce>
T wait_for_value(host_policy /*policy*/, const char* /*operation*/, Produce produce) {
  array_of<T, 1> value{};
  produce(span<T>{&value[0], 1});
  return value[0];
}

}  // namespace warpfit::detail
