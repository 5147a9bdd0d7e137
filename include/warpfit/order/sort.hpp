// Stable sorts, of a whole array or within each segment:
//
//   wf::sort(gpu, keys, sorted, wf::carry(wf::iota<int>(n), order));
//   wf::sort_segments(gpu, keys, offsets, keys, wf::descending);   // in place
//
// Keys are numbers of up to 64 bits. All NaNs are equal and above +inf, the two zeros are equal,
// and keys keep their bits. An output may be exactly its own input. The host never waits.
#pragma once

#include <warpfit/core/carry.hpp>
#include <warpfit/core/views.hpp>
#include <warpfit/order/options.hpp>
#include <warpfit/parts/balance/offsets.hpp>
#include <warpfit/parts/read/key_column.hpp>
#include <warpfit/parts/write/view_store.hpp>
#include <warpfit/runtime/dispatch/arguments.hpp>

namespace warpfit {
namespace detail {

/// An array that moves with the keys. Where `from` has no data, it stands for the positions.
struct carried_array {
  region from;
  region to;
};

struct sort_request {
  static constexpr int any_bits = -1;

  const char* name;
  span<const key_column> keys;
  span<const carried_array> carried;
  segment_offsets offsets;
  bool is_descending;
  int bits = any_bits;
};

void sort_erased(gpu_policy policy, const sort_request& request);
void sort_erased(host_policy policy, const sort_request& request);

/// Stands for the offsets of a call that takes the whole array as one segment.
struct whole_array {};

inline namespace WARPFIT_ABI {

template <class Offsets>
auto regions_of_segments([[maybe_unused]] const Offsets& offsets) {
  if constexpr (std::is_same_v<Offsets, whole_array>) {
    return std::array<region, 0>{};
  } else {
    return detail::apart(detail::regions_of_offsets(offsets));
  }
}

template <class Store, class Offsets>
segment_offsets segments_of([[maybe_unused]] const char* operation, [[maybe_unused]] Store& store,
                            [[maybe_unused]] const Offsets& offsets, std::int64_t size,
                            const late_count& count) {
  if constexpr (std::is_same_v<Offsets, whole_array>) {
    return segment_offsets::whole(size, count);
  } else {
    return detail::offsets_of(operation, store, offsets, size, count);
  }
}

template <class Store, class Input, class T>
carried_array carried_array_of([[maybe_unused]] Store& store, [[maybe_unused]] const Input& in,
                               const strided<T>& out, [[maybe_unused]] const late_count& count) {
  const region to = detail::writes("the carried output", out);
  if constexpr (is_integer<T> && std::is_same_v<uncounted_t<Input>, iota_view<T>>) {
    return {{}, to};
  } else {
    return {detail::reads("the carried input", store.stored(in, count)), to};
  }
}

template <class Policy, class... Keys, class... Ts, class Offsets, class Carry, std::size_t... K,
          std::size_t... C>
void checked_sort(Policy policy, sort_request request, const cuda::std::tuple<Keys...>& keys,
                  const Offsets& offsets, const cuda::std::tuple<strided<Ts>...>& sorted,
                  const Carry& carry, std::index_sequence<K...> /*keys*/,
                  std::index_sequence<C...> carried_columns) {
  using cuda::std::get;
  const char* name = request.name;
  const std::int64_t size = get<0>(keys).size();
  detail::check_sizes(name, "keys", keys, "the zip's first range", size);
  detail::check_sizes(name, "sorted", sorted, "keys", size);
  detail::check_carried(name, carry.in, carry.out, size, carried_columns);
  detail::check_arguments(policy, name, detail::regions_of("keys", keys),
                          detail::regions_of("the carried input", carry.in),
                          detail::regions_of_segments(offsets),
                          detail::writes_in_place("sorted", get<K>(sorted))...,
                          detail::writes_in_place("the carried output", get<C>(carry.out))...);
  const late_count count = detail::count_of(keys, carry.in);
  view_store store{policy, name};
  const std::array columns{
      detail::key_column_of(store.stored(get<K>(keys), count).data(), get<K>(sorted).data)...};
  const std::array<carried_array, sizeof...(C)> carried{
      detail::carried_array_of(store, get<C>(carry.in), get<C>(carry.out), count)...};
  request.keys = detail::span_of(columns);
  request.carried = {carried.data(), carried.size()};
  request.offsets = detail::segments_of(name, store, offsets, size, count);
  sort_erased(policy, request);
}

template <class Policy, class... Keys, class Offsets, class... Ts, class... Options>
void request_sort(Policy policy, const char* name, const cuda::std::tuple<Keys...>& keys,
                  const Offsets& offsets, const cuda::std::tuple<strided<Ts>...>& sorted,
                  const Options&... options) {
  constexpr bool types_agree = std::is_same_v<type_list<value_of<Keys>...>, type_list<Ts...>>;
  static_assert(types_agree, "warpfit: 'sorted' must have the types of the keys");
  static_assert(are_keys<Ts...>,
                "warpfit: keys are numbers of up to 64 bits, or a zip of up to 16 bytes of them");
  static_assert(
      !is_one_of<bits_option, Options...> || (sizeof...(Ts) == 1 && (is_integer<Ts> && ...)),
      "warpfit: wf::bits goes with one array of integer keys");
  if constexpr (types_agree && are_keys<Ts...>) {
    const auto carry = detail::carry_among(options...);
    detail::checked_sort(
        policy,
        {name,
         {},
         {},
         {},
         detail::option_or<direction_kind>(ascending, options...).is_descending,
         detail::option_or<bits_kind>(bits_option{sort_request::any_bits}, options...).bits},
        keys, offsets, sorted, carry, std::index_sequence_for<Ts...>{},
        std::make_index_sequence<cuda::std::tuple_size_v<decltype(carry.in)>>{});
  }
}

}  // namespace WARPFIT_ABI
}  // namespace detail

namespace qualified {
inline namespace WARPFIT_ABI {

/// The keys may be a zip of up to 16 bytes, whose first array decides first. The options are
/// wf::carry, wf::descending and wf::bits.
template <class Policy, class Keys, class Sorted, class... Options>
void sort(const Policy& policy, [[maybe_unused]] Keys&& keys, [[maybe_unused]] Sorted&& sorted,
          const Options&... options) {
  using namespace detail::takes;
  detail::accepted_options<detail::carry_kind, detail::direction_kind,
                           detail::bits_kind>::check<Options...>();
  if constexpr (detail::are_accepted<detail::argument::of_any_type::keys<Keys, views | zips>,
                                     detail::argument::sorted<Sorted, zips>>()) {
    detail::request_sort(detail::policy_of(policy), "sort", detail::inputs_of(keys),
                         detail::whole_array{}, detail::output_rows_of_each(sorted), options...);
  }
}

/// Positions outside all segments are left alone. The options are wf::carry and wf::descending.
template <class Policy, class Keys, class Offsets, class Sorted, class... Options>
void sort_segments(const Policy& policy, [[maybe_unused]] Keys&& keys,
                   [[maybe_unused]] Offsets&& offsets, [[maybe_unused]] Sorted&& sorted,
                   const Options&... options) {
  using namespace detail::takes;
  detail::accepted_options<detail::carry_kind, detail::direction_kind>::check<Options...>();
  if constexpr (detail::are_accepted<detail::argument::of_any_type::keys<Keys, views>,
                                     detail::argument::offsets<Offsets, views>,
                                     detail::argument::sorted<Sorted>>()) {
    detail::request_sort(detail::policy_of(policy), "sort_segments", detail::inputs_of(keys),
                         detail::input_of(offsets), detail::output_rows_of_each(sorted),
                         options...);
  }
}

}  // namespace WARPFIT_ABI
}  // namespace qualified
}  // namespace warpfit
