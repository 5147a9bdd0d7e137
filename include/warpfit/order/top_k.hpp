// The k largest keys, in order, and their positions:
//
//   wf::top_k(gpu, wf::matrix(scores, tokens, experts), wf::matrix(best, tokens, 8),
//             wf::matrix(chosen, tokens, 8));
//
// Keys are ordered as in sort.hpp, and ties go to the lowest position. With wf::ascending the
// smallest come first. Positions count from the start of the row or the segment. Where there are
// fewer than k keys, the other positions are -1, and the rest of `best` is untouched.
#pragma once

#include <warpfit/order/sort.hpp>

namespace warpfit {
namespace detail {

struct top_k_request {
  const char* name;
  key_column keys;
  region layout;            // of the keys
  segment_offsets offsets;  // as if a matrix were dense
  region best;              // a row for each segment
  region positions;
  bool is_descending;
};

void top_k_erased(gpu_policy policy, const top_k_request& request);
void top_k_erased(host_policy policy, const top_k_request& request);

inline namespace WARPFIT_ABI {

template <class Policy, class Keys, class Offsets, class T, class Position, class... Options>
void checked_top_k(Policy policy, const char* name, const Keys& keys, const Offsets& starts,
                   const strided<T>& best, const strided<Position>& positions,
                   const Options&... options) {
  accepted_options<direction_kind>::check<Options...>();
  constexpr bool types_agree = std::is_same_v<value_of<Keys>, T>;
  static_assert(types_agree, "warpfit: 'best' must have the type of the keys");
  static_assert(are_keys<T>, "warpfit: keys are numbers of up to 64 bits");
  if constexpr (types_agree && are_keys<T>) {
    if constexpr (has_rows<Keys>) {
      check_size(name, "best", best.rows, "keys", keys.size(), "rows");
    } else if constexpr (!std::is_same_v<Offsets, whole_array>) {
      check_size(name, "best", best.rows, "offsets", detail::segments_in(starts), "rows");
    }
    check_size(name, "positions", positions.rows, "best", best.rows, "rows");
    check_size(name, "positions", positions.columns, "best", best.columns, "columns");
    const std::int64_t length = has_rows<Keys> ? detail::width_of(keys) : keys.size();
    detail::integer_output_of(name, "positions", span<Position>{}, length);
    const region to[] = {detail::writes("best", best), detail::writes("positions", positions)};
    detail::check_arguments(policy, name, detail::regions_of("keys", keys),
                            detail::regions_of_segments(starts), to[0], to[1]);

    const late_count count = detail::count_of(keys);
    view_store store{policy, name};
    const auto stored = detail::rows_of(store.stored(keys, count));
    segment_offsets offsets = detail::segments_of(name, store, starts, keys.size(), count);
    if constexpr (has_rows<Keys>) {
      offsets = segment_offsets::uniform(keys.size(), length);
      offsets.late_segments = count;
    }
    top_k_erased(policy, {name, detail::key_column_of(stored.data), detail::reads("keys", stored),
                          offsets, to[0], to[1],
                          detail::option_or<direction_kind>(descending, options...).is_descending});
  }
}

}  // namespace WARPFIT_ABI
}  // namespace detail

namespace qualified {
inline namespace WARPFIT_ABI {

/// Of an array, where k is the size of `best`. With three matrices it is of each row, and k is the
/// width of `best`.
template <class Policy, class Keys, class Best, class Positions, class... Options>
void top_k(const Policy& policy, [[maybe_unused]] Keys&& keys, [[maybe_unused]] Best&& best,
           [[maybe_unused]] Positions&& positions, const Options&... options) {
  using namespace detail::takes;
  constexpr bool is_matrix = detail::has_rows<std::decay_t<Keys>>;
  constexpr unsigned outputs = is_matrix ? only_rows : ranges;
  if constexpr (detail::are_accepted<detail::argument::of_any_type::keys<Keys, views | rows>,
                                     detail::argument::best<Best, outputs>,
                                     detail::argument::positions<Positions, outputs>>()) {
    const auto as_rows = [](const auto& out) { return is_matrix ? out : out.transposed(); };
    detail::checked_top_k(detail::policy_of(policy), "top_k", detail::input_of(keys),
                          detail::whole_array{}, as_rows(detail::output_rows(best)),
                          as_rows(detail::output_rows(positions)), options...);
  }
}

/// `best` and `positions` are matrices, with a row of k for each segment.
template <class Policy, class Keys, class Offsets, class Best, class Positions, class... Options>
void top_k_segments(const Policy& policy, [[maybe_unused]] Keys&& keys,
                    [[maybe_unused]] Offsets&& offsets, [[maybe_unused]] Best&& best,
                    [[maybe_unused]] Positions&& positions, const Options&... options) {
  using namespace detail::takes;
  if constexpr (detail::are_accepted<detail::argument::of_any_type::keys<Keys, views>,
                                     detail::argument::offsets<Offsets, views>,
                                     detail::argument::best<Best, only_rows>,
                                     detail::argument::positions<Positions, only_rows>>()) {
    detail::checked_top_k(detail::policy_of(policy), "top_k_segments", detail::input_of(keys),
                          detail::input_of(offsets), detail::output_rows(best),
                          detail::output_rows(positions), options...);
  }
}

}  // namespace WARPFIT_ABI
}  // namespace qualified
}  // namespace warpfit
