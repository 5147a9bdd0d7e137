#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <numeric>
#include <vector>

#include <warpfit/runtime/errors/cuda_check.hpp>

namespace bench {

/// Times work on the default stream with CUDA events, or on the host with its clock.
class stopwatch {
 public:
  explicit stopwatch(bool uses_events) {
    if (!uses_events) return;
    check(cudaEventCreate(&start_));
    check(cudaEventCreate(&stop_));
  }
  stopwatch(const stopwatch&) = delete;
  stopwatch& operator=(const stopwatch&) = delete;
  stopwatch(stopwatch&&) = delete;
  stopwatch& operator=(stopwatch&&) = delete;
  ~stopwatch() {
    if (start_ != nullptr) cudaEventDestroy(start_);
    if (stop_ != nullptr) cudaEventDestroy(stop_);
  }

  /// In seconds.
  double time(const std::function<void()>& run) {
    if (start_ == nullptr) {
      const auto start = std::chrono::steady_clock::now();
      run();
      return laps_.emplace_back(
          std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count());
    }
    check(cudaEventRecord(start_));
    run();
    check(cudaEventRecord(stop_));
    check(cudaEventSynchronize(stop_));
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start_, stop_));
    return laps_.emplace_back(milliseconds / 1e3);
  }

  /// Whether a quick look is over: short runs get many laps, and long ones few.
  bool has_enough() const {
    const double spent = std::accumulate(laps_.begin(), laps_.end(), 0.0);
    return laps_.size() >= 21 || (laps_.size() >= 3 && spent > 1e-3) || spent > 8e-3;
  }

  double median() {
    std::sort(laps_.begin(), laps_.end());
    return laps_[laps_.size() / 2];
  }

 private:
  static void check(cudaError_t code) { warpfit::detail::check_cuda(code, "bench", "timing"); }

  cudaEvent_t start_ = nullptr;
  cudaEvent_t stop_ = nullptr;
  std::vector<double> laps_;
};

/// The median seconds of a quick look at `run`, after a warm-up.
inline double quick_median(bool uses_events, const std::function<void()>& run) {
  run();
  stopwatch watch{uses_events};
  while (!watch.has_enough()) watch.time(run);
  return watch.median();
}

}  // namespace bench
