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

template <class F, class In, class Out>
struct runner<transform_call<F, In, Out>> {
  static void on_host(host_call& /*host*/, const transform_call<F, In, Out>& call) {
    detail::transform_on_host(call);
  }

#ifdef __CUDACC__
  static void on_gpu(gpu_call& gpu, const transform_call<F, In, Out>& call) {
    if (gpu.takes(routes::cub_transform)) return detail::transform_with_cub(gpu, call);
    detail::transform_in_tiles(gpu, call);
  }
#endif
};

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
  detail::check_arguments(policy, name, regions);
  detail::dispatch(policy, transform_call<F, type_list<Ins...>, type_list<Outs...>>{
                               name, size, in, detail::pointers_of(out), f});
}

template <class Policy, class In, class Out, class F, std::size_t... K, std::size_t... O>
void transform_columns(Policy policy, const In& in, const Out& out, F f,
                       std::index_sequence<K...> /*inputs*/,
                       std::index_sequence<O...> /*outputs*/) {
  detail::checked_transform(policy, "transform",
                            {detail::reads("in", cuda::std::get<K>(in))...,
                             detail::writes_in_place("out", cuda::std::get<O>(out))...},
                            in, out, f);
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
