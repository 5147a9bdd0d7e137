#pragma once

#include <memory>

#include <warpfit/reduce/detail/reduce_call.hpp>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

// The chunks do not depend on the number of threads, so neither do the result's bits.
template <class Reader, class Reducer, class Out>
void reduce_on_host(host_call& host, const reduce_call<Reader, Reducer, Out>& call) {
  using state = state_t<Reducer>;
  const Reducer& reducer = call.reducer;
  const std::int64_t size = call.count.cut(call.reader.size());
  const fault_reporter faults = host.faults();
  const std::int64_t chunks = cuda::std::max<std::int64_t>(cuda::ceil_div(size, host_grain), 1);
  const auto partials = std::make_unique<state[]>(static_cast<std::size_t>(chunks));
  detail::for_each_range(size, host_grain, [&](std::int64_t begin, std::int64_t end) {
    const Reader reader = call.reader;
    partials.get()[begin / host_grain] =
        detail::fold(reducer, end - begin, [&](const state& s, std::int64_t i) {
          return reducer.take(s, reader.at(begin + i, faults), begin + i);
        });
  });
  call.store()(0, detail::fold(reducer, chunks, [&](const state& s, std::int64_t chunk) {
                 return reducer.merge(s, partials.get()[chunk]);
               }));
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
