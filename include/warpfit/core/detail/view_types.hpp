// What the functions of views.hpp return, and what an operation asks of any input.
//
// An input is a span, a strided or a view, all of const elements.
#pragma once

#include <array>
#include <cuda/std/tuple>

#include <warpfit/core/detail/late_count.hpp>
#include <warpfit/core/numeric.hpp>
#include <warpfit/core/region.hpp>

namespace warpfit::detail {

template <class F, class T>
struct computed_view {
  using value_type = T;

  F f;
  std::int64_t length;

  std::int64_t size() const { return length; }
};

template <class F, class T, class... Inputs>
struct mapped_view {
  using value_type = T;

  cuda::std::tuple<Inputs...> inputs;
  F f;

  std::int64_t size() const { return cuda::std::get<0>(inputs).size(); }
};

template <class Table, class Indices, class Option>
struct gathered_view {
  using value_type = typename Table::value_type;

  Table table;
  Indices indices;
  Option option;

  std::int64_t size() const { return indices.size(); }
};

/// `Input` may also be an output, until input_of has been applied.
template <class Input>
struct first_view {
  using value_type = typename Input::value_type;

  Input input;
  late_count count;
  integer_array count_memory;
  bool truncates;  // if not, a count above size() is an index_error

  std::int64_t size() const { return input.size(); }

  region count_region() const {
    region held = reads("a count", count_memory);
    held.is_apart = true;
    held.bound = truncates ? largest_count : size();
    held.is_signed = count_memory.is_signed;
    return held;
  }
};

template <class F, class T>
inline constexpr bool is_view<computed_view<F, T>> = true;
template <class F, class T, class... Inputs>
inline constexpr bool is_view<mapped_view<F, T, Inputs...>> = true;
template <class Table, class Indices, class Option>
inline constexpr bool is_view<gathered_view<Table, Indices, Option>> = true;
template <class Input>
inline constexpr bool is_view<first_view<Input>> = true;

template <class Table, class Indices, class Option>
inline constexpr bool has_rows<gathered_view<Table, Indices, Option>> = has_rows<Table>;
template <class F, class T, class... Inputs>
inline constexpr bool has_rows<mapped_view<F, T, Inputs...>> = (has_rows<Inputs> || ...);
template <class Input>
inline constexpr bool has_rows<first_view<Input>> = has_rows<Input>;

template <class Input>
inline constexpr bool is_first = false;
template <class Input>
inline constexpr bool is_first<first_view<Input>> = true;

template <class Input>
inline constexpr bool is_into<first_view<Input>> = is_into<Input>;
template <class Input>
inline constexpr bool is_writable<first_view<Input>> = !is_view<Input>;

// The functors of the built-in computed views.

template <class T>
struct own_position {
  WARPFIT_HOST_DEVICE T operator()(std::int64_t i) const { return detail::convert<T>(i); }
};

template <class T>
struct same_value {
  T value;

  WARPFIT_HOST_DEVICE T operator()(std::int64_t /*i*/) const { return value; }
};

struct multiples {
  std::int64_t step;

  WARPFIT_HOST_DEVICE std::int64_t operator()(std::int64_t i) const { return i * step; }
};

template <class Iterator, class T>
struct through_iterator {
  Iterator first;

  WARPFIT_CALLS_EITHER_SIDE
  WARPFIT_HOST_DEVICE T operator()(std::int64_t i) const { return *(first + i); }
};

template <class T>
using iota_view = computed_view<own_position<T>, T>;
template <class T>
using repeat_view = computed_view<same_value<T>, T>;
using equal_offsets = computed_view<multiples, std::int64_t>;

template <class Given>
auto input_of(Given&& given) {
  if constexpr (is_first<std::decay_t<Given>>) {
    auto input = detail::input_of(given.input);
    return first_view<decltype(input)>{input, given.count, given.count_memory, given.truncates};
  } else if constexpr (is_view<std::decay_t<Given>>) {
    return given;
  } else if constexpr (has_rows<std::decay_t<Given>>) {
    return detail::input_rows(given);
  } else {
    return detail::input_span(given);
  }
}

template <class Given>
using input_t = decltype(detail::input_of(std::declval<Given>()));

/// A tuple, with an input for each column of a zip.
template <class Given>
auto inputs_of(Given&& given) {
  return detail::columns_of(given, [](auto& column) { return detail::input_of(column); });
}

template <class Input>
inline constexpr bool is_stored = !is_view<Input>;
template <class Input>
inline constexpr bool is_stored<first_view<Input>> = is_stored<Input>;
template <class... Inputs>
inline constexpr bool is_stored<cuda::std::tuple<Inputs...>> = (is_stored<Inputs> && ...);

template <class Input>
inline constexpr bool is_mapped = false;
template <class F, class T, class... Inputs>
inline constexpr bool is_mapped<mapped_view<F, T, Inputs...>> = true;

template <class Input>
inline constexpr bool is_computed = false;
template <class F, class T>
inline constexpr bool is_computed<computed_view<F, T>> = true;

template <class Input>
inline constexpr bool is_gathered = false;
template <class Table, class Indices, class Option>
inline constexpr bool is_gathered<gathered_view<Table, Indices, Option>> = true;

template <class Input>
inline constexpr bool is_tuple = false;
template <class... Inputs>
inline constexpr bool is_tuple<cuda::std::tuple<Inputs...>> = true;

/// Whether there is a wf::first anywhere in it.
template <class Input>
inline constexpr bool has_count = is_first<Input>;
template <class F, class T, class... Inputs>
inline constexpr bool has_count<mapped_view<F, T, Inputs...>> = (has_count<Inputs> || ...);
template <class Table, class Indices, class Option>
inline constexpr bool has_count<gathered_view<Table, Indices, Option>> = has_count<Indices>;
template <class... Inputs>
inline constexpr bool has_count<cuda::std::tuple<Inputs...>> = (has_count<Inputs> || ...);

/// The input, cut by a count that has been checked elsewhere, or by none.
template <class Input>
first_view<Input> cut_by(const Input& input, const late_count& count) {
  return {input, count, {}, true};
}

/// The input without the wf::first around it.
template <class Input>
auto uncounted(const Input& input) {
  if constexpr (is_first<Input>) {
    return detail::uncounted(input.input);
  } else {
    return input;
  }
}

template <class Input>
using uncounted_t = decltype(detail::uncounted(std::declval<Input>()));

template <class Input>
void add_counts(late_count& count, [[maybe_unused]] const Input& input) {
  if constexpr (is_first<Input>) {
    count.add(input.count);
    detail::add_counts(count, input.input);
  } else if constexpr (is_mapped<Input>) {
    detail::add_counts(count, input.inputs);
  } else if constexpr (is_gathered<Input>) {
    detail::add_counts(count, input.indices);
  } else if constexpr (is_tuple<Input>) {
    cuda::std::apply([&](const auto&... each) { (detail::add_counts(count, each), ...); }, input);
  }
}

/// Of inputs, or tuples of them, that line up.
template <class... Inputs>
late_count count_of(const Inputs&... inputs) {
  late_count count;
  (detail::add_counts(count, inputs), ...);
  return count;
}

/// The columns of an input's rows; 1 for elements.
template <class Input>
std::int64_t width_of([[maybe_unused]] const Input& input) {
  if constexpr (!has_rows<Input>) {
    return 1;
  } else if constexpr (is_first<Input>) {
    return detail::width_of(input.input);
  } else if constexpr (is_gathered<Input>) {
    return input.table.columns;
  } else if constexpr (is_mapped<Input>) {
    constexpr std::size_t last = cuda::std::tuple_size_v<decltype(input.inputs)> - 1;
    return detail::width_of(cuda::std::get<last>(input.inputs));
  } else {
    return input.columns;
  }
}

/// The memory that an input, or a tuple of them, is known to read.
template <class Input>
auto regions_of([[maybe_unused]] const char* name, [[maybe_unused]] const Input& input) {
  if constexpr (is_first<Input>) {
    return detail::joined(detail::regions_of(name, input.input), std::array{input.count_region()});
  } else if constexpr (is_mapped<Input>) {
    return detail::regions_of(name, input.inputs);
  } else if constexpr (is_gathered<Input>) {
    return detail::apart(detail::joined(detail::regions_of("a gathered table", input.table),
                                        detail::regions_of("its indices", input.indices)));
  } else if constexpr (is_tuple<Input>) {
    return cuda::std::apply(
        [&](const auto&... each) { return detail::joined(detail::regions_of(name, each)...); },
        input);
  } else if constexpr (is_view<Input>) {
    return std::array<region, 0>{};
  } else {
    return std::array{detail::reads(name, input)};
  }
}

/// The memory of the outputs of a zip.
template <class... Ts>
std::array<region, sizeof...(Ts)> written_regions(const char* name,
                                                  const cuda::std::tuple<strided<Ts>...>& outputs) {
  return cuda::std::apply(
      [&](const auto&... each) { return std::array{detail::writes(name, each)...}; }, outputs);
}

/// A count on offsets counts their segments, of which there is one less.
template <class Offsets>
auto regions_of_offsets(const Offsets& offsets) {
  auto regions = detail::regions_of("offsets", offsets);
  for (region& r : regions) {
    if (r.bound != largest_count) r.bound = cuda::std::max<std::int64_t>(r.bound - 1, 0);
  }
  return regions;
}

/// Whether each input has the element type of its output. Only the pointers' types matter.
template <class... Ins, class... Ts>
constexpr bool have_one_type(const cuda::std::tuple<Ins...>* /*in*/,
                             const cuda::std::tuple<strided<Ts>...>* /*out*/) {
  return std::is_same_v<type_list<value_of<Ins>...>, type_list<Ts...>>;
}

/// Refuses a tuple of inputs or outputs unless all have that size.
template <class Columns>
void check_sizes(const char* operation, const char* argument, const Columns& columns,
                 const char* reference, std::int64_t expected, const char* unit = "elements") {
  cuda::std::apply(
      [&](const auto&... each) {
        (check_size(operation, argument, each.size(), reference, expected, unit), ...);
      },
      columns);
}

}  // namespace warpfit::detail
