// The options wf::places and wf::pad_to of group.
#pragma once

#include <warpfit/parts/read/checked_indices.hpp>
#include <warpfit/runtime/policy.hpp>

namespace warpfit {
namespace option_types {

struct places_kind;
struct places_option {
  using kind = places_kind;
  detail::integer_output places;
};

struct padding_kind;
struct padding_option {
  using kind = padding_kind;
  std::int64_t multiple;
};

}  // namespace option_types

namespace detail {

/// With a multiple above 1 the caller's offsets are `padded`, and those of the order are scratch.
struct padded_places {
  integer_output places;
  std::int64_t multiple;
  integer_output padded;
};

/// Refuses an output whose type may not hold the padded total.
void check_padded_room(std::int64_t keys, std::int64_t multiple, const integer_output& offsets,
                       const integer_output& places);

}  // namespace detail

namespace qualified {

/// For group: places[i] is where position i goes, or -1 if its key is skipped. They are written as
/// signed integers of 32 or 64 bits.
template <class Places>
option_types::places_option places([[maybe_unused]] Places&& places) {
  if constexpr (detail::are_accepted<detail::argument::places<Places>>()) {
    return {detail::integer_output_of("group", "places", places, 0)};
  } else {
    return {};
  }
}

/// For group with wf::places: each group starts at a multiple of this, and so does the end.
template <class Integer, detail::if_integers<Integer> = 0>
option_types::padding_option pad_to(Integer multiple) {
  const std::int64_t checked = detail::checked_count("pad_to", "the multiple", multiple);
  if (checked == 0) detail::refuse("pad_to", "the multiple is 0; it must be at least 1");
  return {checked};
}

}  // namespace qualified
}  // namespace warpfit
