// A reducer in the forms that CUB takes.
#pragma once

#include <warpfit/parts/reducers/reducer_traits.hpp>

namespace warpfit::detail {

/// CUB's initial value. It becomes the identity on the device, where every reducer can be called.
template <class R>
struct lazy_identity {
  R reducer;

  WARPFIT_CALLS_EITHER_SIDE
  WARPFIT_HOST_DEVICE operator state_t<R>() const { return reducer.identity(); }
};

/// A reducer's merge as a binary operator.
template <class R>
struct merge_operator {
  R reducer;

  WARPFIT_CALLS_EITHER_SIDE
  WARPFIT_HOST_DEVICE state_t<R> operator()(const state_t<R>& a, const state_t<R>& b) const {
    return reducer.merge(a, b);
  }
};

}  // namespace warpfit::detail
