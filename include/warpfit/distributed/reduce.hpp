// Reductions of a range that is split over the ranks, in rank order. Every rank gets the same bits.
#pragma once

#include <warpfit/distributed/detail/ownership.hpp>
#include <warpfit/distributed/detail/rank_states.hpp>

namespace warpfit::distributed {
inline namespace WARPFIT_ABI {

/// What wf::reduce returns for the whole range. Indices are global.
template <class Shard, class Reducer>
auto reduce(team& ranks, Shard&& shard, const Reducer& reducer) {
  using value = detail::value_of<Shard>;
  using result = detail::returned_t<Reducer, value>;
  const auto in = detail::input_span(shard);
  const detail::collective call{ranks, "distributed::reduce", detail::type_names<value, Reducer>()};
  const auto directly = [&](auto state) { warpfit::reduce(call.gpu(), in, state, reducer); };
  if constexpr (std::is_same_v<Reducer, exact_sum>) {
    return detail::merge_over_ranks<result, true>(call, detail::exact_merger<result>{}, directly);
  } else if constexpr (detail::is_one_of<Reducer, sum, minimum, maximum>) {
    return detail::merge_over_ranks<result, true>(
        call, detail::bind_reducer<value, result>(reducer), directly);
  } else {
    const auto bound = detail::bind_reducer<value, result>(reducer);
    const auto starts = detail::starts_of(call.together([] {}, in.size()));
    const detail::shard_reducer<std::decay_t<decltype(bound)>> shifted{
        bound, starts[static_cast<std::size_t>(call.rank())]};
    return detail::merge_over_ranks<result, detail::is_tag<Reducer>>(
        call, bound, [&](auto state) { warpfit::reduce(call.gpu(), in, state, shifted); });
  }
}

/// What wf::dot returns for the whole ranges, which are split alike.
template <class X, class Y>
auto dot(team& ranks, X&& x, Y&& y) {
  using result = detail::returned_t<sum, detail::wider_t<detail::value_of<X>, detail::value_of<Y>>>;
  const detail::collective call{ranks, "distributed::dot", detail::type_name<result>()};
  return detail::merge_over_ranks<result, true>(
      call, detail::sum_reducer<result>{},
      [&](auto state) { warpfit::dot(call.gpu(), x, y, state); });
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::distributed
