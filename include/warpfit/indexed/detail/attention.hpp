// The options wf::softmax_weights and wf::log_totals of gather_reduce, and the call that they make.
//
// It is a call on bags like any other. Its table is the caller's, with a few neighbouring columns
// taken as one entry, so that they share a state of the attention_reducer.
#pragma once

#include <warpfit/reduce/detail/segments/runner.hpp>

namespace warpfit {
namespace option_types {

struct softmax_kind;

template <class Input>
struct stored_softmax_option {
  using kind = softmax_kind;
  Input values;
};

template <class F>
struct computed_softmax_option {
  using kind = softmax_kind;
  std::int64_t heads;
  F f;
};

struct log_totals_kind;

template <class T>
struct log_totals_option {
  using kind = log_totals_kind;
  detail::strided<T> out;
};

}  // namespace option_types

namespace detail {

template <class Option>
inline constexpr bool is_computed_softmax = false;
template <class F>
inline constexpr bool is_computed_softmax<computed_softmax_option<F>> = true;

/// What f returns; float if it hides that.
template <class F>
constexpr auto choose_score() {
  if constexpr (hides_result<F>) {
    return type_is<float>{};
  } else {
    return type_is<std::decay_t<
        cuda::std::invoke_result_t<const F&, std::int64_t, std::int64_t, std::int64_t>>>{};
  }
}

/// It hands the `Width` results of each state to `inner`; see sink.hpp.
template <class Inner, int Width, class Total>
struct attention_sink : finishing_sink<attention_sink<Inner, Width, Total>, typename Inner::value> {
  Inner inner;
  strided<Total> log_totals;  // without data if they are not wanted
  divider<std::int64_t> by_head_width;

  WARPFIT_HOST_DEVICE std::int64_t columns() const { return inner.columns() / Width; }
  WARPFIT_HOST_DEVICE const auto& rows() const { return inner; }
  auto& rows() { return inner; }

  template <int N>
  static bool can_pack() {
    return N == 1;
  }

  template <class R>
  WARPFIT_HOST_DEVICE void store(const R& reducer, std::int64_t bag, std::int64_t column,
                                 const state_t<R>& state) const {
    store_log_total<R>(bag, column, state);
    const auto results = reducer.finish(state);
    for (int k = 0; k < Width; ++k)
      inner.store(sum_reducer<decltype(state.total)>{}, bag, column * Width + k, results.at[k]);
  }

#ifdef __CUDACC__
  template <int N, class R>
  __device__ __forceinline__ void store_pack(const R& reducer, std::int64_t bag,
                                             std::int64_t column,
                                             const bundle<state_t<R>, N>& states) const {
    static_assert(N == 1);
    store_log_total<R>(bag, column, states.at[0]);
    inner.template store_pack<Width>(sum_reducer<decltype(states.at[0].total)>{}, bag,
                                     column * Width, reducer.finish(states.at[0]));
  }
#endif

 private:
  template <class R>
  WARPFIT_HOST_DEVICE void store_log_total(std::int64_t bag, std::int64_t column,
                                           const state_t<R>& state) const {
    if (log_totals.data == nullptr) return;
    if (const auto [head, within_head] = by_head_width.divide(column); within_head == 0)
      log_totals(bag, head) = detail::convert<Total>(R::log_total(state));
  }
};

template <class Inner, int Width, class Total>
inline constexpr bool wants_rows<attention_sink<Inner, Width, Total>> = wants_rows<Inner>;

template <class T, class F, class Sink, class Total>
struct attention_request {
  const char* name;
  strided<const T> table;
  checked_indices indices;
  segment_offsets offsets;
  std::int64_t heads;
  F score;
  Sink sink;
  strided<Total> log_totals;

  template <int Width>
  bool can_pack() const {
    return detail::rows_are_packs<Width>(table) && table.columns / heads % Width == 0 &&
           sink.template can_pack<Width>();
  }

  template <class Entry, int Width>
  auto call() const {
    using given = typename decltype(detail::choose_score<F>())::type;
    using acc = wider_t<wider_t<given, T>, wider_t<Total, typename Sink::value>>;
    const strided<const Entry> entries{reinterpret_cast<const Entry*>(table.data), table.rows,
                                       table.columns / Width, table.row_stride / Width,
                                       table.column_stride};
    auto bags = detail::bag_of<true>(entries, indices);
    // The score of a bad index is not asked for, since f may well read through that index.
    if (!indices.clamps()) bags.indices.highest_taken = bags.indices.last_row;
    const divider<std::int64_t> by_head_width{std::max<std::int64_t>(entries.columns / heads, 1)};
    return segments_call{
        name, scored_bag_reader<F, acc, Entry>{{{score, by_head_width}, bags}, indices.size(), {}},
        offsets, attention_reducer<T, Width, acc>{},
        attention_sink<Sink, Width, Total>{{}, sink, log_totals, by_head_width}};
  }
};

inline namespace WARPFIT_ABI {

template <class Policy, class T, class F, class Sink, class Total>
void attend(Policy policy, const attention_request<T, F, Sink, Total>& request) {
  constexpr int width = pack_items<T>;
  using wide =
      std::conditional_t<std::is_same_v<Policy, gpu_policy>, pack_bits<T, width>, pack<T, width>>;
  if (request.template can_pack<width>())
    return detail::dispatch(policy, request.template call<wide, width>());
  detail::dispatch(policy, request.template call<T, 1>());
}

}  // namespace WARPFIT_ABI
}  // namespace detail

namespace qualified {

/// For gather_reduce with sum: each entry's weight is the softmax of its score within its bag.
/// `scores` has one for each of the indices, or a row with one for each head, as in wf::weights.
template <class Scores>
auto softmax_weights([[maybe_unused]] Scores&& scores) {
  using namespace detail::takes;
  if constexpr (detail::are_accepted<detail::argument::scores<Scores, views | rows>>()) {
    return option_types::stored_softmax_option<detail::input_t<Scores&>>{detail::input_of(scores)};
  } else {
    return option_types::stored_softmax_option<detail::refused>{};
  }
}

/// The same with scores that are never stored: f(bag, position, head), all of std::int64_t. It must
/// be pure, and may be called several times for an entry, but not for one that is skipped.
template <class Heads, class F, detail::if_integers<Heads> = 0>
auto softmax_weights(Heads heads, [[maybe_unused]] F f) {
  constexpr bool is_callable = detail::takes_results<F, std::int64_t, std::int64_t, std::int64_t>();
  static_assert(is_callable,
                "warpfit: wf::softmax_weights(heads, f) calls a const f(bag, position, head)");
  if constexpr (is_callable) {
    return option_types::computed_softmax_option<F>{
        detail::checked_count("softmax_weights", "heads", heads), f};
  } else {
    return option_types::stored_softmax_option<detail::refused>{};
  }
}

/// Beside wf::softmax_weights: `out` gets the log_sum_exp of each bag's scores, with a column for
/// each head.
template <class Out>
auto log_totals([[maybe_unused]] Out&& out) {
  if constexpr (detail::are_accepted<detail::argument::log_totals<Out, detail::takes::rows>>()) {
    return option_types::log_totals_option<detail::value_of<Out>>{detail::output_rows(out)};
  } else {
    return option_types::log_totals_option<float>{};
  }
}

}  // namespace qualified
}  // namespace warpfit
