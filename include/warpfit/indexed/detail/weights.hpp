// What gather_reduce and scatter_reduce do alike with wf::weights.
#pragma once

#include <warpfit/core/detail/view_types.hpp>

namespace warpfit::detail {

template <class Weighting>
struct weigh {
  template <class W, class T>
  WARPFIT_HOST_DEVICE auto operator()(const W& weight, const T& entry) const {
    return Weighting::apply(detail::convert<typename Weighting::value>(weight), entry);
  }
};

template <class Weights>
void check_weights(const char* operation, const Weights& weights, std::int64_t entries,
                   const char* rows, std::int64_t columns) {
  check_size(operation, "weights", weights.size(), "indices", entries);
  const std::int64_t heads = detail::width_of(weights);
  if (heads < 1 || columns % heads != 0)
    refuse(operation, "weights has ", heads, " heads, which do not divide ", rows, "'s ", columns,
           " columns");
}

}  // namespace warpfit::detail
