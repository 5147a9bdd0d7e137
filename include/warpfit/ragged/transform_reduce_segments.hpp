#pragma once

#include <warpfit/core/views.hpp>
#include <warpfit/parts/balance/segment_list.hpp>
#include <warpfit/reduce/detail/functors.hpp>
#include <warpfit/reduce/detail/segments/runner.hpp>
#include <warpfit/runtime/dispatch/arguments.hpp>

namespace warpfit {
namespace detail {

/// The largest offset. The number of helper blocks grows with it.
inline constexpr std::int64_t longest_reduced_loop = std::int64_t{1} << 40;

/// Lays the listed segments end to end. It writes the offsets of that, which have one entry more
/// than the list, and the origin of each.
void line_up_segments(gpu_policy policy, const segment_list& list, span<std::int64_t> offsets,
                      span<segment_origin> origins);
void line_up_segments(host_policy policy, const segment_list& list, span<std::int64_t> offsets,
                      span<segment_origin> origins);

/// What f returns. If it hides that, the type that a sum into the output would be added in.
template <class F, class Reducer, class Out>
constexpr auto choose_loop_value() {
  if constexpr (hides_result<F> && is_number<Out> && needs_binding<Reducer> &&
                !writes_index_alone<Reducer, Out>) {
    return type_is<arithmetic_t<Out>>{};
  } else {
    return type_is<result_t<F, std::int64_t, std::int64_t>>{};
  }
}

inline namespace WARPFIT_ABI {

template <class Value, class Policy, class Offsets, class Order, class F, class Output,
          class Reducer>
void reduce_loop(Policy policy, const Offsets& offsets, bool is_ordered, const Order& order,
                 bounds_mode mode, F f, const Output& out, const Reducer& reducer) {
  constexpr const char* name = "transform_reduce_segments";
  is_ordered
      ? check_size(name, "out", out.rows, "the order", order.size())
      : check_size(name, "out", out.rows, "offsets", detail::segments_in(offsets), "segments");
  detail::check_arguments(policy, name, detail::regions_of_offsets(offsets),
                          detail::regions_of("the order", order),
                          detail::regions_of_output(name, out));
  view_store store{policy, name};
  segment_offsets segments = detail::offsets_of(name, store, offsets, longest_reduced_loop, {});
  detail::check_index_fits<Reducer, value_of<Output>>(
      name, segments.is_uniform() ? segments.length : segments.array.largest());

  span<segment_origin> origins;
  if (is_ordered) {
    const late_count count = detail::count_of(order);
    const checked_indices listed{detail::integers_of(store.stored(order, count)), segments.count,
                                 mode, fault_kind::order};
    const auto lined_up = store.template room<std::int64_t>(order.size() + 1);
    origins = store.template room<segment_origin>(order.size());
    line_up_segments(policy, {segments, true, listed, count}, lined_up, origins);
    segments = segment_offsets::given(detail::integers_of(lined_up), longest_reduced_loop);
    segments.late_segments = count;
  }

  auto bound = detail::bind_reducer<Value, value_of<Output>>(reducer);
  const loop_reader<F, Value, !suits_element_teams<decltype(bound)>> reader{f, origins.data()};
  detail::dispatch(policy, segments_call{name, reader, segments, bound, detail::sink_of(out)});
}

}  // namespace WARPFIT_ABI
}  // namespace detail

namespace qualified {
inline namespace WARPFIT_ABI {

/// out[s] = the reduction of f(s, position), both of std::int64_t, over the positions of segment s.
/// f is called once for each, in no order. It is balanced for any lengths, uses no atomics, and
/// gives the same bits on every run. Offsets go up to 2^40.
///
/// With wf::order(o), out[k] is that of segment o[k], and wf::skip and wf::clamp apply to those
/// numbers. The other option is wf::if_empty.
template <class Policy, class Offsets, class F, class Out, class Reducer, class... Options>
void transform_reduce_segments(const Policy& policy, Offsets&& offsets, F f, Out&& out,
                               const Reducer& reducer, const Options&... options) {
  using namespace detail::takes;
  using accepted =
      detail::accepted_options<detail::bounds_kind, detail::order_kind, detail::empty_kind>;
  accepted::check<Options...>();
  detail::refuse_fill<Options...>();
  if constexpr (detail::are_accepted<detail::argument::offsets<Offsets, views>,
                                     detail::argument::out<Out, functors | counts>,
                                     detail::argument::reducer<Reducer>>()) {
    using result = detail::value_of<Out>;
    using value = typename decltype(detail::choose_loop_value<F, Reducer, result>())::type;
    if constexpr (detail::are_accepted<detail::argument::reduced<Reducer, value, result>>()) {
      const auto reduce = [&](const auto& starts, bool is_ordered, const auto& order) {
        detail::reduce_loop<value>(detail::policy_of(policy), starts, is_ordered, order,
                                   detail::mode_of(detail::bounds_option(options...)),
                                   detail::yielding<value, Reducer>(f), detail::output_of(out),
                                   detail::with_empty_result(reducer, options...));
      };
      if constexpr (accepted::count<detail::order_kind, Options...> != 0) {
        reduce(
            detail::input_of(offsets), true,
            detail::counted_like(detail::option_or<detail::order_kind>(0, options...).lists, out));
      } else {
        reduce(detail::counted_like(detail::input_of(offsets), out), false, span<const int>{});
      }
    }
  }
}

}  // namespace WARPFIT_ABI
}  // namespace qualified
}  // namespace warpfit
