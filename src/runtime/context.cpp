#include <warpfit/runtime/context.hpp>

#include <utility>

#include "runtime/context_state.hpp"
#include "runtime/guards.hpp"

namespace warpfit {
namespace {

void check_step(cudaError_t code, const char* step) { detail::check_cuda(code, "context", step); }

struct capture_state {
  bool usable = true;            // false for the legacy stream while a blocking one is captured
  unsigned long long graph = 0;  // 0 if the stream is not being captured
};

capture_state capture_of(cudaStream_t stream) {
  cudaStreamCaptureStatus status{};
  unsigned long long id = 0;
  const cudaError_t code = cudaStreamGetCaptureInfo(stream, &status, &id);
  if (code == cudaErrorStreamCaptureImplicit) {
    cudaGetLastError();
    return {false, 0};
  }
  check_step(code, "cudaStreamGetCaptureInfo");
  return {true, status == cudaStreamCaptureStatusNone ? 0 : id + 1};
}

void order_streams(cudaStream_t before, cudaStream_t after, cudaEvent_t event) {
  const capture_state from = capture_of(before);
  const capture_state to = capture_of(after);
  if (!from.usable || !to.usable) return;  // CUDA orders the legacy stream with blocking ones
  if (from.graph == to.graph) {
    check_step(cudaEventRecord(event, before), "cudaEventRecord");
    check_step(cudaStreamWaitEvent(after, event), "cudaStreamWaitEvent");
  } else if (from.graph == 0) {
    // A graph cannot wait for work outside it, so the host does.
    const detail::relaxed_capture relaxed;
    check_step(cudaStreamSynchronize(before), "cudaStreamSynchronize");
  }
}

}  // namespace

context::context(cudaStream_t stream) : state_{std::make_shared<detail::context_state>(stream)} {}

detail::context_state& context::state() const {
  if (!state_) detail::refuse("context", "this context has been moved from");
  return *state_;
}

void context::set_stream(cudaStream_t stream) {
  detail::context_state& s = state();
  if (stream == s.stream) return;
  const detail::device_guard guard{s.device.ordinal};
  order_streams(s.queue(), detail::named_stream(stream), s.handover.get());
  s.stream = stream;
}

void context::check() const {
  const detail::device_guard guard{state().device.ordinal};
  state().throw_any_fault();
}

call_report context::last_call() const { return state().last_call; }

byte_count context::scratch_bytes() const { return state().scratch.held(); }

void context::limit_scratch(std::optional<byte_count> limit) {
  const detail::device_guard guard{state().device.ordinal};
  state().scratch.set_limit(limit, state().queue());
}

void context::release_scratch() {
  const detail::device_guard guard{state().device.ordinal};
  state().scratch.release(state().queue());
  state().constants.release(state().queue());
}

void context::set_scratch_allocator(scratch_allocator allocator) {
  const detail::device_guard guard{state().device.ordinal};
  state().scratch.set_allocator(std::move(allocator), state().queue());
}

void context::save_tuning(const std::string& file) const {
  detail::save_tuning_file(file, state().tuning);
}

void context::load_tuning(const std::string& file) {
  for (const auto& [key, choice] : detail::load_tuning_file(file)) state().tuning[key] = choice;
}

}  // namespace warpfit
