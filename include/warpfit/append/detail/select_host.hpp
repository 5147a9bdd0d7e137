#pragma once

#include <numeric>
#include <vector>

#include <warpfit/append/detail/select_call.hpp>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

template <class T, class Keep, bool Ordered>
void select_on_host(const select_call<T, Keep, Ordered>& call) {
  const std::int64_t size = call.in.size();
  std::vector<unsigned char> verdicts(static_cast<std::size_t>(size));
  std::vector<std::int64_t> chunk_starts(static_cast<std::size_t>(size / host_grain + 2));
  const auto kept = span_of(verdicts);
  const auto starts = span_of(chunk_starts);
  detail::for_each_chunk(size, host_grain, [&](std::int64_t begin, std::int64_t end) {
    Keep keep = call.keep;
    std::int64_t count = 0;
    for (std::int64_t i = begin; i < end; ++i) count += kept[i] = keep(call.in[i]) ? 1 : 0;
    starts[begin / host_grain + 1] = count;
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  detail::for_each_chunk(size, host_grain, [&](std::int64_t begin, std::int64_t end) {
    std::int64_t next = starts[begin / host_grain];
    for (std::int64_t i = begin; i < end && next < call.out.size(); ++i) {
      if (kept[i] != 0) call.out[next++] = call.in[i];
    }
  });
  call.count.store(0, chunk_starts.back());
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
