// The `indices` of an indexed operation: a range, a view or a plan.
#pragma once

#include <warpfit/indexed/index_plan.hpp>
#include <warpfit/parts/windows/windows.hpp>

namespace warpfit::detail {

/// A plan does not know its element type, and bins its indices for words up to this size.
inline constexpr int planned_word = 4;

/// What a plan holds. Every index in it is in range or `absent`.
struct plan_view {
  static constexpr int on_host = -1;

  int device;
  std::int64_t table_size;
  bounds_mode mode;
  plan_fills fills;
  use_option use;
  std::int64_t size;
  std::uint64_t filling;  // differs for every filling of every plan

  // For gather.
  integer_array indices;
  binned_indices bins;  // without a verdict where windows cannot gain

  // For the scatters.
  integer_array winners;  // the indices, absent where a later position has the same one

  // The positions sorted stably by index, in groups of one index each; some groups are empty.
  integer_array order;
  integer_array offsets;
  integer_array destinations;  // each group's index, unless there is a group for every row
};

struct index_argument {
  integer_array values;
  const plan_view* plan;
  std::uint64_t identity = 0;  // see sample_memo
};

template <class Indices>
auto index_regions(const Indices& indices) {
  if constexpr (std::is_same_v<Indices, index_argument>) {
    return std::array{reads("indices", indices.values)};
  } else {
    return detail::regions_of("indices", indices);
  }
}

/// `indices` as an input, or as the plan that it is.
template <class... Options, class Indices>
auto index_input_of(Indices&& indices) {
  if constexpr (std::is_same_v<std::decay_t<Indices>, index_plan>) {
    static_assert(!(is_one_of<Options, skip_option, clamp_option> || ...),
                  "warpfit: a plan takes wf::skip and wf::clamp when it is built");
    const plan_view& plan = view_of(indices);
    return index_argument{plan.use.gathers ? plan.indices : plan.winners, &plan, plan.filling};
  } else {
    return detail::input_of(indices);
  }
}

inline std::int64_t entries_in(const index_argument& indices) { return indices.values.size; }
template <class Input>
std::int64_t entries_in(const Input& indices) {
  return indices.size();
}

/// Tells the views of one type from others, wherever they are stored.
template <class Input>
std::uint64_t identity_of_view() {
  return is_stored<Input> ? 0 : typeid(Input).hash_code() | 1;
}

/// False, after a message, for a plan beside anything that has a count.
template <class Indices, class Values>
constexpr bool counts_suit_plan() {
  constexpr bool suit = !std::is_same_v<Indices, index_argument> || !has_count<Values>;
  static_assert(suit, "warpfit: a plan holds all of its entries, so it does not go with wf::first");
  return suit;
}

/// Refuses a plan, if there is one, from another side, for a table of another size, or without the
/// part that is `needed`.
void check_plan(gpu_policy policy, const char* operation, const plan_view* plan, const char* table,
                std::int64_t table_size, use_option needed);
void check_plan(host_policy policy, const char* operation, const plan_view* plan, const char* table,
                std::int64_t table_size, use_option needed);

}  // namespace warpfit::detail
