// Sums of bags and segments by one bare Thrust or CUB call, beside the plain kernel.
#pragma once

#include <cuda_fp16.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/tabulate.h>
#include <cub/device/device_segmented_reduce.cuh>

#include <warpfit/runtime/dispatch/library_call.cuh>

#include "harness/data.cuh"
#include "peers/plain.cuh"

namespace bench {

inline std::vector<std::string> bag_peers(int64_t width) {
  return {"plain", width == 1 ? "cub" : "thrust"};
}

template <plain::entries Kind, class T, class Index>
struct bag_entry {
  plain::bags<T, Index> bags;

  __device__ wf::detail::arithmetic_t<T> operator()(Index i) const {
    wf::detail::arithmetic_t<T> value[1] = {};
    plain::add_entries<Kind>(bags, i, i + 1, 1, 1, 0, value);
    return value[0];
  }
};

template <plain::entries Kind, class T, class Index>
struct bag_cell {
  plain::bags<T, Index> bags;

  __device__ T operator()(int64_t cell) const {
    const int64_t bag = cell / bags.width;
    wf::detail::arithmetic_t<T> sum[1] = {};
    plain::add_entries<Kind>(bags, bags.offsets[bag], bags.offsets[bag + 1], 1, bags.width,
                             cell - bag * bags.width, sum);
    return wf::detail::convert<T>(sum[0]);
  }
};

/// What CUB reads: the array itself where it can, which lets it load whole vectors.
template <plain::entries Kind, class T, class Index>
auto entries_of(const plain::bags<T, Index>& bags) {
  if constexpr (Kind == plain::entries::in_place && !wf::detail::is_narrow_float<T>) {
    return bags.table;
  } else {
    return thrust::make_transform_iterator(thrust::counting_iterator<Index>{0},
                                           bag_entry<Kind, T, Index>{bags});
  }
}

struct store_half {
  __half* out;

  __device__ void operator()(int64_t i, float sum) const { out[i] = __float2half(sum); }
};

/// CUB would take a 16-bit output's type for that of its sums.
inline auto sums_into(__half* out) { return wf::detail::output_through(store_half{out}); }

template <class T>
T* sums_into(T* out) {
  return out;
}

/// Sets up the bag_peers, for bags that hold `entries` in all. CUB has nothing for rows, so there
/// Thrust gives each cell of the output a thread.
template <plain::entries Kind, class T, class Index>
void add_bag_peers(workload& w, const plain::bags<T, Index>& bags, int64_t entries) {
  w.peers["plain"] = [=, &w] { plain::sum<Kind>(w, bags, entries / bags.count); };
  if (bags.width != 1) {
    w.peers["thrust"] = [=, &w] {
      thrust::tabulate(thrust::cuda::par_nosync.on(w.stream()), bags.out,
                       bags.out + bags.count * bags.width, bag_cell<Kind, T, Index>{bags});
    };
    return;
  }
  w.peers["cub"] = cub_peer(w, [=, &w](void* storage, std::size_t& bytes) {
    return cub::DeviceSegmentedReduce::Reduce(
        storage, bytes, entries_of<Kind>(bags), sums_into(bags.out), bags.count, bags.offsets,
        bags.offsets + 1, cuda::std::plus<>{}, wf::detail::arithmetic_t<T>{}, w.stream());
  });
}

}  // namespace bench
