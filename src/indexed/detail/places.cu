// wf::places is the inverse of group's order. With wf::pad_to, each group moves up by the padding
// of those before it.
#include "indexed/detail/places.hpp"

#include <warpfit/parts/write/each_cell.hpp>
#include <warpfit/scan/scan.hpp>

namespace warpfit::detail {
namespace {

struct write_padded_length {
  integer_array offsets;
  std::int64_t multiple;
  std::int64_t* lengths;

  WARPFIT_HOST_DEVICE void operator()(std::int64_t group, std::int64_t /*column*/,
                                      const fault_reporter& /*faults*/) const {
    // After a bad key, which the sort has reported, the offsets may fall.
    const std::int64_t length =
        cuda::std::max<std::int64_t>(offsets[group + 1] - offsets[group], 0);
    lengths[group] = cuda::ceil_div(length, multiple) * multiple;
  }
};

struct write_place {
  places_request request;

  WARPFIT_HOST_DEVICE void operator()(std::int64_t sorted, std::int64_t /*column*/,
                                      const fault_reporter& /*faults*/) const {
    const checked_indices& keys = request.keys;
    const std::int64_t position = request.order[sorted];
    std::int64_t place = sorted < request.offsets[request.groups.cut(keys.limit)] ? sorted : absent;
    if (request.multiple > 1 && place != absent) {
      const std::int64_t raw = keys.values[position];
      const std::int64_t group = keys.in_range(raw) ? raw : keys.replacement(raw);
      place = group == absent || group >= request.groups.cut(keys.limit)
                  ? absent
                  : place + request.padded.values()[group] - request.offsets[group];
    }
    request.places.store(position, place);
  }
};

template <class Policy>
void pad_and_place(Policy policy, const places_request& request) {
  constexpr const char* name = "group";
  const std::int64_t groups = request.keys.limit;
  view_store store{policy, name};
  if (request.multiple > 1) {
    const span<std::int64_t> lengths = store.template room<std::int64_t>(groups);
    for_each_cell(policy, name, {groups, 1, request.groups},
                  write_padded_length{request.offsets, request.multiple, lengths.data()});
    run_aside(policy, [&](auto side) {
      const auto scan_into = [&](auto* padded) {
        qualified::make_offsets(side, cut_by(input_span(lengths), request.groups),
                                span{padded, groups + 1});
      };
      request.padded.width == 4 ? scan_into(static_cast<std::int32_t*>(request.padded.data))
                                : scan_into(static_cast<std::int64_t*>(request.padded.data));
    });
  }
  for_each_cell(policy, name, {request.order.size, 1, request.count}, write_place{request});
}

}  // namespace

void check_padded_room(std::int64_t keys, std::int64_t multiple, const integer_output& offsets,
                       const integer_output& places) {
  const std::int64_t padding =
      checked_product("group", std::min(keys, offsets.size - 1), multiple - 1);
  for (const auto& [argument, output] :
       {std::pair{"offsets", offsets}, std::pair{"places", places}}) {
    if (padding > output.values().largest() - keys) {
      refuse("group", argument, " has ", 8 * output.width, " bits and is written as signed, but ",
             keys, " keys and up to ", padding, " places of padding may not fit that");
    }
  }
}

void write_places(gpu_policy policy, const places_request& request) {
  pad_and_place(policy, request);
}

void write_places(host_policy policy, const places_request& request) {
  pad_and_place(policy, request);
}

}  // namespace warpfit::detail
