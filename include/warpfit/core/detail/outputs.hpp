// What an operation asks of its `out`.
//
// It works on an "output", which is a strided, or what wf::into or wf::into_rows returns. A zip of
// arrays becomes a wf::into of tuples. The count of a wf::first around `out` is taken apart from
// it.
#pragma once

#include <warpfit/core/detail/view_types.hpp>
#include <warpfit/core/into.hpp>

namespace warpfit::detail {

template <class... Ts>
struct store_in_each {
  cuda::std::tuple<strided<Ts>...> arrays;

  WARPFIT_HOST_DEVICE void operator()(std::int64_t i,
                                      const cuda::std::tuple<Ts...>& results) const {
    store(i, results, std::index_sequence_for<Ts...>{});
  }

 private:
  template <std::size_t... K>
  WARPFIT_HOST_DEVICE void store(std::int64_t i, const cuda::std::tuple<Ts...>& results,
                                 std::index_sequence<K...> /*all*/) const {
    (detail::overwrite(cuda::std::get<K>(arrays).data[i], cuda::std::get<K>(results)), ...);
  }
};

template <class... Ts>
using zipped_output = into_output<cuda::std::tuple<Ts...>, store_in_each<Ts...>, false>;

template <class... Ts>
zipped_output<Ts...> output_into_each(const cuda::std::tuple<strided<Ts>...>& arrays) {
  return {{arrays}, cuda::std::get<0>(arrays).rows, 1};
}

/// A tuple, with the memory of each column of a zip.
template <class Out>
auto outputs_of(Out&& out) {
  return detail::columns_of(out, [](auto& column) {
    if constexpr (is_first<std::decay_t<decltype(column)>>) {
      return detail::output_rows(column.input);
    } else {
      return detail::output_rows(column);
    }
  });
}

template <class Out>
auto output_of(Out&& out) {
  using type = std::decay_t<Out>;
  if constexpr (is_first<type>) {
    return detail::output_of(out.input);
  } else if constexpr (is_into<type>) {
    return out;
  } else if constexpr (is_zip<type>) {
    return detail::output_into_each(detail::outputs_of(out));
  } else {
    return detail::output_rows(out);
  }
}

/// The same where `out` is no matrix, and memory is wanted as a span.
template <class Out>
auto array_output_of(Out&& out) {
  if constexpr (is_first<std::decay_t<Out>>) {
    return detail::array_output_of(out.input);
  } else if constexpr (is_into<std::decay_t<Out>>) {
    return out;
  } else {
    return detail::output_span(out);
  }
}

template <class Output>
auto regions_of_output(const char* /*operation*/, [[maybe_unused]] const Output& out) {
  if constexpr (is_into<Output>) {
    return std::array<region, 0>{};
  } else {
    return std::array{detail::writes("out", out)};
  }
}

/// It refuses arrays that differ in size.
template <class... Ts>
auto regions_of_output(const char* operation, const zipped_output<Ts...>& out) {
  detail::check_sizes(operation, "out", out.f.arrays, "the zip's first range", out.rows);
  return detail::written_regions("out", out.f.arrays);
}

/// An input that lines up with `out`, cut by the counts of that.
template <std::size_t K = 0, class Input, class Out>
auto counted_like(const Input& input, [[maybe_unused]] const Out& out) {
  if constexpr (is_first<Out>) {
    return first_view<Input>{input, out.count, out.count_memory, out.truncates};
  } else if constexpr (is_zip<Out>) {
    if constexpr (K == cuda::std::tuple_size_v<decltype(out.columns)>) {
      return input;
    } else {
      return detail::counted_like<K + 1>(
          detail::counted_like(input, cuda::std::get<K>(out.columns)), out);
    }
  } else {
    return input;
  }
}

/// The slots of an output that indices lead into. It is a view, for count_of and regions_of.
template <class Out>
auto slots_of(const Out& out, std::int64_t size) {
  return detail::counted_like(iota_view<std::int64_t>{{}, size}, out);
}

template <class T>
strided<T> column_of(const strided<T>& out, std::int64_t column) {
  return {out.data + column * out.column_stride, out.rows, 1, out.row_stride, 1};
}

template <class T, class F, bool IsMatrix>
into_output<T, F, IsMatrix> column_of(const into_output<T, F, IsMatrix>& out, std::int64_t column) {
  return {out.f, out.rows, 1, column};
}

}  // namespace warpfit::detail
