#include <warpfit/runtime/context.hpp>

#include <utility>

#include "runtime/context/state.hpp"
#include "runtime/errors/guards.hpp"

namespace warpfit {
namespace {

void check_step(cudaError_t code, const char* step) { detail::check_cuda(code, "context", step); }

void order_streams(cudaStream_t before, cudaStream_t after, cudaEvent_t event) {
  const detail::capture_state from = detail::capture_of(before);
  const detail::capture_state to = detail::capture_of(after);
  if (!from.is_usable || !to.is_usable) return;  // CUDA orders the legacy stream with blocking ones
  if (from.id == to.id) {
    check_step(cudaEventRecord(event, before), "cudaEventRecord");
    check_step(cudaStreamWaitEvent(after, event), "cudaStreamWaitEvent");
  } else if (!from.is_active()) {
    // A graph cannot wait for work outside it, so the host does.
    const detail::relaxed_capture relaxed;
    check_step(cudaStreamSynchronize(before), "cudaStreamSynchronize");
  }
}

}  // namespace

std::shared_ptr<detail::context_state> context::state_on(cudaStream_t stream) {
  return detail::make_context_state(stream);
}

detail::context_state& context::state() const {
  if (!state_) detail::refuse("context", "this context has been moved from");
  return *state_;
}

void context::move_to(cudaStream_t stream) {
  detail::context_state& s = state();
  if (stream == s.stream) return;
  const detail::device_guard guard{s.device.ordinal};
  detail::require_stream_of(s.device.ordinal, stream);
  order_streams(s.queue(), detail::named_stream(stream), s.handover.get());
  s.stream = stream;
}

void context::check() const {
  const detail::device_guard guard{state().device.ordinal};
  state().throw_any_fault();
}

call_report context::last_call() const { return state().report(); }

byte_count context::scratch_bytes() const {
  const detail::device_guard guard{state().device.ordinal};
  state().storage.free_destroyed_graphs();
  return state().storage.scratch_bytes();
}

void context::limit_scratch(std::optional<byte_count> limit) {
  const detail::device_guard guard{state().device.ordinal};
  state().storage.set_limit(limit, state().queue());
}

void context::release_scratch() {
  const detail::device_guard guard{state().device.ordinal};
  state().storage.release(state().queue());
}

void context::set_scratch_allocator(scratch_allocator allocator) {
  if (!allocator.allocate || !allocator.deallocate)
    detail::refuse("context", "a scratch allocator needs both allocate and deallocate");
  // A framework makes a context at its first call on a stream, which may be in a capture. Nothing
  // can be freed then, but such a context has no scratch yet.
  const detail::device_guard guard{state().device.ordinal};
  if (state().calls != 0 || detail::capture_of(state().queue()).runs_at_once()) release_scratch();
  state().storage.heap.set_allocator(std::move(allocator));
}

void context::save_tuning(const std::string& file) const {
  detail::save_tuning_file(file, state().tuning);
}

void context::load_tuning(const std::string& file) {
  for (const auto& [key, choice] : detail::load_tuning_file(file)) state().tuning[key] = choice;
}

}  // namespace warpfit
