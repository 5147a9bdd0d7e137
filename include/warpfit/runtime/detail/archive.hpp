// What libwarpfit.a holds, beside the operations that only move bytes.
#pragma once

#include <cstdint>

#include <warpfit/core/numeric.hpp>
#include <warpfit/core/reducers.hpp>

namespace warpfit::detail {

/// Values of type T, reduced into an output of type Out.
template <class T, class Tag, class Out = T>
struct reduction {};

template <class... As, class... Bs>
type_list<As..., Bs...> joined_lists(type_list<As...> first, type_list<Bs...> second);

// The stock reductions are in every reducing operation, and the sums in dot too. The benchmark
// needs only the usual ones.
// clang-format off
using usual_reductions = type_list<
    reduction<double, sum>, reduction<std::int32_t, sum>, reduction<float, maximum>,
    reduction<double, maximum>,
    reduction<std::int32_t, sum, std::int64_t>,
    reduction<float, sum>>;
using other_reductions = type_list<
    reduction<double, minimum>,
    reduction<std::int32_t, minimum>, reduction<std::int32_t, maximum>,
    reduction<std::int64_t, sum>, reduction<std::int64_t, minimum>, reduction<std::int64_t, maximum>,
    reduction<float, minimum>>;
using stock_reductions = decltype(joined_lists(usual_reductions{}, other_reductions{}));

/// In gather_reduce, with weights in float or in the table's type, and in scatter_reduce.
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
