// The traits that kernels and host loops need of any reducer, built-in or a user's.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include <warpfit/core/count.hpp>
#include <warpfit/core/numeric.hpp>
#include <warpfit/sizing/tiling_rules.hpp>

namespace warpfit::detail {

/// This is a class so that the compiler works out the state's type outside any function. A host
/// function can then name the state of a reducer that only the device can call, and the reverse.
template <class R, class = void>
struct state_of_reducer {};
template <class R>
struct state_of_reducer<R, std::void_t<identity_t<R>>> {
  using type = identity_t<R>;
};
template <class R>
using state_t = typename state_of_reducer<R>::type;
template <class R, class Value>
using taken_t = decltype(std::declval<const R&>().take(std::declval<state_t<R>>(),
                                                       std::declval<Value>(), std::int64_t{}));
template <class R>
using merged_t = decltype(std::declval<const R&>().merge(std::declval<state_t<R>>(),
                                                         std::declval<state_t<R>>()));
template <class R>
using finished_t =
    std::decay_t<decltype(std::declval<const R&>().finish(std::declval<state_t<R>>()))>;

inline constexpr int largest_state = 1024;

/// Checks a user's reducer, with one message for each missing member. `Value` is void where the
/// host cannot know the values' type.
template <class R, class Value>
constexpr bool check_reducer() {
  static_assert(is_valid<state_t, R>, "warpfit: the reducer lacks 'state identity() const'");
  if constexpr (is_valid<state_t, R>) {
    constexpr bool takes = std::is_void_v<Value> || is_valid<taken_t, R, Value>;
    static_assert(takes, "warpfit: the reducer lacks 'state take(state, value, int64_t) const'");
    static_assert(is_valid<merged_t, R>,
                  "warpfit: the reducer lacks 'state merge(state, state) const'");
    static_assert(is_valid<finished_t, R>, "warpfit: the reducer lacks 'finish(state) const'");
    static_assert(
        std::is_trivially_destructible_v<state_t<R>> && std::is_default_constructible_v<state_t<R>>,
        "warpfit: a reducer's state must be trivially copyable and default constructible");
    static_assert(sizeof(state_t<R>) <= largest_state,
                  "warpfit: a reducer's state may have at most 1,024 bytes");
    return takes && is_valid<merged_t, R> && is_valid<finished_t, R>;
  }
  return false;
}

template <class R, class = void>
inline constexpr bool commutes = true;
template <class R>
inline constexpr bool commutes<R, std::void_t<decltype(R::commutes)>> = R::commutes;

/// The base of the built-in reducers. These members are read only from classes with this base, so a
/// user's reducer may use the names freely.
struct builtin_reducer {
  static constexpr const char* name = nullptr;  // in tuning keys; without one, the type's is used
  static constexpr bool only_compares = false;
  static constexpr bool uses_index = false;
};

template <class R>
inline constexpr bool is_builtin = std::is_base_of_v<builtin_reducer, R>;

template <class R, bool = is_builtin<R>>
inline constexpr bool uses_index = true;
template <class R>
inline constexpr bool uses_index<R, true> = R::uses_index;

/// Whether the reducer only selects among its values, and so never rounds.
template <class R, bool = is_builtin<R>>
inline constexpr bool only_compares = false;
template <class R>
inline constexpr bool only_compares<R, true> = R::only_compares;

template <class R>
void require_commuting([[maybe_unused]] const char* operation) {
  if constexpr (!commutes<R>) {
    refuse<path_refused>(operation, "Thrust/CUB cannot keep the order for a reducer that does not ",
                         "commute; use the automatic policy or custom()");
  }
}

WARPFIT_CALLS_EITHER_SIDE
template <class Out, class R>
WARPFIT_HOST_DEVICE Out finish_as(const R& reducer, const state_t<R>& state) {
  return detail::convert<Out>(reducer.finish(state));
}

/// Applies state = step(state, i) for i from 0 to count - 1, in order. It accumulates in groups of
/// 256, and in groups of those groups. A single long floating sum would grow until small values no
/// longer changed it.
WARPFIT_CALLS_EITHER_SIDE
template <class R, class Step>
WARPFIT_HOST_DEVICE state_t<R> fold(const R& reducer, std::int64_t count, const Step& step) {
  constexpr std::int64_t block = 256;
  state_t<R> total = reducer.identity();
#ifndef __CUDA_ARCH__
  if (count <= block) {
    for (std::int64_t i = 0; i < count; ++i) total = step(total, i);
    return total;
  }
#endif
  WARPFIT_KEEP_ROLLED
  for (std::int64_t i = 0; i < count;) {
    state_t<R> blocks = reducer.identity();
    WARPFIT_KEEP_ROLLED
    for (const std::int64_t blocks_end = cuda::std::min<std::int64_t>(i + block * block, count);
         i < blocks_end;) {
      state_t<R> items = reducer.identity();
      for (const std::int64_t end = cuda::std::min<std::int64_t>(i + block, count); i < end; ++i)
        items = step(items, i);
      blocks = reducer.merge(blocks, items);
    }
    total = reducer.merge(total, blocks);
  }
  return total;
}

}  // namespace warpfit::detail
