// Views: inputs that are computed in the kernel that reads them.
//
// A view owns nothing, and is passed by value. It stands for values, weights, indices, keys, masks
// or offsets, alone, in a zip or in another view. Outputs and tables take no views. A functor must
// be pure, and is called only for positions in range.
#pragma once

#include <cuda/std/iterator>
#include <cuda/std/type_traits>

#include <warpfit/core/detail/outputs.hpp>
#include <warpfit/core/index_options.hpp>

namespace warpfit {
namespace detail {

/// What f returns, which a view has to know on the host.
template <class F, class... Arguments>
constexpr auto choose_result() {
  static_assert(!hides_result<F>,
                "warpfit: the host cannot see what a __device__ lambda returns; state its return "
                "type, as in '__device__(std::int64_t i) -> float'");
  if constexpr (hides_result<F>) {
    return type_is<refused>{};
  } else {
    return type_is<std::decay_t<cuda::std::invoke_result_t<F&, const Arguments&...>>>{};
  }
}

template <class F, class... Arguments>
using result_t = typename decltype(detail::choose_result<F, Arguments...>())::type;

/// The view, unless its value type has been refused.
template <class View>
auto unless_refused([[maybe_unused]] const View& view) {
  if constexpr (std::is_same_v<typename View::value_type, refused>) {
    return refused{};
  } else {
    return view;
  }
}

template <class F, class... Inputs>
auto map_inputs(const cuda::std::tuple<Inputs...>& inputs, const F& f) {
  detail::check_sizes("mapped", "a range", inputs, "the zip's first range",
                      cuda::std::get<0>(inputs).size());
  return detail::unless_refused(
      mapped_view<F, result_t<F, value_of<Inputs>...>, Inputs...>{inputs, f});
}

/// What wf::first holds of an argument, which may turn out to be an input or an output.
template <class Given>
auto either_side_of(Given& given) {
  if constexpr (is_view<std::remove_const_t<Given>> || is_into<std::remove_const_t<Given>>) {
    return given;
  } else if constexpr (has_rows<std::remove_const_t<Given>>) {
    return detail::rows_of(given);
  } else {
    return detail::span_of(given);
  }
}

}  // namespace detail

namespace qualified {

/// 0 to size - 1.
template <class T = std::int64_t, class Size, detail::if_integers<Size> = 0>
auto iota(Size size) {
  static_assert(detail::is_number<T> && sizeof(T) <= 8,
                "warpfit: iota counts in a number of up to 64 bits");
  const std::int64_t length = detail::checked_count("iota", "size", size);
  if (length != 0 && !detail::holds<T>(length - 1))
    detail::refuse("iota", "its type cannot hold the last value, ", length - 1);
  return detail::iota_view<T>{{}, length};
}

/// `size` times the value.
template <class T, class Size, detail::if_integers<Size> = 0>
auto repeat(const T& value, Size size) {
  return detail::repeat_view<T>{{value}, detail::checked_count("repeat", "size", size)};
}

/// f(i), of std::int64_t, for i from 0 to size - 1.
template <class Size, class F, detail::if_integers<Size> = 0>
auto computed(Size size, F f) {
  return detail::unless_refused(detail::computed_view<F, detail::result_t<F, std::int64_t>>{
      f, detail::checked_count("computed", "size", size)});
}

/// f(in[i]). Where `in` is a zip, f takes one argument for each range.
template <class In, class F>
auto mapped([[maybe_unused]] In&& in, [[maybe_unused]] F f) {
  using namespace detail::takes;
  if constexpr (detail::are_accepted<detail::argument::in<In, views | zips>>()) {
    return detail::map_inputs(detail::inputs_of(in), f);
  } else {
    return detail::refused{};
  }
}

/// table[indices[i]], of elements or rows. The indices are checked, and the options are gather's:
/// wf::fill_with and wf::clamp.
template <class Table, class Indices, class... Options>
auto gathered([[maybe_unused]] Table&& table, [[maybe_unused]] Indices&& indices,
              [[maybe_unused]] const Options&... options) {
  using namespace detail::takes;
  if constexpr (detail::are_accepted<detail::argument::table<Table, rows>,
                                     detail::argument::indices<Indices, views>>()) {
    detail::accepted_options<detail::bounds_kind>::check<Options...>();
    static_assert(!(std::is_same_v<Options, detail::skip_option> || ...),
                  "warpfit: a view has every element, so it takes wf::fill_with and not wf::skip");
    const auto option = detail::bounds_option(options...);
    detail::fill_values<detail::value_of<Table>>("gathered", option);  // refuses a bad one now
    return detail::gathered_view<detail::input_t<Table&>, detail::input_t<Indices&>,
                                 std::decay_t<decltype(option)>>{detail::input_of(table),
                                                                 detail::input_of(indices), option};
  } else {
    return detail::refused{};
  }
}

/// `size` values from a random-access iterator, such as one of Thrust's or libcu++'s.
template <class Iterator, class Size, detail::if_integers<Size> = 0>
auto iterated(Iterator first, Size size) {
  using value = cuda::std::iter_value_t<Iterator>;
  const std::int64_t length = detail::checked_count("iterated", "size", size);
  if constexpr (std::is_pointer_v<Iterator>) {
    return span<const value>{first, length};
  } else {
    return detail::computed_view<detail::through_iterator<Iterator, value>, value>{{first}, length};
  }
}

/// The count + 1 offsets 0, length, 2 length and so on. Reductions and scans never read them.
template <class Count, class Length, detail::if_integers<Count, Length> = 0>
auto equal_segments(Count count, Length length) {
  constexpr const char* name = "equal_segments";
  const std::int64_t segments =
      detail::checked_count(name, "count", count, detail::largest_count - 1);
  const std::int64_t step = detail::checked_count(name, "length", length);
  detail::checked_product(name, segments, step);
  return detail::equal_offsets{{step}, segments + 1};
}

/// As many entries of `in` as `count` holds when the kernel runs: a range of one integer of 32 or
/// 64 bits. The arguments that line up with `in` are cut alike, and outputs past the count are
/// untouched. Of offsets, it counts the segments. A negative count means none. One above in.size()
/// is an index_error, or with wf::truncate means all.
///
/// `in` may also be an output. Where indices lead into it, the count is the number of slots that
/// they are checked against.
template <class In, class Count, class... Options,
          std::enable_if_t<!detail::is_integer<std::decay_t<Count>>, int> = 0>
auto first([[maybe_unused]] In&& in, [[maybe_unused]] Count&& count,
           const Options&... /*options*/) {
  detail::accepted_options<detail::room_kind>::check<Options...>();
  using namespace detail::takes;
  if constexpr (detail::are_accepted<detail::argument::in<In, views | zips | rows | functors>,
                                     detail::argument::count<Count>>()) {
    using integer = detail::value_of<Count>;
    static_assert(sizeof(integer) >= 4, "warpfit: a count is an integer of 32 or 64 bits");
    const auto held = detail::input_span(count);
    detail::check_size("first", "count", held.size(), "a count", 1);
    const auto columns = detail::columns_of(in, [&](auto& column) {
      return detail::first_view<decltype(detail::either_side_of(column))>{
          detail::either_side_of(column), detail::late_count{held.data()},
          detail::integers_of(held), sizeof...(Options) != 0};
    });
    if constexpr (detail::is_zip<std::decay_t<In>>) {
      return cuda::std::apply([](const auto&... each) { return warpfit::zip(each...); }, columns);
    } else {
      return cuda::std::get<0>(columns);
    }
  } else {
    return detail::refused{};
  }
}

/// With a count that the host knows, the result is a span, so it may be an output too.
template <class Range, class Integer, class... Options, detail::if_integers<Integer> = 0>
auto first([[maybe_unused]] Range&& range, [[maybe_unused]] Integer count,
           const Options&... /*options*/) {
  detail::accepted_options<detail::room_kind>::check<Options...>();
  if constexpr (detail::are_accepted<detail::argument::range<Range>>()) {
    const auto all = detail::span_of(range);
    const std::int64_t size = detail::checked_count("first", "count", count);
    if (size > all.size() && sizeof...(Options) == 0)
      detail::refuse("first", "count is ", size, ", but the range has ", all.size(), " elements");
    return span{all.data(), cuda::std::min<std::int64_t>(size, all.size())};
  } else {
    return detail::refused{};
  }
}

}  // namespace qualified

}  // namespace warpfit
