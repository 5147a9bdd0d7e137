#include <warpfit/runtime/detail/arguments.hpp>

#include "runtime/driver.hpp"
#include "runtime/guards.hpp"

namespace warpfit::detail {
namespace {

/// A pointer that CUDA does not know comes back as unregistered.
cudaPointerAttributes attributes_of(const void* pointer) {
  cudaPointerAttributes attributes{};
  if (cudaPointerGetAttributes(&attributes, pointer) != cudaSuccess) cudaGetLastError();
  return attributes;
}

/// The usual case, which the driver answers faster than the runtime's full query.
bool lies_on(const device_info& device, const void* pointer) {
  CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                 CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  unsigned type = 0;
  int ordinal = -1;
  void* answers[] = {&type, &ordinal};
  driver().pointer_attributes(2, asked, answers, reinterpret_cast<CUdeviceptr>(pointer));
  return type == CU_MEMORYTYPE_DEVICE && ordinal == device.ordinal;
}

residence residence_for(const device_info& device, const cudaPointerAttributes& memory) {
  if (memory.type == cudaMemoryTypeManaged ||
      (memory.type == cudaMemoryTypeDevice && memory.device == device.ordinal)) {
    return residence::on_device;
  }
  const bool reachable = memory.type == cudaMemoryTypeUnregistered
                             ? device.reaches_host_memory
                             : memory.devicePointer != nullptr;
  return reachable ? residence::reachable : residence::unreachable;
}

}  // namespace

residence residence_of(gpu_policy policy, const void* pointer) {
  if (lies_on(policy.device(), pointer)) return residence::on_device;
  const device_guard guard{policy.device().ordinal};
  return residence_for(policy.device(), attributes_of(pointer));
}

void check_arguments(gpu_policy policy, const char* operation, span<const region> regions) {
  check_layout(operation, regions);
  const device_info& device = policy.device();
  for (const region& r : regions) {
    if (r.empty() || lies_on(device, r.data)) continue;
    const device_guard guard{device.ordinal};
    const cudaPointerAttributes memory = attributes_of(r.data);
    if (residence_for(device, memory) != residence::unreachable) continue;
    refuse(operation, r.name, " at ", r.data, " is ",
           memory.type == cudaMemoryTypeDevice ? concat("memory of device ", memory.device)
                                               : std::string{"plain host memory"},
           ", which device ", device.ordinal, " cannot reach; move it with wf::copy");
  }
}

void check_arguments(host_policy /*policy*/, const char* operation, span<const region> regions) {
  check_layout(operation, regions);
  static const bool has_device = device_count() > 0;
  for (const region& r : regions) {
    if (has_device && !r.empty() && attributes_of(r.data).type == cudaMemoryTypeDevice) {
      refuse(operation, r.name, " at ", r.data,
             " is device memory, which wf::host cannot reach; pass a context");
    }
  }
}

}  // namespace warpfit::detail
