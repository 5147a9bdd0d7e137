#include <cub/device/device_memcpy.cuh>

#include <cstring>

#include <warpfit/parts/balance/concatenation.hpp>
#include <warpfit/runtime/dispatch/library_call.cuh>

#include "ragged/take_call.hpp"

namespace warpfit::detail {
namespace {

struct write_end {
  take_call call;
  concatenation layout;
  fault_reporter faults;

  __device__ void operator()(std::int64_t k) const {
    if (k == 0) return call.made.offsets.store(0, 0);
    const std::int64_t start = layout.starts[k - 1];
    call.made.store(k - 1, start, layout.starts[k] - start);
    call.made.check(k - 1, start, layout.starts[k] - start, faults);
  }
};

// What CUB's batched copy asks about each entry.

struct taken_address {
  std::byte* base;
  const std::int64_t* starts;
  std::int64_t element_bytes;

  __device__ void* operator()(std::int64_t entry) const {
    return base + starts[entry] * element_bytes;
  }
};

struct taken_bytes {
  const std::int64_t* starts;
  std::int64_t room;
  std::int64_t element_bytes;

  __device__ std::uint64_t operator()(std::int64_t entry) const {
    return (cuda::std::min<std::int64_t>(starts[entry + 1], room) -
            cuda::std::min<std::int64_t>(starts[entry], room)) *
           element_bytes;
  }
};

void take_with_cub(gpu_call& gpu, const take_call& call) {
  const concatenation layout = concatenate_with_cub(gpu, call.list);
  const std::int64_t each = call.element_bytes;
  if (layout.size != 0) {
    run_cub(gpu, [&](void* storage, std::size_t& bytes) {
      return cub::DeviceMemcpy::Batched(
          storage, bytes,
          input_through(taken_address{const_cast<std::byte*>(call.in.data()), layout.begins, each}),
          input_through(taken_address{call.out, layout.starts, each}),
          input_through(taken_bytes{layout.starts, call.room, each}),
          static_cast<std::uint32_t>(layout.size), gpu.stream());
    });
  }
  for_each(gpu, layout.size + 1, call.list.late_order.of_items(layout.size, 1, 1),
           write_end{call, layout, gpu.faults()});
}

take_call call_for(const take_request& request) {
  const std::int64_t each = request.in.element_bytes;
  return {"gather_segments",
          {static_cast<const std::byte*>(request.in.data), request.in.rows * each},
          request.list,
          static_cast<std::byte*>(const_cast<void*>(request.out.data)),
          request.out.rows,
          each,
          {request.out_offsets}};
}

}  // namespace

template <>
struct runner<take_call> {
  static void on_host(host_call& host, const take_call& call) {
    const host_concatenation layout{host, call.list};
    call.made.offsets.store(0, 0);
    layout.for_each_entry([&](std::int64_t entry, const listed_segment& taken, std::int64_t start) {
      call.made.store(entry, start, taken.length);
      call.made.check(entry, start, taken.length, host.faults());
    });
    const std::int64_t each = call.element_bytes;
    layout.for_each_part(call.room, cuda::ceil_div(16 * host_grain, each),
                         [&](const listed_segment& part, std::int64_t place) {
                           std::memcpy(call.out + place * each, call.in.data() + part.begin * each,
                                       static_cast<std::size_t>(part.length * each));
                         });
  }

  static void on_gpu(gpu_call& gpu, const take_call& call) {
    (gpu.takes(routes::chunks) ? take_in_chunks : take_with_cub)(gpu, call);
  }
};

void gather_segments_erased(gpu_policy policy, const take_request& request) {
  dispatch(policy, call_for(request));
}

void gather_segments_erased(host_policy policy, const take_request& request) {
  dispatch(policy, call_for(request));
}

}  // namespace warpfit::detail
