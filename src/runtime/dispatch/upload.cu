#include <cstring>

#include <warpfit/runtime/dispatch/gpu_call.hpp>

namespace warpfit::detail {
namespace {

constexpr int parcel_bytes = 1024;

struct parcel {
  std::byte at[parcel_bytes];
};

__global__ void unpack_parcel(const __grid_constant__ parcel values, std::byte* to) {
  to[threadIdx.x] = values.at[threadIdx.x];
}

}  // namespace

const std::byte* gpu_call::upload(span<const std::byte> values) {
  const auto [to] = scratch(room_for<std::byte>{values.size()});
  for (std::int64_t done = 0; done < values.size(); done += parcel_bytes) {
    const std::int64_t bytes = cuda::std::min<std::int64_t>(values.size() - done, parcel_bytes);
    parcel next{};
    std::memcpy(next.at, values.data() + done, static_cast<std::size_t>(bytes));
    launch(unpack_parcel, launch_config{grid_dims{1}, block_dims{bytes}}, next, to + done);
  }
  return to;
}

}  // namespace warpfit::detail
