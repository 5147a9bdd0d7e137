// Contiguous ranges: wf::span, wf::zip, and how any range becomes a span.
#pragma once

#include <cstdint>
#include <cuda/std/tuple>
#include <type_traits>
#include <utility>

#include <warpfit/core/config.hpp>
#include <warpfit/core/count.hpp>
#include <warpfit/core/detail/argument_kinds.hpp>

namespace warpfit {

/// A pointer and a count of elements, usable on the host and in kernels.
template <class T>
class span {
 public:
  using element_type = T;
  using value_type = std::remove_cv_t<T>;

  span() = default;

  template <class Integer, detail::if_integers<Integer> = 0>
  WARPFIT_HOST_DEVICE constexpr span(T* data, Integer size)
      : data_{data}, size_{static_cast<std::int64_t>(size)} {}

  template <class U, std::enable_if_t<std::is_same_v<const U, T>, int> = 0>
  WARPFIT_HOST_DEVICE constexpr span(span<U> other) : data_{other.data()}, size_{other.size()} {}

  WARPFIT_HOST_DEVICE constexpr T* data() const { return data_; }
  WARPFIT_HOST_DEVICE constexpr std::int64_t size() const { return size_; }
  WARPFIT_HOST_DEVICE constexpr bool empty() const { return size_ == 0; }
  WARPFIT_HOST_DEVICE constexpr T* begin() const { return data_; }
  WARPFIT_HOST_DEVICE constexpr T* end() const { return data_ + size_; }
  WARPFIT_HOST_DEVICE constexpr T& operator[](std::int64_t i) const { return data_[i]; }

 private:
  T* data_ = nullptr;
  std::int64_t size_ = 0;
};

namespace detail {

template <class Range>
auto span_of(Range&& range) {
  static_assert(is_range<Range>, "warpfit: this argument must be a range with data() and size()");
  // This also admits pairs and tuples, whose bytes can be copied though their assignment is not
  // trivial.
  static_assert(std::is_trivially_destructible_v<element_of<Range>>,
                "warpfit: a range's elements must be trivially copyable");
  return span<element_of<Range>>{detail::raw_pointer(range.data()), range.size()};
}

template <class Range>
auto input_span(Range&& range) {
  const auto elements = detail::span_of(range);
  return span<const typename decltype(elements)::value_type>{elements.data(), elements.size()};
}

template <class T>
constexpr void require_writable() {
  static_assert(!std::is_const_v<T>, "warpfit: an output must not be const");
}

template <class Range>
auto output_span(Range&& range) {
  const auto elements = detail::span_of(range);
  using view = decltype(elements);
  require_writable<typename view::element_type>();
  // The cast only keeps a const output from causing further errors after the one above.
  return span{const_cast<typename view::value_type*>(elements.data()), elements.size()};
}

/// Each column is a span or a view.
template <class... Columns>
struct zipped {
  cuda::std::tuple<Columns...> columns;
};

template <class... Columns>
inline constexpr bool is_zip<zipped<Columns...>> = true;
template <class... Columns>
inline constexpr bool has_view<zipped<Columns...>> = (is_view<Columns> || ...);
template <class... Columns>
inline constexpr bool is_writable<zipped<Columns...>> = (is_writable<Columns> && ...);

template <class Range>
auto span_or_view(Range&& range) {
  if constexpr (is_view<std::decay_t<Range>>) {
    return range;
  } else {
    return detail::span_of(range);
  }
}

/// The columns of a zip, or a single range, as a tuple of what `convert` makes of each.
template <class Ranges, class Convert>
auto columns_of(Ranges&& ranges, Convert convert) {
  if constexpr (is_zip<std::decay_t<Ranges>>) {
    return cuda::std::apply(
        [&](const auto&... column) { return cuda::std::make_tuple(convert(column)...); },
        ranges.columns);
  } else {
    return cuda::std::make_tuple(convert(ranges));
  }
}

/// Where each of a tuple of ranges starts.
template <class Columns>
auto pointers_of(Columns& columns) {
  return cuda::std::apply([](auto&... column) { return cuda::std::make_tuple(column.data()...); },
                          columns);
}

}  // namespace detail

/// Several ranges or views of one length as one argument. The ranges must outlive it.
template <class... Ranges>
auto zip(Ranges&&... ranges) {
  static_assert(sizeof...(Ranges) > 0, "warpfit: zip needs at least one range");
  if constexpr (detail::are_accepted<detail::argument::range<Ranges, detail::takes::views>...>()) {
    return detail::zipped<decltype(detail::span_or_view(ranges))...>{
        {detail::span_or_view(ranges)...}};
  } else {
    return detail::refused{};
  }
}

}  // namespace warpfit
