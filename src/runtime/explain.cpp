#include <algorithm>
#include <iomanip>
#include <sstream>

#include <warpfit/runtime/kernel.hpp>

#include "runtime/dispatch/loaded_kernel.hpp"
#include "runtime/errors/guards.hpp"

namespace warpfit {
namespace {

double ratio(std::int64_t part, std::int64_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

std::string percent(double share) {
  return detail::concat(std::fixed, std::setprecision(1), 100 * share, '%');
}

/// The resource that keeps one more block off a multiprocessor.
const char* limiting_resource(const device_info& device, std::int64_t blocks, std::int64_t lanes,
                              byte_count shared) {
  if ((blocks + 1) * lanes > device.threads_per_multiprocessor) return "threads";
  if (blocks >= device.blocks_per_multiprocessor) return "the number of blocks";
  constexpr int shared_unit = 128;
  const std::int64_t available = device.shared_per_multiprocessor.value();
  const std::int64_t reserved = available - device.shared_per_block.value();
  const std::int64_t taken = cuda::round_up(shared.value() + reserved, shared_unit);
  return (blocks + 1) * taken > available ? "shared memory" : "registers";
}

}  // namespace

std::string explain(gpu_policy gpu, detail::kernel_ref kernel, const launch_config& config) {
  const device_info& device = gpu.device();
  const detail::device_guard guard{device.ordinal};
  const detail::loaded_kernel loaded{"explain", device, kernel};
  std::ostringstream text;
  text << loaded.name() << " on " << device.name << ": " << config << '\n';
  if (config.empty()) return text.str() + "the launch is empty, and is skipped\n";
  loaded.prepare(config);

  const std::int64_t threads = config.block.volume();
  const std::int64_t lanes = cuda::round_up(threads, device.limits.warp_size);
  const std::int64_t blocks = loaded.resident_blocks(threads, config.shared);
  const std::int64_t wave = std::max<std::int64_t>(blocks, 1) * device.multiprocessors;
  const byte_count shared = loaded.static_shared() + config.shared;
  text << "occupancy: " << percent(ratio(blocks * lanes, device.threads_per_multiprocessor))
       << ", with " << blocks << " blocks on each multiprocessor, limited by "
       << limiting_resource(device, blocks, lanes, shared) << '\n'
       << "resources: " << loaded.attribute(CU_FUNC_ATTRIBUTE_NUM_REGS) << " registers a thread, "
       << shared << " shared a block\n"
       << "waves: " << std::fixed << std::setprecision(2) << ratio(config.grid.volume(), wave)
       << " of " << wave << " blocks; the last is "
       << percent(ratio((config.grid.volume() - 1) % wave + 1, wave)) << " full\n"
       << "idle threads: " << lanes - threads << " of each block's " << lanes << " lanes\n";
  return text.str();
}

std::string explain(gpu_policy gpu, detail::kernel_ref kernel, const launch_config& config,
                    const extents& domain) {
  std::string text = explain(gpu, kernel, config);
  if (config.empty()) return text;
  const std::int64_t x = config.grid.x * config.block.x;
  const std::int64_t y = config.grid.y * config.block.y;
  const std::int64_t z = config.grid.z * config.block.z;
  const std::int64_t busy = detail::saturated_volume(std::min<std::int64_t>(x, domain.x),
                                                     std::min<std::int64_t>(y, domain.y),
                                                     std::min<std::int64_t>(z, domain.z));
  const std::int64_t idle = config.volume() - busy;
  text.pop_back();
  text += detail::concat("; ", idle, " of ", config.volume(), " threads (",
                         percent(ratio(idle, config.volume())), ") lie outside the domain ", domain,
                         '\n');
  if (x < domain.x || y < domain.y || z < domain.z) {
    text += "the launch is smaller than the domain, so the kernel must loop\n";
  }
  return text;
}

}  // namespace warpfit
