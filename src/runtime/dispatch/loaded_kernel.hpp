// A kernel on the current device, and what it allows.
#pragma once

#include <string>

#include <warpfit/runtime/kernel.hpp>

#include "runtime/errors/driver.hpp"

namespace warpfit::detail {

/// Nothing is cached across calls, since a handle may be unloaded and its address used again.
class loaded_kernel {
 public:
  loaded_kernel(const char* operation, const device_info& device, kernel_ref kernel);

  CUfunction function() const { return function_; }
  std::string name() const;
  int attribute(CUfunction_attribute which) const;
  byte_count static_shared() const;
  launch_limits limits() const;

  /// Why a block cannot have that much dynamic shared memory; empty if it can.
  std::string shared_problem(byte_count dynamic) const;

  /// Blocks on one multiprocessor at once; 0 if none fits.
  int resident_blocks(std::int64_t block_threads, byte_count dynamic) const;

  /// Whether await_earlier_kernel() waits in the code that the driver has chosen. That may come
  /// from older PTX than the file's latest architecture.
  bool can_await() const { return attribute(CU_FUNC_ATTRIBUTE_PTX_VERSION) >= 90; }

  /// Opts in to that much dynamic shared memory.
  void allow_shared(byte_count dynamic) const;

  /// Refuses what the kernel cannot run, and opts in to what it needs.
  void prepare(const launch_config& config) const;

  void check(CUresult result, const char* step) const;

  template <class... Parts>
  [[noreturn]] void reject(const Parts&... why) const {
    refuse(operation_, name(), ": ", why...);
  }

 private:
  void prepare_clusters(const launch_config& config) const;

  const char* operation_;
  const device_info* device_;
  CUfunction function_ = nullptr;
};

/// Launches through the driver. With `overlaps`, the kernel may start before the previous one on
/// the stream has ended.
CUresult try_launch(CUfunction function, const launch_config& config, cudaStream_t stream,
                    void** arguments, bool overlaps);

}  // namespace warpfit::detail
