#pragma once

#include <warpfit/parts/balance/host_offsets.hpp>
#include <warpfit/ragged/detail/softmax_call.hpp>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

template <class Reader, class Out>
void softmax_on_host(host_call& host, const softmax_call<Reader, Out>& call) {
  using number = typename softmax_call<Reader, Out>::number;
  const segment_offsets offsets = call.offsets.cut();
  check_offsets_on_host(host, offsets);
  if (offsets.count == 0) return;
  const log_sum_exp_reducer<number> reducer;
  const auto normalise = [&](std::int64_t /*segment*/, std::int64_t begin, std::int64_t end) {
    for (std::int64_t column = 0; column < call.out.columns && begin < end; ++column) {
      const softmax_of<number> share{
          detail::fold(reducer, end - begin, [&](const auto& state, std::int64_t i) {
            return reducer.take(state, call.in.values(begin + i, column), i);
          })};
      for (std::int64_t row = begin; row < end; ++row)
        call.out(row, column) = detail::convert<Out>(share(call.in.values(row, column)));
    }
  };
  detail::for_each_range(offsets.count, cuda::ceil_div(host_grain, call.work() / offsets.count + 1),
                         [&](std::int64_t first, std::int64_t last) {
                           detail::for_each_segment(offsets, first, last, normalise);
                         });
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
