// The `row` that the functor of wf::into_rows receives.
//
// A team of neighbouring threads runs the functor together, each with a share of the row. On the
// host the team is one thread.
#pragma once

#include <cuda/std/bit>

#include <warpfit/parts/reducers/bind_reducer.hpp>
#include <warpfit/parts/reducers/cub_adaptors.hpp>
#include <warpfit/sizing/warp.hpp>
#ifdef __CUDACC__
#include <warpfit/core/shuffle.cuh>
#endif

namespace warpfit::detail {

/// 2^k threads of a block of at most `most_lanes`.
struct row_team {
  static constexpr int most_lanes = 256;

  int lanes = 1;

  /// The smallest team with so many threads.
  static row_team of(std::int64_t threads) { return {1 << bits_of(threads - 1)}; }

  WARPFIT_HOST_DEVICE int lane() const {
#ifdef __CUDA_ARCH__
    return static_cast<int>(threadIdx.x) & (lanes - 1);
#else
    return 0;
#endif
  }

  WARPFIT_HOST_DEVICE void wait() const {
#ifdef __CUDA_ARCH__
    if (lanes > warp_lanes) return wait_for_warps();
    within_warp([](unsigned members, int /*width*/) { __syncwarp(members); });
#endif
  }

  /// Every lane gets the merge of all lanes' states, in their order.
  WARPFIT_CALLS_EITHER_SIDE
  template <class R>
  WARPFIT_HOST_DEVICE state_t<R> merge_all([[maybe_unused]] const R& reducer,
                                           state_t<R> state) const {
#ifdef __CUDA_ARCH__
    const merge_operator<R> merge{reducer};
    // A sum has the same bits in either order.
    constexpr bool is_symmetric =
        std::is_same_v<R, sum_reducer<state_t<R>>> && std::is_arithmetic_v<state_t<R>>;
    const auto exchange = [&](unsigned members, int distance) {
      const state_t<R> other = detail::shuffle(state, lane_in_warp() ^ distance, members);
      const bool is_later = !is_symmetric && (lane_in_warp() & distance) != 0;
      state = merge(is_later ? other : state, is_later ? state : other);
    };
    if (lanes < warp_lanes) {
#pragma unroll 1
      for (int distance = 1; distance < lanes; distance *= 2) exchange(members(), distance);
      return state;
    }
#pragma unroll
    for (int distance = 1; distance < warp_lanes; distance *= 2) exchange(all_lanes, distance);
    if (lanes > warp_lanes) return merge_warps(state, lanes / warp_lanes, merge);
#endif
    return state;
  }

  /// Every lane gets the value of the first. It is also a wait().
  template <class T>
  WARPFIT_HOST_DEVICE T of_first(T value) const {
#ifdef __CUDA_ARCH__
    if (lanes > warp_lanes) return merge_warps(value, 1, [](const T& a, const T&) { return a; });
    within_warp([&](unsigned members, int width) {
      __syncwarp(members);
      value = detail::shuffle(value, lane_in_warp() & -width, members);
    });
#endif
    return value;
  }

#ifdef __CUDACC__
 private:
  /// The mask of a team that is smaller than a warp.
  __device__ unsigned members() const { return ((1U << lanes) - 1) << (lane_in_warp() & -lanes); }

  /// Calls f(mask, width). A whole warp gets a call of its own, with a constant mask: before each
  /// shuffle or wait with any other, the hardware has to compare the masks of all lanes.
  template <class F>
  __device__ __forceinline__ void within_warp(F f) const {
    lanes == warp_lanes ? f(all_lanes, warp_lanes) : f(members(), lanes);
  }

  /// Each team of several warps has a barrier of its own. Their numbers are constants, or a block
  /// would claim all sixteen, and fewer blocks would fit a multiprocessor.
  __device__ void wait_for_warps() const {
    const unsigned first = threadIdx.x & -lanes;
    if (first == 0) asm volatile("barrier.sync 1, %0;" : : "r"(lanes) : "memory");
    if (first == 64) asm volatile("barrier.sync 2, %0;" : : "r"(lanes) : "memory");
    if (first == 128) asm volatile("barrier.sync 3, %0;" : : "r"(lanes) : "memory");
    if (first == 192) asm volatile("barrier.sync 4, %0;" : : "r"(lanes) : "memory");
  }

  /// Every lane gets the merge of the states in the first lanes of the team's first warps.
  template <class State, class Merge>
  __device__ State merge_warps(State state, int warps, const Merge& merge) const {
    __shared__ unconstructed<State, most_lanes / warp_lanes> of_warps;
    if (lane_in_warp() == 0) of_warps[warp_in_block()] = state;
    wait_for_warps();
    const int first = warp_in_block() - lane() / warp_lanes;
    state = of_warps[first];
#pragma unroll 1
    for (int k = 1; k < warps; ++k) state = merge(state, of_warps[first + k]);
    wait_for_warps();
    return state;
  }
#endif
};

/// A share of N neighbouring columns, in registers. A lane past the end of the row has none.
template <class T, int N>
struct held_share {
  using value = T;

  pack<T, N> values;

  WARPFIT_CALLS_EITHER_SIDE
  template <class R, class Step>
  WARPFIT_HOST_DEVICE state_t<R> fold(const row_team& team, std::int64_t columns, const R& reducer,
                                      const Step& step) const {
    state_t<R> state = reducer.identity();
    if (team.lane() * N >= columns) return state;
    WARPFIT_UNROLL
    for (int k = 0; k < N; ++k)
      state = step(state, std::int64_t{team.lane() * N} + k, values.at[k]);
    return state;
  }
};

/// A share of a row in memory. The lanes take its columns in turn, unless their order matters.
template <class T>
struct stored_share {
  using value = T;

  const T* row;

  WARPFIT_CALLS_EITHER_SIDE
  template <class R, class Step>
  WARPFIT_HOST_DEVICE state_t<R> fold(const row_team& team, std::int64_t columns, const R& reducer,
                                      const Step& step) const {
    const int shift = cuda::std::popcount(static_cast<unsigned>(team.lanes - 1));
    const std::int64_t most = (columns + team.lanes - 1) >> shift;
    const std::int64_t first = commutes<R> ? team.lane() : team.lane() * most;
    const std::int64_t count = commutes<R> ? (columns - first + team.lanes - 1) >> shift
                                           : within(columns - first, 0, most);
    return detail::fold(reducer, count, stepping<Step>{step, row, first, commutes<R> ? shift : 0});
  }

 private:
  template <class Step>
  struct stepping {
    const Step& step;
    const T* row;
    std::int64_t first;
    int shift;

    WARPFIT_CALLS_EITHER_SIDE
    template <class State>
    WARPFIT_HOST_DEVICE State operator()(const State& state, std::int64_t k) const {
      return step(state, first + (k << shift), row[first + (k << shift)]);
    }
  };
};

/// bind_reducer for a reduction that returns its result, in a form that a kernel can call.
template <class R, class Value>
struct returning {
  using result = returned_t<R, Value>;
  using reducer = bound_t<R, Value, result>;

  WARPFIT_CALLS_EITHER_SIDE
  WARPFIT_HOST_DEVICE static reducer bind([[maybe_unused]] const R& given) {
    if constexpr (is_fold<R>) {
      return {{}, detail::convert<state_t<reducer>>(given.start), given.op};
    } else if constexpr (std::is_same_v<R, reducer>) {
      return given;
    } else {
      return {};
    }
  }
};

template <class Share>
class row_handle {
 public:
  using value_type = typename Share::value;

  WARPFIT_HOST_DEVICE row_handle(const row_team& team, std::int64_t columns, const Share& share)
      : team_{team}, columns_{columns}, share_{share} {}

  WARPFIT_HOST_DEVICE std::int64_t size() const { return columns_; }

  /// Calls g(j, value) once for each column.
  template <class G>
  WARPFIT_HOST_DEVICE void each(const G& g) const {
    share_.fold(team_, columns_, sum_reducer<int>{}, visiting<G>{g});
  }

  /// Every thread gets the reduction of g(j, value).
  WARPFIT_CALLS_EITHER_SIDE
  template <class G, class R>
  WARPFIT_HOST_DEVICE auto reduce(const G& g, const R& given) const {
    using way =
        returning<R, std::decay_t<decltype(g(columns_, std::declval<const value_type&>()))>>;
    using reducer = typename way::reducer;
    const reducer bound = way::bind(given);
    const auto own = share_.fold(team_, columns_, bound, taking<G, reducer>{g, bound});
    return detail::finish_as<typename way::result>(bound, team_.merge_all(bound, own));
  }

  /// One thread runs g(), and every thread gets its result. It comes after all that the team has
  /// done so far, and before all that follows.
  WARPFIT_CALLS_EITHER_SIDE
  template <class G>
  WARPFIT_HOST_DEVICE auto once(const G& g) const {
    using result = std::decay_t<decltype(g())>;
    team_.wait();
    if constexpr (std::is_void_v<result>) {
      if (team_.lane() == 0) g();
      team_.wait();
    } else {
      loose_items<result, 1> own{};
      if (team_.lane() == 0) detail::overwrite<result>(own.at[0], g());
      return result{team_.of_first(own).at[0]};
    }
  }

 private:
  template <class G>
  struct visiting {
    const G& g;

    WARPFIT_CALLS_EITHER_SIDE
    WARPFIT_HOST_DEVICE int operator()(int none, std::int64_t j, const value_type& value) const {
      g(j, value);
      return none;
    }
  };

  template <class G, class R>
  struct taking {
    const G& g;
    const R& reducer;

    WARPFIT_CALLS_EITHER_SIDE
    WARPFIT_HOST_DEVICE state_t<R> operator()(const state_t<R>& state, std::int64_t j,
                                              const value_type& value) const {
      return reducer.take(state, g(j, value), j);
    }
  };

  row_team team_;
  std::int64_t columns_;
  Share share_;
};

}  // namespace warpfit::detail
