#pragma once

#include <memory>

#include <warpfit/reduce/detail/reduce_call.hpp>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

// The runs do not depend on the number of threads, so neither do the result's bits.
template <class Source, class Reducer, class Out>
void run_host(host_call& /*host*/, const reduce_call<Source, Reducer, Out>& call) {
  using state = state_t<Reducer>;
  const Reducer& reducer = call.reducer;
  const std::int64_t runs = greater(divide_up(call.source.size, host_grain), 1);
  const auto partials = std::make_unique<state[]>(static_cast<std::size_t>(runs));
  for_each_run(call.source.size, host_grain, [&](std::int64_t begin, std::int64_t end) {
    const Source source = call.source;
    partials.get()[begin / host_grain] =
        fold(reducer, end - begin, [&](const state& s, std::int64_t i) {
          return source.take_on_host(reducer, s, begin + i, typename Source::each_input{});
        });
  });
  *call.out = finish_as<Out>(reducer, fold(reducer, runs, [&](const state& s, std::int64_t run) {
                               return reducer.merge(s, partials.get()[run]);
                             }));
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
