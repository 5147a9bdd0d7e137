#include "runtime/context_state.hpp"

#include <cstring>

#include "runtime/driver.hpp"
#include "runtime/guards.hpp"

namespace warpfit::detail {
namespace {

void check(cudaError_t code, const char* step) { check_cuda(code, "context", step); }

device_info current_device() {
  int ordinal = 0;
  check(cudaGetDevice(&ordinal), "no usable GPU or driver (wf::host needs none): cudaGetDevice");
  return query_device(ordinal);
}

}  // namespace

owned_event make_event(const char* operation, unsigned flags) {
  cudaEvent_t event = nullptr;
  check_cuda(cudaEventCreateWithFlags(&event, flags), operation, "cudaEventCreate");
  return owned_event{event};
}

context_state::context_state(cudaStream_t first_stream)
    : device{current_device()}, stream{first_stream} {
  const relaxed_capture relaxed;
  driver();
  cudaStream_t side = nullptr;
  check(cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking), "cudaStreamCreate");
  side_stream.reset(side);
  handover = make_event("context", cudaEventDisableTiming);

  void* memory = nullptr;
  check(cudaMallocHost(&memory, sizeof(fault_mailbox)), "cudaMallocHost");
  mailbox.reset(new (memory) fault_mailbox{});
  check(cudaMalloc(&memory, sizeof(device_block)), "cudaMalloc");
  on_device.reset(static_cast<device_block*>(memory));

  const fault_log empty{0, 0, 0, 0, mailbox.get()};
  check(cudaMemcpyAsync(&on_device->faults, &empty, sizeof empty, cudaMemcpyDefault, side),
        "cudaMemcpyAsync");
  check(cudaMemsetAsync(on_device->zeroed, 0, sizeof on_device->zeroed, side), "cudaMemsetAsync");
  check(cudaStreamSynchronize(side), "cudaStreamSynchronize");
}

// The caller's stream may be gone by now, so it is not used. cudaFree waits for the device, and
// after that the scratch can be freed on any stream.
context_state::~context_state() {
  const device_guard guard{device.ordinal};
  const relaxed_capture relaxed;
  on_device.reset();
  scratch.release_all(side_stream.get());
  constants.release_all(side_stream.get());
  cudaStreamSynchronize(side_stream.get());
  mailbox.reset();
  result.reset();
}

void context_state::require_not_capturing(const char* operation) const {
  if (is_capturing(queue(), operation)) {
    refuse(operation, "this call waits for the stream, which is being captured into a graph");
  }
}

void context_state::throw_any_fault() {
  const auto sequence = [&] { return __atomic_load_n(&mailbox->sequence, __ATOMIC_ACQUIRE); };
  fault_mailbox seen{};
  for (unsigned before = sequence();; before = sequence()) {
    if (before == 0) return;
    std::memcpy(&seen, mailbox.get(), sizeof seen);
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    if (before % 2 == 0 && sequence() == before) break;
  }
  if (static_cast<unsigned char>(seen.epoch) != fault_epoch) return;
  if (is_capturing(queue(), "context")) return;  // the log can only be cleared afterwards

  // Kernels that are still running publish under the old epoch, which is ignored from here on.
  fault_log* log = &on_device->faults;
  check(cudaMemsetAsync(log, 0, offsetof(fault_log, epoch), queue()), "cudaMemsetAsync");
  check(cudaMemsetAsync(&log->epoch, ++fault_epoch, sizeof(unsigned), queue()), "cudaMemsetAsync");
  throw_fault(seen.found);
}

}  // namespace warpfit::detail
