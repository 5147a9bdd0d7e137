// How kernels and host loops report a bad index or offset.
#pragma once

#include <cstdint>
#include <string>

#include <warpfit/core/config.hpp>

namespace warpfit::detail {

/// Within one call, faults of an earlier kind win, since they can cause the later ones.
enum class fault_kind : int {
  count,
  offset,
  order,
  index,
  key,
  bits,
  length,
  taken,
  room,
  least_room
};

struct fault {
  const char* operation;
  fault_kind kind;
  bool is_unsigned;
  std::int64_t position;
  std::int64_t value;
  std::int64_t least;  // the valid values, both included
  std::int64_t most;

  /// Higher for the fault that should be reported; never 0.
  WARPFIT_HOST_DEVICE unsigned long long priority() const {
    constexpr int kind_shift = 60;
    return ~(static_cast<unsigned long long>(kind) << kind_shift | position);
  }
};

/// Where a kernel publishes its fault. It lies in pinned host memory, so that the host can look
/// without waiting for the stream.
struct fault_mailbox {
  unsigned sequence;  // odd while a kernel writes
  unsigned epoch;
  unsigned long long call;
  fault found;
};

/// Where threads agree on which fault to publish. It lies in device memory. After throwing a fault,
/// the host clears it and starts a new epoch, and ignores what is published under older ones.
struct fault_log {
  unsigned long long call;  // the earliest failing one
  unsigned long long priority;
  int lock;
  unsigned epoch;
  fault_mailbox* mailbox;
};

/// Keeps the fault in the mailbox of a log in host memory, if it has the highest priority so far.
void record_on_host(fault_log& log, const fault& found);

#ifdef __CUDACC__
/// Records a fault. The first call to fail claims the log, and later calls' faults are dropped. A
/// thread whose fault raises the log's priority takes the lock and writes the mailbox. Every other
/// thread returns after two loads, so even input that is all bad is quick. The function is inlined,
/// because a call would cost every kernel that can report a fault some twenty registers.
__device__ __forceinline__ void record_on_device(fault_log* log, unsigned long long call,
                                                 const fault& found) {
  volatile fault_log* shared_log = log;
  unsigned long long owner = shared_log->call;
  if (owner == 0) owner = atomicCAS(&log->call, 0, call);
  const unsigned long long priority = found.priority();
  if ((owner != 0 && owner != call) || shared_log->priority >= priority) return;
  if (atomicMax(&log->priority, priority) >= priority) return;
  while (shared_log->priority == priority) {
    if (atomicCAS(&log->lock, 0, 1) != 0) continue;
    __threadfence();
    if (shared_log->priority == priority) {
      volatile fault_mailbox* mailbox = log->mailbox;
      const unsigned sequence = mailbox->sequence;
      mailbox->sequence = sequence + 1;
      __threadfence_system();
      log->mailbox->found = found;
      mailbox->call = shared_log->call;
      mailbox->epoch = log->epoch;
      __threadfence_system();
      mailbox->sequence = sequence + 2;
      __threadfence_system();
    }
    atomicExch(&log->lock, 0);
    return;
  }
}
#endif

struct fault_reporter {
  fault_log* log = nullptr;
  const char* operation = "";
  unsigned long long call = 0;

  WARPFIT_HOST_DEVICE void report(fault_kind kind, std::int64_t position, std::int64_t value,
                                  bool is_unsigned, std::int64_t least, std::int64_t most) const {
    const fault found{operation, kind, is_unsigned, position, value, least, most};
#ifdef __CUDA_ARCH__
    record_on_device(log, call, found);
#else
    record_on_host(*log, found);
#endif
  }
};

/// The message of its index_error.
std::string describe(const fault& found);

/// `origin` is added to the message.
[[noreturn]] void throw_fault(const fault& found, const std::string& origin = {});

}  // namespace warpfit::detail
