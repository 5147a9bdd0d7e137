#pragma once

#include <warpfit/core/views.hpp>
#include <warpfit/elementwise/detail/transform_call.hpp>
#include <warpfit/elementwise/detail/transform_host.hpp>
#include <warpfit/parts/write/view_store.hpp>
#include <warpfit/runtime/dispatch/arguments.hpp>
#ifdef __CUDACC__
#include <warpfit/elementwise/detail/transform_gpu.cuh>
#endif
#ifdef WARPFIT_WITH_LIBRARY_PATH
#include <warpfit/elementwise/detail/transform_library.cuh>
#endif

namespace warpfit {
namespace detail {
inline namespace WARPFIT_ABI {

template <class F, class In, class Out>
struct runner<transform_call<F, In, Out>> {
  static void on_host(host_call& host, const transform_call<F, In, Out>& call) {
    detail::transform_on_host(host, call);
  }

#ifdef __CUDACC__
  static void on_gpu(gpu_call& gpu, const transform_call<F, In, Out>& call) {
#ifdef WARPFIT_WITH_LIBRARY_PATH
    if (gpu.takes(routes::cub_transform)) return detail::transform_with_cub(gpu, call);
#endif
    detail::transform_in_tiles(gpu, call);
  }
#endif
};

template <class F, class... Readers, class... Outs>
transform_call<F, type_list<Readers...>, type_list<Outs...>> transform_call_for(
    const char* name, const mapped_reader<F, Readers...>& reader,
    const cuda::std::tuple<span<Outs>...>& out, const late_count& count) {
  return {name, reader.size(), reader.inputs, detail::pointers_of(out), reader.f, count};
}

/// `regions` are those of the inputs, under the names that the caller knows them by.
template <class Policy, class Regions, class Inputs, class Outputs, class F>
void checked_transform(Policy policy, const char* name, const Regions& regions, const Inputs& in,
                       const Outputs& out, F f) {
  const std::int64_t size = cuda::std::get<0>(out).size();
  detail::check_sizes(name, "out", out, "out", size);
  cuda::std::apply(
      [&](auto... column) {
        detail::check_arguments(policy, name, regions, detail::writes_in_place("out", column)...);
      },
      out);
  const late_count count = detail::count_of(in);
  view_store views{policy, name};
  detail::dispatch(policy,
                   detail::transform_call_for(
                       name, detail::map_readers(views.readable(in, count), size, f), out, count));
}

/// The regions of an input, or a tuple of them, that must be as long as `out`.
template <class Input>
auto lined_up(const char* operation, const char* name, const Input& input, std::int64_t size) {
  if constexpr (is_tuple<Input>) {
    detail::check_sizes(operation, name, input, "out", size);
  } else {
    check_size(operation, name, input.size(), "out", size);
  }
  return detail::regions_of(name, input);
}

}  // namespace WARPFIT_ABI
}  // namespace detail

inline namespace WARPFIT_ABI {

/// out[i] = f(in[i]). Where `in` is a zip, f takes one argument for each range; where `out` is one,
/// f returns a tuple. An output may be exactly one of the inputs.
template <class Policy, class In, class Out, class F>
void transform(const Policy& policy, In&& in, Out&& out, F f) {
  using namespace detail::takes;
  if constexpr (detail::are_accepted<detail::argument::in<In, views | zips>,
                                     detail::argument::out<Out, zips | counts>>()) {
    const auto inputs = detail::columns_of(
        in, [&](auto& column) { return detail::counted_like(detail::input_of(column), out); });
    const auto outputs =
        detail::columns_of(out, [](auto& column) { return detail::array_output_of(column); });
    detail::checked_transform(
        detail::policy_of(policy), "transform",
        detail::lined_up("transform", "in", inputs, cuda::std::get<0>(outputs).size()), inputs,
        outputs, f);
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit
