#include <warpfit/runtime/dispatch/read_back.hpp>

#include "runtime/context/state.hpp"
#include "runtime/errors/guards.hpp"

namespace warpfit::detail {

void* result_slot(gpu_policy policy, const char* operation, byte_count bytes) {
  context_state& state = state_of(policy);
  const device_guard guard{state.device.ordinal};
  state.require_not_capturing(operation);
  if (bytes > state.result_bytes) {
    const relaxed_capture relaxed;
    const std::int64_t rounded = cuda::round_up(bytes.value(), 4096);
    void* memory = nullptr;
    check_cuda(cudaMallocHost(&memory, static_cast<std::size_t>(rounded)), operation,
               "cudaMallocHost");
    state.result.reset(memory);
    state.result_bytes = byte_count{rounded};
  }
  return state.result.get();
}

void read_back(gpu_policy policy, const char* operation, const void* from, void* to,
               byte_count bytes) {
  const context_state& state = state_of(policy);
  const device_guard guard{state.device.ordinal};
  state.require_not_capturing(operation);
  const relaxed_capture relaxed;
  check_cuda(cudaMemcpyAsync(to, from, static_cast<std::size_t>(bytes.value()), cudaMemcpyDefault,
                             state.queue()),
             operation, "cudaMemcpyAsync");
  policy.synchronize();
}

}  // namespace warpfit::detail
