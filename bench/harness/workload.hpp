// A case, and the data and calls that it sets up.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <warpfit/elementwise/copy.hpp>
#include <warpfit/elementwise/fill.hpp>
#include <warpfit/runtime/buffer.hpp>

namespace bench {

namespace wf = warpfit;

/// One case's arrays, on the GPU if there is one, and what to do with them.
class workload {
 public:
  explicit workload(std::optional<wf::gpu_policy> device) : gpu{device} {}

  /// Calls f with the automatic policy, or with wf::host.
  template <class F>
  void on_either(F f) const {
    if (gpu) return f(*gpu);
    f(wf::host);
  }

  /// Peers that can be timed in a graph ask for it at each call, since a capture changes it.
  cudaStream_t stream() const { return gpu->stream(); }

  template <class T>
  wf::span<T> array(std::int64_t size, wf::memory kind = wf::memory::device) {
    const std::int64_t length = wf::bytes_of<T>(size).value();
    auto& owner =
        gpu ? memory_.emplace_back(*gpu, length, kind) : memory_.emplace_back(wf::host, length);
    return {reinterpret_cast<T*>(owner.data()), size};
  }

  template <class T>
  wf::span<T> upload(const std::vector<T>& values) {
    const wf::span<T> copy = array<T>(static_cast<std::int64_t>(values.size()));
    on_either([&](auto policy) { wf::copy(policy, values, copy); });
    if (gpu) gpu->synchronize();
    return copy;
  }

  template <class T>
  std::vector<std::remove_const_t<T>> download(wf::span<T> values) const {
    std::vector<std::remove_const_t<T>> copy(static_cast<std::size_t>(values.size()));
    on_either([&](auto policy) { wf::copy(policy, values, copy); });
    if (gpu) gpu->synchronize();
    return copy;
  }

  template <class T>
  std::remove_const_t<T> read(const T* from) const {
    std::remove_const_t<T> value{};
    on_either([&](auto policy) { wf::copy(policy, wf::span{from, 1}, wf::span{&value, 1}); });
    if (gpu) gpu->synchronize();
    return value;
  }

  template <class T>
  void fill(wf::span<T> out, const T& value) const {
    on_either([&](auto policy) { wf::fill(policy, out, value); });
  }

  /// The operation under test, as a generic lambda of the policy.
  template <class F>
  void measure(F operation) {
    on_gpu = operation;
    on_host = operation;
  }

  /// Makes `reset` overwrite an output with bytes that no right result has.
  template <class T>
  void poison_before_check(wf::span<T> out) {
    const wf::span raw{reinterpret_cast<std::uint8_t*>(out.data()),
                       wf::bytes_of<T>(out.size()).value()};
    reset = [this, raw, earlier = reset] {
      earlier();
      fill<std::uint8_t>(raw, 0xff);
    };
  }

  std::optional<wf::gpu_policy> gpu;
  wf::context* context = nullptr;  // of that policy, for a case that captures a graph itself
  double bytes = 0;                // the least that the operation must move
  std::function<void(wf::gpu_policy)> on_gpu;
  std::function<void(wf::host_policy)> on_host;
  std::map<std::string, std::function<void()>> peers;

  std::function<void()> reset = [] {};
  std::function<bool()> is_right;  // after reset and one run
  bool accumulates = false;        // if not, is_right also holds after any number of runs

  // Untimed work around each run.
  std::function<void()> before = [] {};
  std::function<void()> after = [] {};

  /// If above 0, a run makes this many calls, and the host's time for each is what counts.
  int host_timed_calls = 0;

  /// If above 0, short runs are also timed in a graph of this many.
  int runs_per_graph = 0;

  std::string remark;

 private:
  std::vector<wf::buffer<std::byte>> memory_;
};

enum class variants {
  paths,              // library, custom and automatic
  paths_and_sizings,  // and the usual hand sizings
  automatic,          // alone, since the peers are what it is compared with
  single,             // the operation has no paths
};

struct bench_case {
  std::string name;
  std::function<void(workload&)> prepare;
  std::vector<std::string> peers = {};
  variants kind = variants::paths;
  bool needs_gpu = false;
  std::vector<std::string> routes = {};  // to force, beside the paths
  std::string family = {};  // only in the map and the forms, whose points get a quick look
};

using case_list = std::vector<bench_case>;

}  // namespace bench
