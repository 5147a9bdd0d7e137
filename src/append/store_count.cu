#include <warpfit/append/detail/select_call.hpp>

namespace warpfit::detail {
namespace {

__global__ void store_count_kernel(unsigned long long* from, integer_output to) {
  to.store(0, static_cast<std::int64_t>(*from));
  *from = 0;
}

}  // namespace

void store_count(gpu_call& gpu, unsigned long long* from, integer_output to) {
  gpu.launch(store_count_kernel, launch_config{}, from, to);
}

}  // namespace warpfit::detail
