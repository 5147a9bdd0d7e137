#pragma once

#include <array>

#include <warpfit/parts/segments/call.hpp>

namespace warpfit::detail {

/// N reductions side by side, so that a row is read a cache line at a time.
template <class R, std::size_t N>
struct side_by_side {
  using state = std::array<state_t<R>, N>;
  const R& reducer;

  state identity() const {
    state states;
    states.fill(reducer.identity());
    return states;
  }
  state merge(state a, const state& b) const {
    for (std::size_t k = 0; k < N; ++k) a[k] = reducer.merge(a[k], b[k]);
    return a;
  }
};

inline namespace WARPFIT_ABI {

template <class Source, class Reducer, class Out>
void reduce_segments_on_host(host_call& host, const segments_call<Source, Reducer, Out>& call) {
  const segment_offsets& offsets = call.offsets;
  const fault_reporter faults = host.faults();
  for_each(host, offsets.array.size, check_offset{offsets, faults});
  host.throw_any_fault();

  constexpr std::int64_t width = has_columns<Source> ? 16 : 1;
  using lanes = side_by_side<Reducer, width>;
  const std::int64_t strips = divide_up(call.sink.out.columns, width);
  const auto reduce_strip = [&](std::int64_t segment, std::int64_t column) {
    const auto used = static_cast<std::size_t>(lesser(width, call.sink.out.columns - column));
    const std::int64_t begin = offsets[segment];
    const auto states = detail::fold(lanes{call.reducer}, offsets[segment + 1] - begin,
                                     [&](typename lanes::state next, std::int64_t i) {
                                       for (std::size_t k = 0; k < used; ++k) {
                                         next[k] =
                                             call.source.take(call.reducer, next[k], begin + i,
                                                              column + std::int64_t(k), i, faults);
                                       }
                                       return next;
                                     });
    for (std::size_t k = 0; k < used; ++k) {
      call.sink.store(call.reducer, segment, column + std::int64_t(k), states[k]);
    }
  };
  const std::int64_t mean_length = offsets.limit / greater(offsets.count, 1) + 1;
  detail::for_each_chunk(offsets.count * strips, divide_up(host_grain, mean_length * width),
                         [&](std::int64_t begin, std::int64_t end) {
                           for (std::int64_t i = begin; i < end; ++i)
                             reduce_strip(i / strips, i % strips * width);
                         });
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
