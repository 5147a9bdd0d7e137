#pragma once

#include <warpfit/elementwise/detail/transform_call.hpp>
#include <warpfit/elementwise/detail/transform_host.hpp>
#include <warpfit/runtime/detail/arguments.hpp>
#ifdef __CUDACC__
#include <warpfit/elementwise/detail/transform_custom.cuh>
#include <warpfit/elementwise/detail/transform_library.cuh>
#endif

namespace warpfit {
namespace detail {
inline namespace WARPFIT_ABI {

/// The regions are those of the call's arguments, under the names that its caller knows them by.
template <class Policy, class... Ins, class... Outs, class F>
void checked_transform(Policy policy, const char* name, std::initializer_list<region> regions,
                       cuda::std::tuple<span<const Ins>...> in, cuda::std::tuple<span<Outs>...> out,
                       F f) {
  const std::int64_t size = cuda::std::get<0>(out).size();
  for (const region& r : regions) {
    if (r.is_scalar) continue;
    check_size(name, r.name, r.rows, "out", size);
  }
  check_arguments(policy, name, regions);
  run(policy, transform_call<F, type_list<Ins...>, type_list<Outs...>>{name, size, pointers_of(in),
                                                                       pointers_of(out), f});
}

template <class Policy, class In, class Out, class F, std::size_t... I, std::size_t... O>
void transform_columns(Policy policy, const In& in, const Out& out, F f,
                       std::index_sequence<I...> /*inputs*/,
                       std::index_sequence<O...> /*outputs*/) {
  using cuda::std::get;
  checked_transform(policy, "transform",
                    {reads("in", get<I>(in))..., writes_in_place("out", get<O>(out))...}, in, out,
                    f);
}

}  // namespace WARPFIT_ABI
}  // namespace detail

inline namespace WARPFIT_ABI {

/// out[i] = f(in[i]). Where `in` is a zip, f takes one argument for each range; where `out` is one,
/// f returns a tuple. An output may be exactly one of the inputs.
template <class Policy, class In, class Out, class F>
void transform(const Policy& policy, In&& in, Out&& out, F f) {
  auto inputs = detail::input_columns(in);
  auto outputs = detail::output_columns(out);
  detail::transform_columns(detail::policy_of(policy), inputs, outputs, f,
                            std::make_index_sequence<cuda::std::tuple_size_v<decltype(inputs)>>{},
                            std::make_index_sequence<cuda::std::tuple_size_v<decltype(outputs)>>{});
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit
