// Gather and scatter only move bytes, so their element types end here.
#pragma once

#include <array>
#include <optional>
#include <utility>

#include <warpfit/core/region.hpp>
#include <warpfit/indexed/detail/plan/index_argument.hpp>

namespace warpfit::detail {

enum class direction { gather, scatter };

constexpr window_use use_of(direction way) {
  return way == direction::gather ? window_use::gather : window_use::scatter;
}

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

/// Refuses arrays whose shapes do not agree with each other, or with the indices and their plan. Of
/// the regions, only the shapes are used.
void check_move(gpu_policy policy, const move_request& request);
void check_move(host_policy policy, const move_request& request);

/// A move_request that holds its N arrays.
template <std::size_t N>
struct stored_move {
  direction way;
  std::array<column_request, N> columns;
  index_argument indices;
  bounds_mode mode;
  late_count count;

  move_request request() const { return {way, detail::span_of(columns), indices, mode, count}; }

  template <class Policy>
  void run(Policy policy) const {
    move_erased(policy, request());
  }
};

}  // namespace warpfit::detail
