// The patterns of segment lengths. Each is a pure function of the segment's number.
#pragma once

#include <cmath>
#include <cstdint>

#include "patterns/indices.hpp"

namespace bench {

enum class lengths {
  equal,         ///< all `parameter`
  uniform,       ///< from 0 to `parameter`
  power_law,     ///< from 2 to `parameter`, with an exponent of 1.1
  mostly_empty,  ///< a mean of 8, from the few that have `parameter`
  few_giants,    ///< from 0 to 16, but one in every `parameter` has that length
  rmat,          ///< the degrees of an R-MAT graph with `parameter` vertices and 16 edges for each
};

struct length_pattern {
  lengths kind;
  int64_t parameter;
  int seed = 0;

  WARPFIT_HOST_DEVICE int64_t operator()(int64_t segment) const {
    const double u = uniform(segment, seed);
    const auto p = static_cast<double>(parameter);
    switch (kind) {
      case lengths::equal:
        return parameter;
      case lengths::uniform:
        return static_cast<int64_t>(u * (p + 1));
      case lengths::power_law:
        return static_cast<int64_t>(fmin(2 / pow(1 - u, 1 / 1.1), p));
      case lengths::mostly_empty:
        return u * p < 8 ? parameter : 0;
      case lengths::few_giants:
        return segment % parameter == parameter / 2 ? parameter : static_cast<int64_t>(u * 17);
      case lengths::rmat:
        return static_cast<int64_t>(16 * p * rmat_share(segment % parameter) + u);
    }
    return 0;
  }

 private:
  /// The vertex's share of the edges. Those past the last vertex wrap around, as indices do.
  WARPFIT_HOST_DEVICE double rmat_share(int64_t vertex) const {
    double own = 1;
    double wrapped = 1;
    int64_t bit = 1;
    for (; bit < parameter; bit *= 2) {
      own *= (vertex & bit) != 0 ? rmat_upper_share : 1 - rmat_upper_share;
      wrapped *= ((vertex + parameter) & bit) != 0 ? rmat_upper_share : 1 - rmat_upper_share;
    }
    return own + (vertex + parameter < bit ? wrapped : 0);
  }
};

}  // namespace bench
