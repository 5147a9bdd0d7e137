#include "runtime/context/state.hpp"

#include "runtime/errors/driver.hpp"
#include "runtime/errors/guards.hpp"

namespace warpfit::detail {
namespace {

void check(cudaError_t code, const char* step) { check_cuda(code, "context", step); }

device_info current_device() {
  int ordinal = 0;
  check(cudaGetDevice(&ordinal), "no usable GPU or driver (wf::host needs none): cudaGetDevice");
  return query_device(ordinal);
}

}  // namespace

void require_stream_of(int ordinal, cudaStream_t stream) {
  if (stream == nullptr || stream == cudaStreamLegacy || stream == cudaStreamPerThread) return;
  constexpr const char* step = "finding the stream's device";
  CUcontext owner = nullptr;
  CUdevice found = 0;
  check(runtime_code(driver().stream_context(stream, &owner)), step);
  check(runtime_code(driver().push_context(owner)), step);
  const CUresult asked = driver().context_device(&found);
  driver().pop_context(&owner);
  check(runtime_code(asked), step);
  if (found != ordinal) {
    refuse("context", "the stream belongs to device ", found, ", but the context to device ",
           ordinal, ", which was current when it was made");
  }
}

context_state::context_state(cudaStream_t first_stream)
    : device{current_device()}, storage{device.ordinal}, stream{first_stream} {
  driver();
  cudaStream_t side = storage.side_stream();
  require_stream_of(device.ordinal, stream);
  handover = make_event("context", cudaEventDisableTiming);

  void* memory = nullptr;
  check(cudaMallocHost(&memory, sizeof(pinned_block)), "cudaMallocHost");
  mailbox.reset(new (memory) pinned_block{});
  check(cudaMalloc(&memory, sizeof(device_block)), "cudaMalloc");
  on_device.reset(static_cast<device_block*>(memory));

  const device_block start{{0, 0, 0, 0, &mailbox->faults}, 0, {}, 1};
  check(cudaMemcpyAsync(on_device.get(), &start, sizeof start, cudaMemcpyDefault, side),
        "cudaMemcpyAsync");
  check(cudaStreamSynchronize(side), "cudaStreamSynchronize");
}

void context_state::free_retired() {
  if (!is_stuck()) storage.free_retired(retired_buffers::when::in_stream_order, queue());
}

// If these calls fail, so has the stream's work, and then nothing waits for it.
void context_state::mark_stuck() noexcept {
  cudaEvent_t event = nullptr;
  if (cudaEventCreateWithFlags(&event, cudaEventDisableTiming) != cudaSuccess) return;
  stuck_.reset(event);
  cudaEventRecord(event, queue());
}

void context_state::require_not_capturing(const char* operation) const {
  if (!capture_of(queue()).runs_at_once()) {
    refuse(operation, "this call waits for the stream, which is being captured into a graph");
  }
}

call_report context_state::report() const {
  call_report latest = last_call;
  if (open_choice.call == 0) return latest;
  const unsigned long long verdict = __atomic_load_n(&mailbox->verdict, __ATOMIC_RELAXED);
  if (verdict / 2 != open_choice.call) {
    latest.reason = "the device will choose the route, from a sample of the indices";
    return latest;
  }
  latest.reason = "the device chose the route, from a sample of the indices";
  latest.route = verdict % 2 == 0 ? open_choice.first : open_choice.second;
  if (verdict % 2 != 0) {
    latest.tiling = {};
    latest.launch = open_choice.second_launch;
  }
  return latest;
}

}  // namespace warpfit::detail
