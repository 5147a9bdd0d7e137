#pragma once

#include <warpfit/core/views.hpp>
#include <warpfit/parts/balance/segment_list.hpp>
#include <warpfit/parts/write/view_store.hpp>
#include <warpfit/runtime/dispatch/arguments.hpp>
#ifdef __CUDACC__
#include <warpfit/ragged/detail/expand_elements.cuh>
#endif

namespace warpfit {
namespace detail {

/// An expand of stored values, which only moves bytes.
struct stored_expand {
  region in;
  segment_list list;
  region out;

  void run(gpu_policy policy) const;
  void run(host_policy policy) const;
};

template <class Reader, class T>
struct viewed_expand;

inline namespace WARPFIT_ABI {

template <class Policy, class Input, class Offsets, class T>
void checked_expand(Policy policy, const Input& in, const Offsets& offsets, const strided<T>& out) {
  constexpr const char* name = "expand";
  check_size(name, "in", in.size(), "offsets", detail::segments_in(offsets), "entries");
  check_size(name, "out", out.columns, "in", detail::width_of(in), "columns");
  detail::check_arguments(policy, name, detail::regions_of("in", in),
                          detail::regions_of_offsets(offsets), detail::writes("out", out));
  view_store store{policy, name};
  segment_list list{detail::offsets_of(name, store, offsets, out.rows, {})};
  list.offsets.late_segments.add(detail::count_of(in));
  const auto call_for = [&](const auto& values) {
    if constexpr (is_stored<std::decay_t<decltype(values)>>) {
      return stored_expand{detail::reads("in", values), list, detail::writes("out", out)};
    } else {
      return viewed_expand<reader_t<Input>, T>{name, detail::reader_of(values), list, out};
    }
  };
  constexpr bool has_elements = !has_rows<Input> && sizeof(T) <= widest_access;
  detail::dispatch_inputs<has_elements>(store, list.offsets.late_segments, call_for, in);
}

}  // namespace WARPFIT_ABI
}  // namespace detail

namespace qualified {
inline namespace WARPFIT_ABI {

/// out[j] = in[s] for every position j of segment s. `in` has an element or a row for each segment,
/// of any trivially copyable type; on wf::iota, `out` gets each position's segment. Offsets past
/// `out` are an index_error, and positions outside all segments are untouched.
template <class Policy, class In, class Offsets, class Out>
void expand(const Policy& policy, In&& in, Offsets&& offsets, Out&& out) {
  using namespace detail::takes;
  if constexpr (detail::are_accepted<detail::argument::in<In, views | rows>,
                                     detail::argument::offsets<Offsets, views>,
                                     detail::argument::out<Out, rows>>()) {
    constexpr bool types_agree = std::is_same_v<detail::value_of<In>, detail::value_of<Out>>;
    static_assert(types_agree,
                  "warpfit: expand needs one element type on both sides; wf::iota<T> counts in T");
    if constexpr (types_agree) {
      detail::checked_expand(detail::policy_of(policy), detail::input_of(in),
                             detail::input_of(offsets), detail::output_rows(out));
    }
  }
}

}  // namespace WARPFIT_ABI
}  // namespace qualified
}  // namespace warpfit
