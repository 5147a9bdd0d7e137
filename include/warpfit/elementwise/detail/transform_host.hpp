#pragma once

#include <warpfit/elementwise/detail/transform_call.hpp>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

template <class Reader, class... Outs, std::size_t... O>
void transform_chunk(Reader reader, const cuda::std::tuple<Outs*...>& out, std::int64_t begin,
                     std::int64_t end, const fault_reporter& faults,
                     std::index_sequence<O...> /*outputs*/) {
  for (std::int64_t i = begin; i < end; ++i) {
    const auto result = reader.at(i, faults);
    ((cuda::std::get<O>(out)[i] = detail::output_of<Outs, O, sizeof...(O)>(result)), ...);
  }
}

template <class F, class... Ins, class... Outs>
void transform_on_host(host_call& host,
                       const transform_call<F, type_list<Ins...>, type_list<Outs...>>& call) {
  detail::for_each_range(
      call.count.cut(call.size), host_grain, [&](std::int64_t begin, std::int64_t end) {
        detail::transform_chunk(mapped_reader<F, Ins...>{call.in, call.size, call.f}, call.out,
                                begin, end, host.faults(), std::index_sequence_for<Outs...>{});
      });
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
