#include "streams.hpp"

#include <cuda_runtime_api.h>
#include <nanobind/stl/pair.h>
#include <unistd.h>

#include <cstdlib>
#include <map>
#include <mutex>
#include <set>
#include <string_view>
#include <thread>
#include <tuple>

#include <warpfit/runtime/context.hpp>

namespace binding {
namespace {

namespace nb = nanobind;

struct stream_context {
  wf::context gpu;
  nb::object stream;  // keeps it alive, unless it is None
  std::mutex mutex;   // never waited for with the GIL, which the allocator needs under it
};

/// The framework, the device, the stream and, for the per-thread default stream, the thread.
using stream_key = std::tuple<PyObject*, int, cudaStream_t, std::thread::id>;

/// The GIL guards them. They are never destroyed, since CUDA and Python may have gone by then.
auto& contexts() {
  static auto& all = *new std::map<stream_key, std::shared_ptr<stream_context>>;
  return all;
}

pid_t owning_process = 0;  // that made them

void check(cudaError_t status) {
  if (status != cudaSuccess) throw wf::cuda_error{cudaGetErrorString(status), status};
}

class current_device {
 public:
  explicit current_device(int device) {
    check(cudaGetDevice(&earlier_));
    check(cudaSetDevice(device));
  }
  current_device(const current_device&) = delete;
  current_device& operator=(const current_device&) = delete;
  ~current_device() { cudaSetDevice(earlier_); }

 private:
  int earlier_ = 0;
};

bool is_capturing(cudaStream_t stream) {
  cudaStreamCaptureStatus status{};
  return cudaStreamIsCapturing(stream, &status) != cudaSuccess ||
         status != cudaStreamCaptureStatusNone;
}

/// Scratch from the framework's own allocator, which has it back after each call.
wf::scratch_allocator lender_for(nb::handle framework, int device) {
  static auto& lent = *new std::map<void*, nb::object>;
  const auto allocate = [=](wf::byte_count bytes, cudaStream_t /*the current one*/) -> void* {
    const nb::gil_scoped_acquire gil;
    auto [address, owner] = nb::cast<std::pair<std::uintptr_t, nb::object>>(
        framework.attr("lend")(bytes.value(), device));
    auto* memory = reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
    if (memory != nullptr) lent.emplace(memory, std::move(owner));
    return memory;
  };
  const auto deallocate = [](void* memory, wf::byte_count, cudaStream_t) {
    const nb::gil_scoped_acquire gil;
    lent.erase(memory);
  };
  return {allocate, deallocate, true};
}

/// Waits for the streams that nothing else refers to any more, and frees their contexts.
void forget_dropped_streams() {
  for (auto entry = contexts().begin(); entry != contexts().end();) {
    const auto& context = entry->second;
    const bool is_dropped = context.use_count() == 1 && Py_REFCNT(context->stream.ptr()) == 1;
    if (is_dropped) context->gpu.synchronize();
    entry = is_dropped ? contexts().erase(entry) : std::next(entry);
  }
}

std::shared_ptr<stream_context> current_context(nb::handle framework, int device) {
  static const nb::handle stream_name = PyUnicode_InternFromString("stream");
  auto [address, owner] =
      nb::cast<std::pair<std::uintptr_t, nb::object>>(framework.attr(stream_name)(device));
  auto* stream = reinterpret_cast<cudaStream_t>(address);  // NOLINT(performance-no-int-to-ptr)
  const stream_key key{
      framework.ptr(), device, stream,
      stream == cudaStreamPerThread ? std::this_thread::get_id() : std::thread::id{}};
  if (const auto found = contexts().find(key); found != contexts().end()) return found->second;

  const bool lends = nb::hasattr(framework, "lend");
  const current_device guard{device};
  if (!is_capturing(stream)) forget_dropped_streams();
  std::shared_ptr<stream_context> made{
      new stream_context{wf::context{stream}, std::move(owner), {}}};
  if (lends) made->gpu.set_scratch_allocator(lender_for(framework, device));
  owning_process = getpid();
  return contexts().try_emplace(key, std::move(made)).first->second;
}

/// A context that another thread is using throws its errors in that thread.
void check_contexts(const stream_context* except) {
  for (const auto& [key, context] : contexts()) {
    if (context.get() == except) continue;
    const std::unique_lock lock{context->mutex, std::try_to_lock};
    if (lock) context->gpu.check();
  }
}

bool every_call_waits() {
  static const bool waits = [] {
    const char* setting = std::getenv("WARPFIT_LAUNCH_BLOCKING");  // NOLINT(concurrency-mt-unsafe)
    return setting != nullptr && *setting != 0 && std::string_view{setting} != "0";
  }();
  return waits;
}

}  // namespace

void run_on(nb::handle framework, std::optional<int> device, const std::function<void(policy)>& f) {
  if (!device) {
    const nb::gil_scoped_release others_may_run;
    return f(wf::host);
  }
  const std::shared_ptr<stream_context> context = current_context(framework, *device);
  wf::context& gpu = context->gpu;
  // Clearing another stream's error would break a capture.
  if (contexts().size() > 1 && !is_capturing(gpu.stream())) check_contexts(context.get());

  const nb::gil_scoped_release others_may_run;
  const std::lock_guard lock{context->mutex};
  f(wf::gpu_policy{gpu});
  if (every_call_waits() && !is_capturing(gpu.stream())) gpu.synchronize();
}

void synchronize() {
  if (owning_process != getpid()) return;  // a forked child has the contexts, but no GPU
  std::set<int> devices;
  for (const auto& [key, context] : contexts()) devices.insert(std::get<int>(key));
  for (const int device : devices) {
    const nb::gil_scoped_release others_may_run;
    const current_device guard{device};
    check(cudaDeviceSynchronize());
  }
  check_contexts(nullptr);
}

}  // namespace binding
