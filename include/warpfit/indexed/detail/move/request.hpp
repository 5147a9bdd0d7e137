// Gather and scatter only move bytes, so their element types end here.
#pragma once

#include <array>
#include <optional>
#include <utility>

#include <warpfit/core/region.hpp>
#include <warpfit/indexed/detail/plan/index_argument.hpp>

namespace warpfit::detail {

enum class direction { gather, scatter };

struct column_request {
  region from;
  region to;
  const void* fill;  // one element; null without wf::fill_with
};

struct move_request {
  direction way;
  span<const column_request> columns;
  index_argument indices;
  bounds_mode mode;
  late_count count;
};

void move_erased(gpu_policy policy, const move_request& request);
void move_erased(host_policy policy, const move_request& request);

/// A gather on the call's own route, as one step of another operation.
void gather_elements(gpu_call& gpu, const void* table, const checked_indices& indices, void* out,
                     int element_bytes, std::uint64_t identity);

template <class Policy, class... Ts, class Option, std::size_t... K>
void request_columns(Policy policy, direction way,
                     const cuda::std::tuple<strided<const Ts>...>& from,
                     const index_argument& indices, const cuda::std::tuple<strided<Ts>...>& to,
                     const Option& option, const late_count& count,
                     std::index_sequence<K...> /*columns*/) {
  auto fills = detail::fill_values<Ts...>("gather", option);
  const bool gathers = way == direction::gather;
  if (gathers && !fills && indices.plan != nullptr && !indices.plan->fills.empty()) {
    const plan_fills& kept = indices.plan->fills;
    check_size("gather", "the plan", static_cast<std::int64_t>(kept.size()), "the table",
               sizeof...(Ts), "fill values");
    fills.emplace(detail::plan_fill_as<Ts>(kept[K])...);
  }
  const std::array columns{
      column_request{detail::reads(gathers ? "table" : "in", cuda::std::get<K>(from)),
                     detail::writes("out", cuda::std::get<K>(to)),
                     fills ? &cuda::std::get<K>(*fills) : nullptr}...};
  move_erased(policy, {way, detail::span_of(columns), indices, detail::mode_of(option), count});
}

}  // namespace warpfit::detail
