#pragma once

#include <numeric>
#include <vector>

#include <warpfit/append/detail/select_call.hpp>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

template <class Reader, class Choice>
void select_on_host(host_call& host, const select_call<Reader, Choice>& call) {
  const std::int64_t size = call.count.cut(call.judged.size());
  const fault_reporter faults = host.faults();
  std::vector<unsigned char> verdicts(static_cast<std::size_t>(size));
  std::vector<std::int64_t> range_starts(static_cast<std::size_t>(size / host_grain + 2));
  const auto kept = span_of(verdicts);
  const auto starts = span_of(range_starts);
  detail::for_each_range(size, host_grain, [&](std::int64_t begin, std::int64_t end) {
    auto keep = call.choice.keep;
    const Reader judged = call.judged;
    std::int64_t count = 0;
    for (std::int64_t i = begin; i < end; ++i)
      count += kept[i] = keep(judged.at(i, faults)) ? 1 : 0;
    starts[begin / host_grain + 1] = count;
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  detail::for_each_range(size, host_grain, [&](std::int64_t begin, std::int64_t end) {
    std::int64_t next = starts[begin / host_grain];
    for (std::int64_t i = begin; i < end && next < call.choice.room(); ++i) {
      if (kept[i] == 0) continue;
      if constexpr (Choice::stages_values) {
        detail::overwrite<typename Choice::staged>(call.choice.out[next++],
                                                   call.judged.at(i, faults));
      } else {
        call.choice.copy_on_host(i, next++, faults);
      }
    }
  });
  call.matched.store(0, range_starts.back());
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
