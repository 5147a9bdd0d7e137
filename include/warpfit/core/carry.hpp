// wf::carry: arrays that move along with the keys of group, sort and sort_segments.
#pragma once

#include <warpfit/core/index_options.hpp>

namespace warpfit {
namespace option_types {

struct carry_kind;

template <class Ins, class Outs>
struct carry_option {
  using kind = carry_kind;
  Ins in;
  Outs out;
};

}  // namespace option_types

namespace detail {

/// The call's wf::carry, or one of no arrays.
template <class... Options>
auto carry_among(const Options&... options) {
  return detail::option_or<carry_kind>(carry_option<cuda::std::tuple<>, cuda::std::tuple<>>{},
                                       options...);
}

/// Refuses carried arrays that do not have a row for each key, or whose sides differ in width.
template <class... Ins, class... Ts, std::size_t... K>
void check_carried([[maybe_unused]] const char* operation, const cuda::std::tuple<Ins...>& in,
                   const cuda::std::tuple<strided<Ts>...>& out, std::int64_t keys,
                   std::index_sequence<K...> /*columns*/) {
  detail::check_sizes(operation, "the carried input", in, "keys", keys, "entries");
  detail::check_sizes(operation, "the carried output", out, "keys", keys, "entries");
  (check_size(operation, "the carried output", cuda::std::get<K>(out).columns, "its input",
              detail::width_of(cuda::std::get<K>(in)), "columns"),
   ...);
}

}  // namespace detail

namespace qualified {

/// Wherever a key goes, its entry of `in` goes in `out`. Both are elements, rows or zips, of any
/// trivially copyable types.
template <class In, class Out>
auto carry([[maybe_unused]] In&& in, [[maybe_unused]] Out&& out) {
  using namespace detail::takes;
  if constexpr (detail::are_accepted<detail::argument::in<In, views | zips | rows>,
                                     detail::argument::out<Out, zips | rows>>()) {
    const auto from = detail::inputs_of(in);
    const auto to = detail::output_rows_of_each(out);
    static_assert(detail::have_one_type(decltype(&from){}, decltype(&to){}),
                  "warpfit: wf::carry needs one element type on both sides");
    return detail::carry_option<std::decay_t<decltype(from)>, std::decay_t<decltype(to)>>{from, to};
  } else {
    return detail::carry_option<cuda::std::tuple<>, cuda::std::tuple<>>{};
  }
}

}  // namespace qualified
}  // namespace warpfit
