#include <warpfit/parts/balance/concatenation.hpp>

#include <numeric>

#include <warpfit/runtime/dispatch/library_call.cuh>

#include "parts/balance/running_sums.hpp"

namespace warpfit::detail {
namespace {

struct write_length {
  segment_list list;
  std::int64_t* lengths;
  std::int64_t* begins;
  fault_reporter faults;

  __device__ void operator()(std::int64_t entry) const {
    const segment_list known = list.cut();
    const listed_segment segment =
        entry < known.size() ? known.at(entry, faults) : listed_segment{};
    lengths[entry] = segment.length;
    begins[entry] = segment.begin;
  }
};

}  // namespace

concatenation concatenate_with_cub(gpu_call& gpu, const segment_list& list) {
  const room_for<std::int64_t> column{list.size() + 1};
  const auto [starts, begins] = gpu.scratch(column, column);
  for_each(gpu, column.count, write_length{list, starts, begins, gpu.faults()});
  sum_earlier_with_cub(gpu, {starts, column.count});
  return {list.size(), starts, begins};
}

host_concatenation::host_concatenation(host_call& host, const segment_list& list)
    : list_{list.cut()},
      faults_{host.faults()},
      starts_(static_cast<std::size_t>(cuda::ceil_div(list_.size(), block) + 1)) {
  for_each_range(list_.size(), 16 * block, [&](std::int64_t entry, std::int64_t end) {
    for (; entry < end; ++entry)
      starts_.data()[entry / block + 1] += list_.at(entry, faults_).length;
  });
  host.throw_any_fault();
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
}

}  // namespace warpfit::detail
