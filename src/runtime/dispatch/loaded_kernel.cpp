#include "runtime/dispatch/loaded_kernel.hpp"

#include <cxxabi.h>

#include <array>
#include <cstdlib>
#include <memory>

#include <warpfit/runtime/errors/cuda_check.hpp>

namespace warpfit::detail {

loaded_kernel::loaded_kernel(const char* operation, const device_info& device, kernel_ref kernel)
    : operation_{operation}, device_{&device} {
  if (kernel.handle == nullptr) refuse(operation, "the kernel is null");
  cudaError_t code = cudaSuccess;
  if (kernel.is == kernel_ref::kind::symbol) {
    code = kernel.find(&function_, kernel.handle);
  } else if (kernel.is == kernel_ref::kind::kernel) {
    code = runtime_code(driver().kernel_function(&function_, static_cast<CUkernel>(kernel.handle)));
  } else {
    function_ = static_cast<CUfunction>(kernel.handle);
  }
  if (code != cudaSuccess) {
    throw_cuda_error(code, operation,
                     concat("loading a kernel for architecture ", device.compute_capability,
                            " (is that in CMAKE_CUDA_ARCHITECTURES?)"));
  }
}

std::string loaded_kernel::name() const {
  const char* mangled = nullptr;
  const auto ask = driver().function_name;
  if (ask == nullptr || ask(&mangled, function_) != CUDA_SUCCESS) return "a kernel";
  if (std::string_view{mangled}.substr(0, 2) != "_Z") return mangled;
  const std::unique_ptr<char, void (*)(void*)> readable{
      abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr), std::free};
  return readable ? readable.get() : mangled;
}

void loaded_kernel::check(CUresult result, const char* step) const {
  if (result == CUDA_SUCCESS) return;
  throw_cuda_error(runtime_code(result), operation_, concat(name(), ": ", step));
}

int loaded_kernel::attribute(CUfunction_attribute which) const {
  int value = 0;
  check(driver().get_attribute(&value, which, function_), "reading an attribute");
  return value;
}

byte_count loaded_kernel::static_shared() const {
  return byte_count{attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)};
}

launch_limits loaded_kernel::limits() const {
  launch_limits limits = device_->limits;
  limits.max_block_threads = attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  return limits;
}

std::string loaded_kernel::shared_problem(byte_count dynamic) const {
  if (dynamic.value() == 0) return {};
  const byte_count fixed = static_shared();
  if (dynamic.value() <= device_->shared_per_block.value() - fixed.value()) return {};
  return concat("a block needs ", dynamic, " of dynamic and ", fixed,
                " of static shared memory; the device allows ", device_->shared_per_block);
}

// The limit is only ever set to its highest value, so one host thread can never lower it while
// another is about to launch.
void loaded_kernel::allow_shared(byte_count dynamic) const {
  constexpr auto limit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
  if (dynamic.value() == 0 || dynamic.value() <= attribute(limit)) return;
  const auto most = static_cast<int>(device_->shared_per_block.value() - static_shared().value());
  check(driver().set_attribute(function_, limit, most), "opting in to large shared memory");
}

int loaded_kernel::resident_blocks(std::int64_t block_threads, byte_count dynamic) const {
  if (!shared_problem(dynamic).empty()) return 0;
  allow_shared(dynamic);
  int blocks = 0;
  check(driver().resident_blocks(&blocks, function_, static_cast<int>(block_threads),
                                 static_cast<std::size_t>(dynamic.value())),
        "computing occupancy");
  return blocks;
}

void loaded_kernel::prepare_clusters(const launch_config& config) const {
  constexpr int portable_blocks = 8;
  constexpr int most_blocks = 16;
  const cluster_dims& cluster = config.cluster;
  if (!device_->has_clusters) reject(device_->name, " has no clusters");
  if (cluster.volume() < 1 || cluster.volume() > most_blocks) {
    reject("the cluster ", cluster, " must have from 1 to ", most_blocks, " blocks");
  }
  if (config.grid.x % cluster.x != 0 || config.grid.y % cluster.y != 0 ||
      config.grid.z % cluster.z != 0) {
    reject("the grid ", config.grid, " is not a multiple of the cluster ", cluster);
  }
  if (cluster.volume() > portable_blocks) {
    check(driver().set_attribute(function_, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1),
          "opting in to large clusters");
  }
}

void loaded_kernel::prepare(const launch_config& config) const {
  if (const std::string why = broken_limit(config, limits()); !why.empty()) reject(why);
  if (const std::string why = shared_problem(config.shared); !why.empty()) reject(why);
  allow_shared(config.shared);
  if (config.cluster != cluster_dims{}) prepare_clusters(config);
  if (config.cooperative) {
    const std::int64_t most = std::int64_t{device_->multiprocessors} *
                              resident_blocks(config.block.volume(), config.shared);
    if (config.grid.volume() > most) {
      reject("a cooperative launch of ", config.grid.volume(), " blocks cannot be resident; ",
             "the device holds ", most, " (fit it with waves = 1)");
    }
  }
}

CUresult try_launch(CUfunction function, const launch_config& config, cudaStream_t stream,
                    void** arguments, bool overlaps) {
  std::array<CUlaunchAttribute, 3> attributes;  // NOLINT(*-member-init): only `count` are read
  unsigned count = 0;
  if (config.cluster != cluster_dims{}) {
    const dim3 cluster = config.cluster;
    attributes[count].id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
    attributes[count++].value.clusterDim = {cluster.x, cluster.y, cluster.z};
  }
  if (config.cooperative) {
    attributes[count].id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
    attributes[count++].value.cooperative = 1;
  }
  if (overlaps) {
    attributes[count].id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
    attributes[count++].value.programmaticStreamSerializationAllowed = 1;
  }
  const dim3 grid = config.grid;
  const dim3 block = config.block;
  const auto shared = static_cast<unsigned>(config.shared.value());
  const CUlaunchConfig launch{grid.x,  grid.y, grid.z, block.x,           block.y,
                              block.z, shared, stream, attributes.data(), count};
  return driver().launch(&launch, function, arguments, nullptr);
}

}  // namespace warpfit::detail
