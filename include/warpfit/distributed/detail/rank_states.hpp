// Each rank's share of a reduction, and merging the shares in rank order.
#pragma once

#include <vector>

#include <warpfit/distributed/detail/collective.hpp>
#include <warpfit/elementwise/for_each_index.hpp>
#include <warpfit/reduce/reduce.hpp>
#include <warpfit/runtime/dispatch/read_back.hpp>

namespace warpfit::detail {

/// Adapts a reducer to one shard. It passes global indices to take(), and its finish() returns the
/// raw state, so that the ranks' states can still be merged.
template <class R>
struct shard_reducer {
  static constexpr bool commutes = detail::commutes<R>;
  using state = state_t<R>;

  R reducer;
  std::int64_t first_index;

  WARPFIT_CALLS_EITHER_SIDE
  WARPFIT_HOST_DEVICE state identity() const { return reducer.identity(); }
  WARPFIT_CALLS_EITHER_SIDE
  template <class Value>
  WARPFIT_HOST_DEVICE state take(const state& s, const Value& value, std::int64_t index) const {
    return reducer.take(s, value, first_index + index);
  }
  WARPFIT_CALLS_EITHER_SIDE
  WARPFIT_HOST_DEVICE state merge(const state& a, const state& b) const {
    return reducer.merge(a, b);
  }
  WARPFIT_HOST_DEVICE state finish(const state& s) const { return s; }
};

template <class T>
struct exact_merger {
  exact_accumulator identity() const { return {}; }
  exact_accumulator merge(exact_accumulator a, const exact_accumulator& b) const {
    a.add(b);
    return a;
  }
  T finish(exact_accumulator total) const { return total.round<T>(); }
};

template <class R, class Result>
struct merge_ranks {
  R reducer;
  span<const state_t<R>> states;
  Result* out;

  WARPFIT_CALLS_EITHER_SIDE
  WARPFIT_HOST_DEVICE void operator()(std::int64_t /*only*/) const {
    state_t<R> total = reducer.identity();
    for (const state_t<R>& state : states) total = reducer.merge(total, state);
    *out = detail::finish_as<Result>(reducer, total);
  }
};

inline namespace WARPFIT_ABI {

/// reduce_shard(state) writes this rank's state. Built-in reducers merge on the host, so that plain
/// C++ can call them; a user's may exist only on the device.
template <class Result, bool IsBuiltIn, class R, class ReduceShard>
Result merge_over_ranks(const collective& call, const R& reducer, ReduceShard reduce_shard) {
  buffer<state_t<R>> states;
  call.together([&] {
    states = buffer<state_t<R>>{call.gpu(), call.ranks()};
    reduce_shard(span{states.data() + call.rank(), 1});
  });
  call.all_gather(states.data(), bytes_of<state_t<R>>(1));
  if constexpr (IsBuiltIn) {
    std::vector<state_t<R>> on_host(static_cast<std::size_t>(states.size()));
    detail::read_back(call.gpu(), call.operation(), states.data(), on_host.data(),
                      states.size_bytes());
    Result result{};
    merge_ranks<R, Result>{reducer, detail::input_span(on_host), &result}(0);
    return result;
  } else {
    return detail::wait_for_value<Result>(call.gpu(), call.operation(), [&](span<Result> out) {
      warpfit::for_each_index(
          call.gpu().automatic(), domain{1},
          merge_ranks<R, Result>{reducer, detail::input_span(states), out.data()});
    });
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
