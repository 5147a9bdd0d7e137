// A reducer that starts again at each segment's first position, its head.
#pragma once

#include <warpfit/parts/reducers/reducer_traits.hpp>

namespace warpfit::detail {

/// The state of a stretch of positions. `open` covers the values since its last head, or all of
/// them if it has no head.
template <class State>
struct restarted {
  State open;
  unsigned has_head;
};

template <class R>
struct restarting {
  using state = restarted<state_t<R>>;

  R reducer;

  WARPFIT_CALLS_EITHER_SIDE
  WARPFIT_HOST_DEVICE state identity() const { return {reducer.identity(), 0}; }
  WARPFIT_CALLS_EITHER_SIDE
  WARPFIT_HOST_DEVICE state merge(const state& a, const state& b) const {
    return b.has_head != 0 ? b : state{reducer.merge(a.open, b.open), a.has_head};
  }
};

}  // namespace warpfit::detail
