#pragma once

#include <tuple>

#include <warpfit/append/append_view.hpp>
#include <warpfit/append/detail/append_counter.hpp>
#include <warpfit/runtime/buffer.hpp>

namespace warpfit {
namespace option_types {
struct origins_option {};
}  // namespace option_types

namespace detail {
using namespace option_types;  // NOLINT(google-build-using-namespace)
}  // namespace detail

/// For append_buffer: each slot also records the block and the thread that wrote it.
inline constexpr option_types::origins_option record_origins{};

/// Room for an unknown number of results, with a separate array for each column type. Appends past
/// the capacity are counted and dropped. size(), attempted() and overflowed() wait for the stream.
template <class... Ts>
class append_buffer {
  static_assert(sizeof...(Ts) > 0, "warpfit: an append_buffer needs at least one column type");

 public:
  template <class Policy, class Integer, detail::if_integers<Integer> = 0>
  append_buffer(const Policy& policy, Integer capacity)
      : columns_{
            buffer<Ts>{policy, detail::checked_count("append_buffer", "capacity", capacity)}...},
        counter_{policy} {}

  template <class Policy, class Integer, detail::if_integers<Integer> = 0>
  append_buffer(const Policy& policy, Integer capacity, option_types::origins_option /*record*/)
      : append_buffer{policy, capacity} {
    origins_ = buffer<append_origin>{policy, capacity};
  }

  append_view<Ts...> view() {
    const auto pointers = [](auto&... column) { return cuda::std::make_tuple(column.data()...); };
    return {std::apply(pointers, columns_), origins_.data(), counter_.data(), capacity()};
  }

  std::int64_t capacity() const { return std::get<0>(columns_).size(); }

  /// The number of filled slots. Every column of those has been written.
  std::int64_t size() const { return cuda::std::min<std::int64_t>(attempted(), capacity()); }

  /// The number of appends, including those that were dropped. It is the capacity to try again
  /// with.
  std::int64_t attempted() const { return counter_.read(); }

  bool overflowed() const { return attempted() > capacity(); }

  /// attempted() as a range of one integer, for wf::first. It does not wait.
  span<const unsigned long long> count() const { return {counter_.data(), 1}; }

  /// The whole capacity of column K. It does not wait.
  template <std::size_t K>
  auto column() {
    return detail::span_of(std::get<K>(columns_));
  }
  template <std::size_t K>
  auto column() const {
    return detail::span_of(std::get<K>(columns_));
  }

  /// The block and thread that wrote each slot. It is empty without wf::record_origins.
  span<const append_origin> origins() const { return detail::span_of(origins_); }

  /// Empties the buffer, in stream order. The call can be captured into a graph.
  void clear() { counter_.clear(); }

 private:
  std::tuple<buffer<Ts>...> columns_;
  buffer<append_origin> origins_;
  detail::append_counter counter_;
};

}  // namespace warpfit
