#include "peers/take.hpp"

#include <cub/device/device_memcpy.cuh>
#include <cub/device/device_scan.cuh>

#include "harness/data.cuh"
#include "peers/segments.cuh"

namespace bench {
namespace {

struct bytes_of {
  const int32_t* offsets;
  int32_t each;

  __device__ std::uint32_t operator()(int32_t k) const { return plain::length_of{offsets}(k)*each; }
};

struct list_start {
  std::uint8_t* base;
  int64_t each;
  const int32_t* offsets;
  const int32_t* picks = nullptr;

  __device__ void* operator()(int32_t k) const {
    return base + offsets[picks != nullptr ? picks[k] : k] * each;
  }
};

}  // namespace

std::function<void(int64_t)> batched_take(workload& w, const void* in, int element_bytes,
                                          const int32_t* offsets, wf::span<const int32_t> picks,
                                          void* out, int32_t* out_offsets) {
  using plain::through;
  const auto count = std::make_shared<int>(picks.size());
  const auto scan = cub_peer(w, [=, &w](void* storage, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveSum(storage, bytes,
                                         through(plain::length_of{offsets, picks.data()}),
                                         out_offsets + 1, *count, w.stream());
  });
  const list_start from{static_cast<std::uint8_t*>(const_cast<void*>(in)), element_bytes, offsets,
                        picks.data()};
  const list_start to{static_cast<std::uint8_t*>(out), element_bytes, out_offsets};
  const auto copy = cub_peer(w, [=, &w](void* storage, std::size_t& bytes) {
    return cub::DeviceMemcpy::Batched(storage, bytes, through(from), through(to),
                                      through(bytes_of{out_offsets, element_bytes}),
                                      static_cast<std::uint32_t>(*count), w.stream());
  });
  return [=, &w](int64_t taken) {
    *count = static_cast<int>(taken);
    check(cudaMemsetAsync(out_offsets, 0, sizeof(int32_t), w.stream()));
    scan();
    copy();
  };
}

}  // namespace bench
