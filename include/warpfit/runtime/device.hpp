#pragma once

#include <string>

#include <warpfit/core/count.hpp>
#include <warpfit/sizing/limits.hpp>

namespace warpfit {

struct device_info {
  int ordinal = 0;
  std::string name;
  int compute_capability = 0;  ///< 90 for 9.0
  int multiprocessors = 0;
  int threads_per_multiprocessor = 0;
  int blocks_per_multiprocessor = 0;
  byte_count l2_cache;
  byte_count shared_per_block;  ///< the most that a kernel can opt in to
  byte_count shared_per_multiprocessor;
  double peak_bytes_per_second = 0;
  bool has_managed_memory = false;
  bool reaches_host_memory = false;  ///< kernels can use memory from malloc and new
  bool has_clusters = false;
  launch_limits limits;
};

/// 0 where there is no GPU or no driver.
int device_count() noexcept;

}  // namespace warpfit
