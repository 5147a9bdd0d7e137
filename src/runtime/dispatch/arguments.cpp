#include <warpfit/runtime/dispatch/arguments.hpp>

#include <warpfit/runtime/dispatch/room_check.hpp>

#include "runtime/context/state.hpp"
#include "runtime/errors/driver.hpp"
#include "runtime/errors/guards.hpp"

namespace warpfit::detail {
namespace {

/// A pointer that CUDA does not know comes back as unregistered.
cudaPointerAttributes attributes_of(const void* pointer) {
  cudaPointerAttributes attributes{};
  if (cudaPointerGetAttributes(&attributes, pointer) != cudaSuccess) cudaGetLastError();
  return attributes;
}

/// What the driver knows about a pointer. `type` is 0 if it does not know the pointer, or if CUDA
/// has not been started.
struct known_memory {
  unsigned type = 0;
  int ordinal = -1;
  unsigned is_managed = 0;

  explicit known_memory(const void* pointer) {
    CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                   CU_POINTER_ATTRIBUTE_IS_MANAGED};
    void* answers[] = {&type, &ordinal, &is_managed};
    driver().pointer_attributes(std::size(asked), asked, answers,
                                reinterpret_cast<CUdeviceptr>(pointer));
  }
};

/// Whether the pointer is memory of this device. That is the usual case, and the driver answers it
/// faster than the runtime's full query.
bool lies_on(const device_info& device, const void* pointer) {
  const known_memory found{pointer};
  return found.type == CU_MEMORYTYPE_DEVICE && found.ordinal == device.ordinal;
}

/// Whether the capture in progress on the policy's stream has allocated this memory. CUDA reports
/// such device memory as unknown until the graph has run.
bool is_allocated_in_capture(gpu_policy policy, const void* pointer) {
  return is_allocated_by(capture_of(state_of(policy).queue()), pointer);
}

residence residence_for(gpu_policy policy, const void* pointer,
                        const cudaPointerAttributes& memory) {
  const device_info& device = policy.device();
  if (memory.type == cudaMemoryTypeUnregistered && is_allocated_in_capture(policy, pointer))
    return residence::on_device;
  if (memory.type == cudaMemoryTypeManaged ||
      (memory.type == cudaMemoryTypeDevice && memory.device == device.ordinal)) {
    return residence::on_device;
  }
  const bool reachable = memory.type == cudaMemoryTypeUnregistered
                             ? device.reaches_host_memory
                             : memory.devicePointer != nullptr;
  return reachable ? residence::reachable : residence::unreachable;
}

count_check check_of(const region& count) {
  return {fault_kind::count,
          {count.data, 1, static_cast<int>(count.element_bytes), count.is_signed},
          count.bound};
}

void check_reach(gpu_policy policy, const char* operation, const region& r) {
  const device_info& device = policy.device();
  if (r.empty() || lies_on(device, r.data)) return;
  const device_guard guard{device.ordinal};
  const cudaPointerAttributes memory = attributes_of(r.data);
  if (residence_for(policy, r.data, memory) != residence::unreachable) return;
  refuse(operation, r.name, " at ", r.data, " is ",
         memory.type == cudaMemoryTypeDevice ? concat("memory of device ", memory.device)
                                             : std::string{"plain host memory"},
         ", which device ", device.ordinal, " cannot reach; move it with wf::copy");
}

void check_reach(host_policy /*policy*/, const char* operation, const region& r) {
  if (r.empty() || !is_driver_loaded()) return;
  const known_memory found{r.data};
  if (found.type != CU_MEMORYTYPE_DEVICE || found.is_managed != 0) return;
  refuse(operation, r.name, " at ", r.data,
         " is device memory, which wf::host cannot reach; pass a context");
}

}  // namespace

bool is_pageable(gpu_policy policy, const void* pointer) {
  return known_memory{pointer}.type == 0 && !is_allocated_in_capture(policy, pointer);
}

residence residence_of(gpu_policy policy, const void* pointer) {
  if (lies_on(policy.device(), pointer)) return residence::on_device;
  const device_guard guard{policy.device().ordinal};
  return residence_for(policy, pointer, attributes_of(pointer));
}

void check_arguments(gpu_policy policy, const char* operation, span<const region> regions) {
  check_layout(operation, regions);
  for (const region& r : regions) {
    check_reach(policy, operation, r);
    if (r.bound != largest_count) check_after_next_route(policy, check_of(r));
  }
}

void check_arguments(host_policy policy, const char* operation, span<const region> regions) {
  check_layout(operation, regions);
  for (const region& r : regions) {
    check_reach(policy, operation, r);
    if (r.bound != largest_count) check_now(operation, check_of(r));
  }
}

}  // namespace warpfit::detail
