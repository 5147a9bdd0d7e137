#pragma once

#include <driver_types.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include <warpfit/core/count.hpp>
#include <warpfit/runtime/device.hpp>
#include <warpfit/runtime/policy.hpp>

namespace warpfit {

/// A stream-ordered source of device memory, aligned to 256 bytes, for a context's scratch, buffers
/// and plans. `allocate` reports a lack of memory by returning null or throwing std::bad_alloc.
/// `deallocate` is called on the thread that destroys a buffer. What they use must outlive the
/// context and its buffers.
struct scratch_allocator {
  std::function<void*(byte_count, cudaStream_t)> allocate;
  std::function<void(void*, byte_count, cudaStream_t)> deallocate;

  /// If set, the context keeps no scratch. Each operation allocates on the context's stream, and
  /// deallocates before it returns. That holds during a capture too, so the allocator must keep
  /// such memory for the graph, as cudaMallocAsync and PyTorch's allocator do.
  bool lends = false;
};

/// A stream on the device that was current at construction, with scratch memory and tuning results.
/// One thread uses it at a time. As an argument it is the automatic policy.
class context {
 public:
  /// On the default stream of the file that makes it, which is also what a null stream means.
  WARPFIT_STREAM_ABI context() : context{nullptr} {}
  WARPFIT_STREAM_ABI explicit context(cudaStream_t stream)
      : state_{state_on(detail::stream_to_store(stream))} {}

  context(const context&) = delete;
  context& operator=(const context&) = delete;
  context(context&&) noexcept = default;
  context& operator=(context&&) noexcept = default;

  /// It waits for the device. An index_error that no call has thrown is written to stderr.
  ~context() = default;

  operator gpu_policy() const { return policy(); }
  gpu_policy library() const { return policy().library(); }
  gpu_policy custom(const tiling& request = {}) const { return policy().custom(request); }
  gpu_policy route(std::string_view name) const { return policy().route(name); }

  const device_info& device() const { return policy().device(); }
  WARPFIT_STREAM_ABI cudaStream_t stream() const { return policy().stream(); }

  /// Later calls run on `stream`, after the work that is queued on the old one, which must still
  /// exist.
  WARPFIT_STREAM_ABI void set_stream(cudaStream_t stream) {
    move_to(detail::stream_to_store(stream));
  }

  /// Waits for the stream, and throws what the kernels found.
  void synchronize() const { policy().synchronize(); }

  /// Throws what the kernels have found so far, without waiting.
  void check() const;

  /// Which route and launch the latest operation took, and why.
  call_report last_call() const;

  /// The scratch that the context and its graphs hold now, beyond their fixed workspaces of 1 MiB.
  byte_count scratch_bytes() const;

  /// Caps scratch_bytes(); std::nullopt lifts the cap.
  void limit_scratch(std::optional<byte_count> limit);

  /// Gives back, in stream order, the scratch and the memory of freed buffers. What belongs to a
  /// graph that still exists stays.
  void release_scratch();

  /// Calls release_scratch(), and draws scratch, buffers and plans from `allocator` from now on.
  void set_scratch_allocator(scratch_allocator allocator);

  /// Replaces the file atomically with this context's tuning results, for every device model.
  void save_tuning(const std::string& file) const;

  /// Adds a file's tuning results. A damaged file throws and adds none.
  void load_tuning(const std::string& file);

 private:
  static std::shared_ptr<detail::context_state> state_on(cudaStream_t stream);
  void move_to(cudaStream_t stream);
  detail::context_state& state() const;
  gpu_policy policy() const { return detail::policy_for(state()); }

  std::shared_ptr<detail::context_state> state_;
};

}  // namespace warpfit
