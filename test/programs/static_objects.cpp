// A context and buffers that are destroyed after the CUDA runtime has shut down.
#include <optional>

#include <warpfit/warpfit.hpp>

namespace wf = warpfit;

std::optional<wf::buffer<float>> on_device;
std::optional<wf::buffer<float>> pinned;
std::optional<wf::context> gpu;

int main() {  // NOLINT(bugprone-exception-escape): any failure is the test's
  if (wf::device_count() == 0) return 77;
  const wf::context& own = gpu.emplace();
  wf::fill(own, on_device.emplace(own, 1000), 1);
  wf::copy(own, *on_device, pinned.emplace(own, 1000, wf::memory::pinned));
  return wf::reduce(own, *on_device, wf::sum{}) == 1000 ? 0 : 1;
}
