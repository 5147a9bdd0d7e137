#pragma once

#include <warpfit/elementwise/detail/transform_call.hpp>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

template <class F, class In, class... Outs, std::size_t... I, std::size_t... O>
void transform_run(transform_call<F, In, type_list<Outs...>> call, std::int64_t begin,
                   std::int64_t end, std::index_sequence<I...> /*inputs*/,
                   std::index_sequence<O...> /*outputs*/) {
  using cuda::std::get;
  for (std::int64_t i = begin; i < end; ++i) {
    const auto result = call.f(get<I>(call.in)[i]...);
    ((get<O>(call.out)[i] = output_of<Outs, O, sizeof...(O)>(result)), ...);
  }
}

template <class F, class In, class Out>
void run_host(host_call& /*host*/, const transform_call<F, In, Out>& call) {
  using call_type = transform_call<F, In, Out>;
  for_each_run(call.size, host_grain, [&](std::int64_t begin, std::int64_t end) {
    transform_run(call, begin, end, typename call_type::inputs{}, typename call_type::outputs{});
  });
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
