#pragma once

#include <warpfit/elementwise/detail/transform_call.hpp>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

template <class Source, class... Outs, std::size_t... O>
void transform_chunk(Source source, const cuda::std::tuple<Outs*...>& out, std::int64_t begin,
                     std::int64_t end, std::index_sequence<O...> /*outputs*/) {
  for (std::int64_t i = begin; i < end; ++i) {
    const auto result = source[i];
    ((cuda::std::get<O>(out)[i] = detail::output_of<Outs, O, sizeof...(O)>(result)), ...);
  }
}

template <class F, class In, class... Outs>
void transform_on_host(const transform_call<F, In, type_list<Outs...>>& call) {
  detail::for_each_chunk(call.size, host_grain, [&](std::int64_t begin, std::int64_t end) {
    detail::transform_chunk(detail::map_arrays(call.in, call.size, call.f), call.out, begin, end,
                            std::index_sequence_for<Outs...>{});
  });
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
