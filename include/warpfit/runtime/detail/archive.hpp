// What libwarpfit.a holds, beside the operations that only move bytes.
#pragma once

#include <cstdint>

#include <warpfit/core/numeric.hpp>
#include <warpfit/core/reducers.hpp>

namespace warpfit::detail {

/// Values of type T, reduced into an output of type Out.
template <class T, class Tag, class Out = T>
struct reduction {};

/// In every reducing operation. The sums are in dot too.
// clang-format off
using stock_reductions = type_list<
    reduction<double, sum>, reduction<double, minimum>, reduction<double, maximum>,
    reduction<std::int32_t, sum>, reduction<std::int32_t, minimum>, reduction<std::int32_t, maximum>,
    reduction<std::int64_t, sum>, reduction<std::int64_t, minimum>, reduction<std::int64_t, maximum>,
    reduction<std::int32_t, sum, std::int64_t>,
    reduction<float, minimum>, reduction<float, maximum>,
    reduction<float, sum>>;

/// In gather_reduce alone, with weights in float or in the table's type.
using stock_bags = type_list<
    reduction<__nv_bfloat16, sum>, reduction<__nv_bfloat16, sum, float>, reduction<__half, sum, float>,
    reduction<__half, sum>>;
// clang-format on

/// In scale, add, triad and nstream.
using stock_streams = type_list<float, double>;

/// A family specialises this for its calls, from the lists above.
template <class Call>
inline constexpr bool is_precompiled = false;

}  // namespace warpfit::detail
