#pragma once

#include <memory>

#include <warpfit/parts/balance/host_offsets.hpp>
#include <warpfit/scan/detail/call.hpp>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

/// Scans one segment, which starts at `start`, in chunks that do not depend on the number of
/// threads. Within those it adds in blocks, so that a floating sum does not stall.
template <class Call>
struct host_scan {
  using state = state_t<decltype(Call::reducer)>;
  static constexpr std::int64_t block = 128;

  const Call& call;
  fault_reporter faults;
  std::int64_t start;

  /// Returns the chunk's own total.
  template <bool Stores>
  state chunk(std::int64_t begin, std::int64_t end, const state& before) const {
    const auto reducer = call.reducer;
    const auto in = call.in;
    state total = reducer.identity();
    while (begin < end) {
      const state base = reducer.merge(before, total);
      state own = reducer.identity();
      state previous = base;
      for (const std::int64_t last = cuda::std::min<std::int64_t>(begin + block, end); begin < last;
           ++begin) {
        const auto value = in.at(begin, faults);
        own = reducer.take(own, value, begin - start);
        if constexpr (Stores) {
          const state next = reducer.merge(base, own);
          if constexpr (checks_lengths<decltype(Call::reducer)>) {
            if (reducer.fails(previous, next)) reducer.report(previous, value, begin, faults);
          }
          call.put(begin, call.result(previous, next));
          previous = next;
        }
      }
      total = reducer.merge(total, own);
    }
    return total;
  }

  /// Returns the segment's total. In parallel it takes two passes.
  state up_to(std::int64_t end, bool in_parallel) const {
    const auto& reducer = call.reducer;
    const std::int64_t chunks = cuda::ceil_div(end - start, host_grain);
    const auto each = [&](auto f) {
      detail::for_each_range(end - start, host_grain, [&](std::int64_t first, std::int64_t last) {
        f(first / host_grain, start + first, start + last);
      });
    };
    std::unique_ptr<state[]> held;
    if (in_parallel && chunks > 1) {
      held = std::make_unique<state[]>(static_cast<std::size_t>(chunks));
      each([&](std::int64_t k, std::int64_t first, std::int64_t last) {
        held.get()[k] = chunk<false>(first, last, reducer.identity());
      });
    }
    state earlier = reducer.identity();
    state recent = reducer.identity();
    for (std::int64_t k = 0; k < chunks; ++k) {
      const state before = reducer.merge(earlier, recent);
      const std::int64_t first = start + k * host_grain;
      recent = reducer.merge(
          recent,
          held ? std::exchange(held.get()[k], before)
               : chunk<true>(first, cuda::std::min<std::int64_t>(first + host_grain, end), before));
      if (k % block == block - 1)
        earlier = reducer.merge(earlier, std::exchange(recent, reducer.identity()));
    }
    if (held) {
      each([&](std::int64_t k, std::int64_t first, std::int64_t last) {
        chunk<true>(first, last, held.get()[k]);
      });
    }
    return reducer.merge(earlier, recent);
  }
};

template <class Reader, class Reducer, class Output, bool Segmented>
void scan_on_host(host_call& host, const scan_call<Reader, Reducer, Output, Segmented>& call) {
  using scan = host_scan<scan_call<Reader, Reducer, Output, Segmented>>;
  const segment_offsets offsets = call.offsets.cut();
  if constexpr (Segmented) {
    check_offsets_on_host(host, offsets);
    if (offsets.count == 0) return;
    const std::int64_t grain = cuda::ceil_div(host_grain, offsets.limit / offsets.count + 1);
    detail::for_each_range(offsets.count, grain, [&](std::int64_t first, std::int64_t last) {
      detail::for_each_segment(offsets, first, last,
                               [&](std::int64_t /*segment*/, std::int64_t begin, std::int64_t end) {
                                 scan{call, host.faults(), begin}.up_to(end, false);
                               });
    });
  } else {
    const auto total = scan{call, host.faults(), 0}.up_to(offsets.limit, host_threads() > 1);
    if (call.has_total()) call.put(offsets.limit, call.result(total, total));
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
