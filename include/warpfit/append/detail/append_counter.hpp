#pragma once

#include <cstdint>
#include <optional>

#include <warpfit/runtime/buffer.hpp>

namespace warpfit::detail {

/// An append_buffer's count of attempts, on the device or the host. It starts at 0.
class append_counter {
 public:
  explicit append_counter(gpu_policy policy);
  explicit append_counter(host_policy policy);

  unsigned long long* data() const;
  std::int64_t read() const;
  void clear();

 private:
  void require_memory() const;

  std::optional<gpu_policy> gpu_;  // the buffer keeps its context's state alive
  buffer<unsigned long long> count_;
};

}  // namespace warpfit::detail
