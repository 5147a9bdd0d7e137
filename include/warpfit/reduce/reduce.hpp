// Reductions of a whole range. Each has two forms: one returns the value and waits; the other
// writes it to `out`, a range of one element or a wf::into, and does not. All but `dot` take the
// option wf::if_empty. `reduce` also takes a zip, whose results go to a zip or come as a tuple.
#pragma once

#include <warpfit/core/views.hpp>
#include <warpfit/parts/write/finish.hpp>
#include <warpfit/reduce/detail/exact_sum.hpp>
#include <warpfit/reduce/detail/reduce_call.hpp>
#include <warpfit/reduce/detail/reduce_host.hpp>
#include <warpfit/runtime/dispatch/arguments.hpp>
#include <warpfit/runtime/dispatch/read_back.hpp>
#ifdef __CUDACC__
#include <warpfit/reduce/detail/reduce_custom.cuh>
#endif
#ifdef WARPFIT_WITH_LIBRARY_PATH
#include <warpfit/reduce/detail/reduce_library.cuh>
#endif

namespace warpfit {
namespace detail {
inline namespace WARPFIT_ABI {

template <class Reader, class Reducer, class Out>
struct runner<reduce_call<Reader, Reducer, Out>> {
  static void on_host(host_call& host, const reduce_call<Reader, Reducer, Out>& call) {
    detail::reduce_on_host(host, call);
  }

#ifdef __CUDACC__
  static void on_gpu(gpu_call& gpu, const reduce_call<Reader, Reducer, Out>& call) {
#ifdef WARPFIT_WITH_LIBRARY_PATH
    if (gpu.takes(routes::cub_reduce)) return detail::reduce_with_cub(gpu, call);
#endif
    if constexpr (commutes<Reducer>) {
      detail::reduce_in_tiles(gpu, call);
    } else {
      detail::reduce_in_order(gpu, call);
    }
  }
#endif
};

/// `Value` is what f returns.
template <class Value, class Policy, class Inputs, class F, class Output, class Reducer>
void checked_reduce(Policy policy, const char* name, const Inputs& in, F f, const Output& out,
                    const Reducer& reducer) {
  using result = value_of<Output>;
  const std::int64_t size = cuda::std::get<0>(in).size();
  check_size(name, "out", out.size(), "the result", 1);
  detail::check_sizes(name, "an input", in, "the first input", size);
  detail::check_arguments(policy, name, detail::regions_of("in", in),
                          detail::regions_of_output(name, out));
  detail::check_index_fits<Reducer, result>(name, size);
  const late_count count = detail::count_of(in);
  view_store views{policy, name};
  if constexpr (std::is_same_v<Reducer, exact_sum>) {
    static_assert(std::is_same_v<F, as_is>, "warpfit: exact_sum goes with wf::reduce only");
    detail::through_memory(policy, name, out, {}, [&](const strided<result>& to) {
      detail::sum_exactly(policy, views.stored(cuda::std::get<0>(in), count), count, to.data);
    });
  } else if constexpr (detail::are_accepted<
                           argument::reduced<passed_t<Reducer>, Value, result>>()) {
    const auto reader = detail::map_readers(views.readable(in, count), size, f);
    const auto bound = detail::bind_reducer<Value, result>(reducer);
    using call = reduce_call<std::decay_t<decltype(reader)>, std::decay_t<decltype(bound)>, Output>;
    detail::dispatch(policy, call{name, reader, bound, out, count});
  }
}

/// A tuple of what the reduction of each array returns. If the reducers do not line up with them,
/// the call that gets it says so.
template <class Reducer, class... Ins, std::size_t... K>
auto returned_for_each(const zipped<Ins...>& /*in*/, std::index_sequence<K...> /*arrays*/) {
  if constexpr (is_each<Reducer> && arrays_in<Reducer> != sizeof...(K)) {
    return cuda::std::tuple<value_of<Ins>...>{};
  } else {
    return cuda::std::tuple<returned_t<reducer_at_t<K, Reducer>, value_of<Ins>>...>{};
  }
}

/// Tells the form with an output from the one that returns, which may have an option in that place.
template <class Reducer>
using if_no_option = std::enable_if_t<!is_option<Reducer>, int>;
template <class... Options>
using if_only_options = std::enable_if_t<(is_option<Options> && ...), int>;

}  // namespace WARPFIT_ABI
}  // namespace detail

inline namespace WARPFIT_ABI {

template <class Policy, class In, class Out, class Reducer, class... Options,
          detail::if_no_option<Reducer> = 0>
void reduce(const Policy& policy, In&& in, Out&& out, const Reducer& reducer,
            const Options&... options) {
  using namespace detail::takes;
  detail::accepted_options<detail::empty_kind>::check<Options...>();
  if constexpr (detail::accepts_reduction<Reducer, In, Out, detail::argument::in<In, views | zips>,
                                          detail::argument::out<Out, functors | zips>>()) {
    const auto values = detail::values_of("reduce", in);
    detail::checked_reduce<detail::value_of<decltype(values)>>(
        detail::policy_of(policy), "reduce", cuda::std::make_tuple(values), detail::as_is{},
        detail::output_of(out), detail::with_empty_result<In>(reducer, options...));
  }
}

template <class Policy, class In, class Reducer, class... Options,
          detail::if_only_options<Options...> = 0>
auto reduce(const Policy& policy, In&& in, const Reducer& reducer, const Options&... options) {
  using namespace detail::takes;
  if constexpr (detail::is_zip<std::decay_t<In>>) {
    auto results = detail::returned_for_each<Reducer>(
        in, std::make_index_sequence<detail::arrays_in<std::decay_t<In>>>{});
    return detail::wait_for_value<decltype(results)>(
        detail::policy_of(policy), "reduce", [&](auto out) {
          const auto zip_of = [](auto&... each) { return warpfit::zip(span{&each, 1}...); };
          warpfit::reduce(policy, in, cuda::std::apply(zip_of, out[0]), reducer, options...);
        });
  } else if constexpr (detail::are_accepted<detail::argument::in<In, views>,
                                            detail::argument::reducer<Reducer>>()) {
    return detail::wait_for_value<detail::returned_t<Reducer, detail::value_of<In>>>(
        detail::policy_of(policy), "reduce",
        [&](auto out) { warpfit::reduce(policy, in, out, reducer, options...); });
  } else {
    return 0;
  }
}

/// Reduces f(in[i]). Where `in` is a zip, f takes one argument for each range. It is called
/// once for each position, so it may write there. The functor of a wf::into runs after all of them.
template <class Policy, class In, class F, class Out, class Reducer, class... Options,
          detail::if_no_option<Reducer> = 0>
void transform_reduce(const Policy& policy, In&& in, F f, Out&& out, const Reducer& reducer,
                      const Options&... options) {
  using namespace detail::takes;
  detail::accepted_options<detail::empty_kind>::check<Options...>();
  if constexpr (detail::are_accepted<detail::argument::in<In, views | zips>,
                                     detail::argument::out<Out, functors>,
                                     detail::argument::reducer<Reducer>>()) {
    const auto columns = detail::inputs_of(in);
    using value = detail::mapped_t<F, std::decay_t<decltype(columns)>, detail::value_of<Out>>;
    detail::checked_reduce<value>(detail::policy_of(policy), "transform_reduce", columns,
                                  detail::yielding<value, Reducer>(f), detail::output_of(out),
                                  detail::with_empty_result(reducer, options...));
  }
}

template <class Policy, class In, class F, class Reducer, class... Options,
          detail::if_only_options<Options...> = 0>
auto transform_reduce(const Policy& policy, In&& in, F f, const Reducer& reducer,
                      const Options&... options) {
  using namespace detail::takes;
  if constexpr (detail::are_accepted<detail::argument::in<In, views | zips>,
                                     detail::argument::reducer<Reducer>>()) {
    static_assert(!detail::hides_result<F> || !detail::needs_binding<Reducer>,
                  "warpfit: the host cannot see what a __device__ lambda returns; state its return "
                  "type, make it __host__ __device__, or pass an output");
    using value = detail::mapped_t<F, decltype(detail::inputs_of(in)), void>;
    return detail::wait_for_value<detail::returned_t<Reducer, value>>(
        detail::policy_of(policy), "transform_reduce",
        [&](auto out) { warpfit::transform_reduce(policy, in, f, out, reducer, options...); });
  } else {
    return 0;
  }
}

/// The sum of x[i] * y[i], multiplied in the accumulator's type.
template <class Policy, class X, class Y, class Out>
void dot(const Policy& policy, X&& x, Y&& y, Out&& out) {
  using namespace detail::takes;
  if constexpr (detail::are_accepted<detail::argument::x<X, views>, detail::argument::y<Y, views>,
                                     detail::argument::out<Out, functors>>()) {
    using value = detail::wider_t<detail::wider_t<detail::value_of<X>, detail::value_of<Y>>,
                                  detail::value_of<Out>>;
    const auto left = detail::input_of(x);
    const auto right = detail::input_of(y);
    detail::check_size("dot", "y", right.size(), "x", left.size());
    detail::checked_reduce<value>(detail::policy_of(policy), "dot",
                                  cuda::std::make_tuple(left, right), detail::product<value>{},
                                  detail::output_of(out), sum{});
  }
}

template <class Policy, class X, class Y>
auto dot(const Policy& policy, X&& x, Y&& y) {
  using namespace detail::takes;
  if constexpr (detail::are_accepted<detail::argument::x<X, views>,
                                     detail::argument::y<Y, views>>()) {
    using value = detail::wider_t<detail::value_of<X>, detail::value_of<Y>>;
    return detail::wait_for_value<detail::returned_t<sum, value>>(
        detail::policy_of(policy), "dot", [&](auto out) { warpfit::dot(policy, x, y, out); });
  } else {
    return 0;
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit
