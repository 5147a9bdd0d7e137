// The calls that libwarpfit.a holds beside the core.
#pragma once

#include <cstdint>

#include <warpfit/core/numeric.hpp>
#include <warpfit/core/reducers.hpp>

namespace warpfit::detail {

/// Values of type T, reduced into an output of type Out.
template <class T, class Tag, class Out = T>
struct reduction {};

/// The reductions that are precompiled for every reducing operation. The sums also serve dot.
// clang-format off
using stock_reductions = type_list<
    reduction<float, sum>, reduction<double, sum>, reduction<std::int32_t, sum>,
    reduction<std::int64_t, sum>, reduction<std::int32_t, sum, std::int64_t>,
    reduction<float, minimum>, reduction<double, minimum>, reduction<std::int32_t, minimum>,
    reduction<std::int64_t, minimum>,
    reduction<float, maximum>, reduction<double, maximum>, reduction<std::int32_t, maximum>,
    reduction<std::int64_t, maximum>>;

/// Precompiled for scatter_reduce, and for gather_reduce with weights in float or in the table's
/// type.
using stock_bags = type_list<
    reduction<__nv_bfloat16, sum>, reduction<__nv_bfloat16, sum, float>, reduction<__half, sum, float>,
    reduction<__half, sum>>;
// clang-format on

/// The types that are precompiled for scale, add, triad and nstream.
using stock_streams = type_list<float, double>;

/// A family specialises this for its calls, from the lists above.
template <class Call>
inline constexpr bool is_precompiled = false;

/// A precompiled call whose kernels the core needs for an operation of its own. The core then holds
/// the call too, so that no other file compiles those kernels again.
template <class Call>
inline constexpr bool is_in_core = false;

/// Whether this file can leave the call's kernels to the linker. The target warpfit::core defines
/// the macro, since libwarpfit_core.a holds few of the listed calls.
#ifdef WARPFIT_CORE_ONLY
template <class Call>
static constexpr bool is_linked = is_in_core<Call>;
#else
template <class Call>
static constexpr bool is_linked = is_precompiled<Call>;
#endif

}  // namespace warpfit::detail
