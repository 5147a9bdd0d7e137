// From an argument, which is stored or a view, to its reader.
#pragma once

#include <cuda/std/tuple>

#include <warpfit/core/detail/view_types.hpp>
#include <warpfit/core/index_options.hpp>
#include <warpfit/parts/read/broadcast.hpp>
#include <warpfit/parts/read/cells.hpp>
#include <warpfit/parts/read/computed.hpp>
#include <warpfit/parts/read/gathered.hpp>
#include <warpfit/parts/read/mapped.hpp>

namespace warpfit::detail {

/// One of the library's own readers as a view, such as weights that are spread over columns.
template <class Reader>
struct reader_view {
  using value_type = typename Reader::value;

  Reader reader;

  std::int64_t size() const { return reader.size(); }
};

template <class Reader>
inline constexpr bool is_view<reader_view<Reader>> = true;

template <class Input>
inline constexpr bool is_reader_view = false;
template <class Reader>
inline constexpr bool is_reader_view<reader_view<Reader>> = true;

/// What an index out of range gives: the option's value, or zeros.
template <class T, class Option>
uniform_fill<T> fill_of(const Option& option) {
  uniform_fill<T> fill{};
  if (const auto given = detail::fill_values<T>("gathered", option))
    detail::overwrite(fill.value.at[0], cuda::std::get<0>(*given));
  return fill;
}

template <class Input>
auto checked_reader_of(const Input& indices, std::int64_t limit, bounds_mode mode);

/// It ignores wf::first, whose count goes to the call as a late_count.
template <class Input>
auto reader_of(const Input& input) {
  using value = value_of<Input>;
  if constexpr (is_first<Input>) {
    return detail::reader_of(input.input);
  } else if constexpr (is_mapped<Input>) {
    return cuda::std::apply(
        [&](const auto&... in) {
          return mapped_reader<decltype(Input::f), decltype(detail::reader_of(in))...>{
              {detail::reader_of(in)...}, input.size(), input.f};
        },
        input.inputs);
  } else if constexpr (is_gathered<Input>) {
    auto table = detail::reader_of(input.table);
    auto indices =
        detail::checked_reader_of(input.indices, table.size(), detail::mode_of(input.option));
    return gathered_reader<decltype(table), decltype(indices)>{
        table, indices, detail::fill_of<value>(input.option)};
  } else if constexpr (is_reader_view<Input>) {
    return input.reader;
  } else if constexpr (is_view<Input>) {
    return computed_reader<decltype(Input::f), value>{{}, input.f, input.size()};
  } else if constexpr (has_rows<Input>) {
    return memory_reader<value, true>{input};
  } else {
    return memory_reader<value>{input.data(), input.size()};
  }
}

template <class Input>
using reader_t = decltype(detail::reader_of(std::declval<Input>()));

template <class Input>
auto checked_reader_of(const Input& indices, std::int64_t limit, bounds_mode mode) {
  const value_of<Input>* stored = nullptr;
  if constexpr (is_stored<Input>) stored = detail::uncounted(indices).data();
  return checked_reader<reader_t<Input>>{
      {detail::erase_integers(stored, indices.size()), limit, mode}, detail::reader_of(indices)};
}

/// The same as reader_of, but a stored array is read as a matrix of one column. Kernels that take
/// both are then compiled once.
template <class Input>
auto rows_reader_of(const Input& input) {
  if constexpr (is_stored<Input>) {
    return memory_reader<value_of<Input>, true>{detail::rows_of(detail::uncounted(input))};
  } else {
    return detail::reader_of(input);
  }
}

/// The reader of a view's elements, or of the cells of its rows.
template <class View>
auto cells_reader_of(const View& view) {
  if constexpr (has_rows<View>) {
    return cells_reader<reader_t<View>>{detail::reader_of(view)};
  } else {
    return detail::reader_of(view);
  }
}

/// f of a tuple of inputs of that size.
template <class F, class... Inputs>
mapped_reader<F, reader_t<Inputs>...> map_readers(const cuda::std::tuple<Inputs...>& inputs,
                                                  std::int64_t size, const F& f) {
  const auto readers = [](const Inputs&... in) {
    return cuda::std::tuple<reader_t<Inputs>...>{detail::reader_of(in)...};
  };
  return {cuda::std::apply(readers, inputs), size, f};
}

}  // namespace warpfit::detail
