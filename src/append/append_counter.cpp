#include <warpfit/append/detail/append_counter.hpp>
#include <warpfit/runtime/dispatch/gpu_call.hpp>

#include <warpfit/runtime/dispatch/read_back.hpp>

#include "runtime/errors/guards.hpp"

namespace warpfit::detail {

append_counter::append_counter(gpu_policy policy) : gpu_{policy}, count_{policy, 1} { clear(); }

append_counter::append_counter(host_policy policy) : count_{policy, 1} { clear(); }

void append_counter::require_memory() const {
  if (count_.empty()) refuse("append_buffer", "this buffer has been moved from");
}

unsigned long long* append_counter::data() const {
  require_memory();
  return const_cast<unsigned long long*>(count_.data());
}

std::int64_t append_counter::read() const {
  require_memory();
  if (!gpu_) return static_cast<std::int64_t>(*count_.data());
  std::int64_t count = 0;
  read_back(*gpu_, "append_buffer", count_.data(), &count, count_.size_bytes());
  return count;
}

void append_counter::clear() {
  require_memory();
  if (gpu_) {
    const device_guard guard{gpu_->device().ordinal};
    gpu_call{policy_of(*gpu_), "append_buffer"}.zero(count_.data(), count_.size_bytes());
  } else {
    *count_.data() = 0;
  }
}

}  // namespace warpfit::detail
