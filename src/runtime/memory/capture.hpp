// Streams that are being captured, and memory that their graphs use.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>

namespace warpfit::detail {

struct capture_state {
  /// The legacy stream must not be used while a blocking one is captured.
  bool is_usable = true;
  unsigned long long id = 0;
  cudaGraph_t graph = nullptr;  // null once an error has spoilt the capture

  bool is_active() const { return id != 0; }
  bool runs_at_once() const { return is_usable && !is_active(); }
};

/// A stream that cannot be queried counts as not being captured. The next call on it reports what
/// is wrong.
capture_state capture_of(cudaStream_t stream) noexcept;

/// Tracks whether any graph that uses some memory still exists, as a graph or as an executable.
/// Each such graph holds a reference to the pin's token, through a CUDA user object.
class graph_pin {
 public:
  /// Makes the capture's graph hold the pin. It does nothing unless the capture is active.
  cudaError_t add(const capture_state& capture);

  bool is_held() const { return token_.use_count() > 1; }
  bool is_held_by(const capture_state& capture) const { return is_held() && latest_ == capture.id; }

 private:
  std::shared_ptr<char> token_ = std::make_shared<char>();  // each graph has a copy
  unsigned long long latest_ = 0;
};

/// Whether the pointer lies in memory that this capture has allocated with cudaMallocAsync. CUDA
/// does not know such an address until the graph has run, so the graph's nodes are asked.
bool is_allocated_by(const capture_state& capture, const void* pointer);

/// Allows, for a scope, the calls that a graph capture on any thread would otherwise forbid.
class relaxed_capture {
 public:
  relaxed_capture() noexcept { cudaThreadExchangeStreamCaptureMode(&mode_); }
  relaxed_capture(const relaxed_capture&) = delete;
  relaxed_capture& operator=(const relaxed_capture&) = delete;
  relaxed_capture(relaxed_capture&&) = delete;
  relaxed_capture& operator=(relaxed_capture&&) = delete;
  ~relaxed_capture() { cudaThreadExchangeStreamCaptureMode(&mode_); }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

}  // namespace warpfit::detail
