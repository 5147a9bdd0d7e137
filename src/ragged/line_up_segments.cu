#include <warpfit/ragged/transform_reduce_segments.hpp>

#include <warpfit/parts/write/each_cell.hpp>
#include <warpfit/scan/scan.hpp>

namespace warpfit::detail {
namespace {

struct write_listed_length {
  segment_list list;
  std::int64_t* lengths;
  segment_origin* origins;

  WARPFIT_HOST_DEVICE void operator()(std::int64_t entry, std::int64_t /*column*/,
                                      const fault_reporter& faults) const {
    const listed_segment segment = list.cut().at(entry, faults);
    lengths[entry] = segment.length;
    origins[entry] = {segment.number, segment.begin};
  }
};

struct subtract_new_start {
  const std::int64_t* offsets;
  segment_origin* origins;

  WARPFIT_HOST_DEVICE void operator()(std::int64_t entry, std::int64_t /*column*/,
                                      const fault_reporter& /*faults*/) const {
    origins[entry].shift -= offsets[entry];
  }
};

template <class Policy>
void line_up(Policy policy, const segment_list& list, span<std::int64_t> offsets,
             span<segment_origin> origins) {
  constexpr const char* name = "transform_reduce_segments";
  const cell_range entries{list.size(), 1, list.late_order};
  for_each_cell(policy, name, entries, write_listed_length{list, offsets.data(), origins.data()});
  run_aside(policy, [&](auto side) {
    const span<const std::int64_t> lengths{offsets.data(), list.size()};
    qualified::make_offsets(side, cut_by(lengths, list.late_order), offsets);
  });
  for_each_cell(policy, name, entries, subtract_new_start{offsets.data(), origins.data()});
}

}  // namespace

void line_up_segments(gpu_policy policy, const segment_list& list, span<std::int64_t> offsets,
                      span<segment_origin> origins) {
  line_up(policy, list, offsets, origins);
}

void line_up_segments(host_policy policy, const segment_list& list, span<std::int64_t> offsets,
                      span<segment_origin> origins) {
  line_up(policy, list, offsets, origins);
}

}  // namespace warpfit::detail
