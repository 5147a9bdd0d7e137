#include <warpfit/runtime/context.hpp>

#include <utility>

#include "runtime/context_state.hpp"
#include "runtime/guards.hpp"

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
  return std::make_shared<detail::context_state>(stream);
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

byte_count context::scratch_bytes() const { return state().scratch.held(); }

void context::limit_scratch(std::optional<byte_count> limit) {
  const detail::device_guard guard{state().device.ordinal};
  state().scratch.set_limit(limit, state().queue());
}

void context::release_scratch() {
  const detail::device_guard guard{state().device.ordinal};
  state().scratch.release(state().queue());
  detail::await_destroyed_graphs([&] { return state().retired.are_any_in_graphs(); });
  const detail::relaxed_capture relaxed;
  state().free_retired();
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
