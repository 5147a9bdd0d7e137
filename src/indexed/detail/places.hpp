// The step that follows group's sort, where that has not written the places itself.
#pragma once

#include <warpfit/indexed/detail/places.hpp>

namespace warpfit::detail {

struct places_request : padded_places {
  checked_indices keys;
  late_count count;
  late_count groups;
  integer_array order;
  integer_array offsets;  // of the order
};

void write_places(gpu_policy policy, const places_request& request);
void write_places(host_policy policy, const places_request& request);

}  // namespace warpfit::detail
