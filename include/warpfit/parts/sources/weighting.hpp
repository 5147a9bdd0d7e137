// The factors of a bag's entries.
#pragma once

#include <warpfit/core/region.hpp>
#include <warpfit/parts/reducers/builtin_reducers.hpp>

namespace warpfit::detail {

template <class T>
struct unweighted {
  using value = T;
  struct factor {};

  std::array<region, 0> regions(std::int64_t /*size*/) const { return {}; }
  WARPFIT_HOST_DEVICE factor at(std::int64_t /*position*/) const { return {}; }
  WARPFIT_HOST_DEVICE static T apply(factor /*none*/, const T& entry) { return entry; }

#ifdef __CUDACC__
  __device__ void read_four(factor (& /*none*/)[4], std::int64_t /*first*/) const {}
#endif
};

/// Whether there are weights is a run-time matter: without them every factor is 1.
template <class W, class Acc>
struct weighted {
  using value = Acc;
  using factor = Acc;

  const W* weights;

  std::array<region, 1> regions(std::int64_t size) const {
    return {detail::reads("weights", span{weights, weights == nullptr ? 0 : size})};
  }

  WARPFIT_HOST_DEVICE Acc at(std::int64_t position) const {
    return weights == nullptr ? Acc{1} : detail::convert<Acc>(weights[position]);
  }

#ifdef __CUDACC__
  __device__ void read_four(Acc (&factors)[4], std::int64_t first) const {
    if (weights != nullptr && detail::misalignment<4>(weights + first) == 0) {
      const pack<W, 4> loaded = detail::load_once<4>(weights + first);
#pragma unroll
      for (int k = 0; k < 4; ++k) factors[k] = detail::convert<Acc>(loaded.at[k]);
    } else {
#pragma unroll
      for (int k = 0; k < 4; ++k) factors[k] = at(first + k);
    }
  }
#endif

  template <class T>
  WARPFIT_HOST_DEVICE static Acc apply(Acc weight, const T& entry) {
    return detail::wrapping_product(weight, detail::convert<Acc>(entry));
  }
};

}  // namespace warpfit::detail
