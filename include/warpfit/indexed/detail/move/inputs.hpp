// From the arguments of gather and scatter to their call.
#pragma once

#include <warpfit/core/views.hpp>
#include <warpfit/indexed/detail/move/request.hpp>
#include <warpfit/indexed/detail/move/viewed.hpp>
#include <warpfit/parts/write/view_store.hpp>
#include <warpfit/runtime/dispatch/arguments.hpp>

namespace warpfit::detail {

/// The arguments of a call, but for its values and indices, which may yet have to be stored.
template <direction Way, class Outputs, class Sequence>
struct move_arguments;

template <direction Way, class... Ts, std::size_t... K>
struct move_arguments<Way, cuda::std::tuple<strided<Ts>...>, std::index_sequence<K...>> {
  static constexpr bool gathers = Way == direction::gather;
  static constexpr const char* name = gathers ? "gather" : "scatter";
  static constexpr const char* from_name = gathers ? "table" : "in";

  /// A scatter must write a small element whole, which only a word can promise.
  static constexpr bool can_read_views =
      gathers || !((sizeof(Ts) <= 8 && pack_items<Ts> == 1) || ...);

  cuda::std::tuple<strided<Ts>...> to;
  bounds_mode mode;
  late_count count;
  std::uint64_t identity;  // of the indices, if they are a view
  std::optional<cuda::std::tuple<Ts...>> fills = {};

  /// Those of the call's option, or else those of its plan.
  template <class Option, class Indices>
  void take_fills(const Option& option, [[maybe_unused]] const Indices& indices) {
    if (const auto given = detail::fill_values<Ts...>(name, option)) fills.emplace(*given);
    if constexpr (gathers && std::is_same_v<Indices, index_argument>) {
      const plan_fills& kept = indices.plan->fills;
      if (fills || kept.empty()) return;
      check_size(name, "the plan", static_cast<std::int64_t>(kept.size()), "the table",
                 sizeof...(Ts), "fill values");
      fills.emplace(detail::plan_fill_as<Ts>(kept[K])...);
    }
  }

  template <class Policy, class... Ins, class Indices>
  void check(Policy policy, const cuda::std::tuple<Ins...>& from, const Indices& indices) const {
    detail::counts_suit_plan<Indices, cuda::std::tuple<Ins...>>();
    index_argument entries{{nullptr, detail::entries_in(indices)}, nullptr};
    if constexpr (std::is_same_v<Indices, index_argument>) entries = indices;
    const auto shape_of = [](const auto& in) {
      return region{from_name, access::read, nullptr, in.size(), detail::width_of(in)};
    };
    check_move(policy, erased({shape_of(cuda::std::get<K>(from))...}, entries).request());
    detail::check_arguments(policy, name, detail::index_regions(indices),
                            detail::regions_of(from_name, from),
                            detail::written_regions("out", to));
  }

  /// The call. It points at `fills`.
  template <class... Ins, class Indices>
  auto operator()(const cuda::std::tuple<Ins...>& from, const Indices& indices) const {
    using cuda::std::get;
    if constexpr (std::is_same_v<Indices, index_argument>) {
      return erased({detail::reads(from_name, get<K>(from))...}, indices);
    } else if constexpr (is_stored<Indices> && (is_stored<Ins> && ...)) {
      return erased({detail::reads(from_name, get<K>(from))...},
                    {detail::integers_of(indices), nullptr, identity});
    } else {
      auto checked =
          detail::checked_reader_of(indices, gathers ? get<0>(from).size() : get<0>(to).rows, mode);
      const auto columns = cuda::std::make_tuple(detail::viewed_column_of<Way>(
          get<K>(from), checked, get<K>(to), fills ? &get<K>(*fills) : nullptr)...);
      const std::int64_t widest = std::max({get<K>(to).columns * std::int64_t{sizeof(Ts)}...});
      const window_request windowed{use_of(Way), widest, widest, get<0>(to).columns > 1};
      return viewed_move<Way, decltype(checked), std::decay_t<decltype(get<K>(columns))>...>{
          name, checked, columns, count, windowed, identity};
    }
  }

 private:
  stored_move<sizeof...(K)> erased(const std::array<region, sizeof...(K)>& from,
                                   const index_argument& indices) const {
    using cuda::std::get;
    return {Way,
            {column_request{from[K], detail::writes("out", get<K>(to)),
                            fills ? &get<K>(*fills) : nullptr}...},
            indices,
            mode,
            count};
  }
};

inline namespace WARPFIT_ABI {

/// `from` is the table of a gather, or the values of a scatter.
template <direction Way, class Policy, class From, class Indices, class To, class Option>
void move_inputs(Policy policy, From& from, const Indices& indices, To& to, const Option& option) {
  const auto inputs = detail::inputs_of(from);
  auto outputs = detail::outputs_of(to);
  constexpr bool types_agree = detail::have_one_type(decltype(&inputs){}, decltype(&outputs){});
  static_assert(types_agree, "warpfit: both sides must have the same element types");
  if constexpr (types_agree) {
    using arguments =
        move_arguments<Way, decltype(outputs),
                       std::make_index_sequence<cuda::std::tuple_size_v<decltype(outputs)>>>;
    arguments given{outputs, detail::mode_of(option), detail::count_of(inputs, indices),
                    detail::identity_of_view<Indices>()};
    given.take_fills(option, indices);
    given.check(policy, inputs, indices);
    view_store store{policy, arguments::name};
    constexpr bool has_plan = std::is_same_v<Indices, index_argument>;
    detail::dispatch_inputs<arguments::can_read_views && !has_plan>(store, given.count, given,
                                                                    inputs, indices);
  }
}

}  // namespace WARPFIT_ABI

}  // namespace warpfit::detail
