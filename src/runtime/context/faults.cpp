// How a fault that a kernel has posted reaches the caller.
#include <cstdio>
#include <cstring>

#include "runtime/context/state.hpp"
#include "runtime/errors/guards.hpp"

namespace warpfit::detail {

std::optional<fault_mailbox> context_state::arrived_fault() const {
  const auto sequence = [&] {
    return __atomic_load_n(&mailbox->faults.sequence, __ATOMIC_ACQUIRE);
  };
  fault_mailbox seen{};
  for (unsigned before = sequence();; before = sequence()) {
    if (before == 0) return std::nullopt;
    std::memcpy(&seen, &mailbox->faults, sizeof seen);
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    if (before % 2 == 0 && sequence() == before) break;
  }
  if (static_cast<unsigned char>(seen.epoch) != fault_epoch) return std::nullopt;
  return seen;
}

std::string context_state::origin_of(const fault_mailbox& seen) const {
  const auto number = [](unsigned long long call) {
    return (call + calls_of_an_operation - 1) / calls_of_an_operation;
  };
  return concat(" (call ", number(seen.call), " of ", number(calls), " on this context)");
}

// If a fault has arrived, this waits for the stream before it throws. The failing kernel may still
// be running and find a lower position, and the error should be the one that synchronize() would
// throw.
void context_state::begin_operation() {
  pending_checks.clear();
  calls = (calls + calls_of_an_operation - 1) / calls_of_an_operation * calls_of_an_operation;
  if (!arrived_fault()) return;
  const device_guard guard{device.ordinal};
  if (!capture_of(queue()).runs_at_once()) return;
  const relaxed_capture relaxed;
  if (!is_stuck()) check_cuda(cudaStreamSynchronize(queue()), "context", "the stream's work");
  throw_any_fault("; the later call that throws this has done nothing");
}

void context_state::throw_any_fault(const char* more) {
  const std::optional<fault_mailbox> seen = arrived_fault();
  if (!seen || !capture_of(queue()).runs_at_once()) return;  // a capture cannot clear the log

  // Clear the log. Kernels that are still running publish under the old epoch, which is ignored
  // from here on. A graph that is replayed on another stream may claim the log as soon as it is
  // clear, so the epoch is raised first. Such a replay may also hold the lock, so the lock is not
  // cleared.
  const auto set = [&](void* field, int value, std::size_t bytes) {
    check_cuda(cudaMemsetAsync(field, value, bytes, queue()), "context", "cudaMemsetAsync");
  };
  set(&on_device->faults.epoch, ++fault_epoch, sizeof(unsigned));
  set(&on_device->faults, 0, offsetof(fault_log, lock));
  throw_fault(seen->found, origin_of(*seen) + more);
}

void context_state::print_any_fault() noexcept {  // NOLINT(bugprone-exception-escape)
  const std::optional<fault_mailbox> seen = arrived_fault();
  if (!seen || std::exchange(printed_sequence_, seen->sequence) == seen->sequence) return;
  std::fprintf(stderr, "warpfit: a context ended with an index_error that was never thrown: %s\n",
               (describe(seen->found) + origin_of(*seen)).c_str());
}

}  // namespace warpfit::detail
