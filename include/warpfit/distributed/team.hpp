#pragma once

#include <nccl.h>

#include <chrono>

#include <warpfit/runtime/buffer.hpp>

namespace warpfit {
namespace detail {
class collective;
}

namespace distributed {

/// The ranks of the caller's communicator, seen from one of them. The communicator and the context
/// must outlive it, and be on one device. Every rank makes the same calls in the same order; each
/// call waits on the host, and an error on one rank is thrown on all.
class team {
 public:
  /// A call throws wf::error when one of its exchanges has waited for `timeout`, as when a rank has
  /// died. Later calls throw at once; abort the communicator.
  team(gpu_policy gpu, ncclComm_t communicator,
       std::chrono::duration<double> timeout = std::chrono::minutes{10});

  int rank() const { return rank_; }
  int size() const { return size_; }
  std::chrono::duration<double> timeout() const { return timeout_; }

 private:
  friend class detail::collective;

  gpu_policy gpu_;
  ncclComm_t communicator_;
  int rank_ = 0;
  int size_ = 0;
  std::chrono::duration<double> timeout_;
  bool has_failed_ = false;
  buffer<std::byte> reports_;  // held from the start, so that reporting an error cannot itself fail
};

}  // namespace distributed
}  // namespace warpfit
