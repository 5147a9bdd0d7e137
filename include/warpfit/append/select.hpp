// Copies the entries that a predicate or a mask accepts, in order, or in any order with
// wf::unordered. `in` and `out` may be zips, and then a predicate takes one argument for each
// range. By a mask they may also be rows, and only the entries that are kept are read.
#pragma once

#include <warpfit/append/detail/select_host.hpp>
#include <warpfit/core/views.hpp>
#include <warpfit/parts/write/view_store.hpp>
#include <warpfit/runtime/dispatch/arguments.hpp>
#include <warpfit/runtime/dispatch/read_back.hpp>
#include <warpfit/runtime/dispatch/room_check.hpp>
#ifdef __CUDACC__
#include <warpfit/append/detail/select_custom.cuh>
#endif
#ifdef WARPFIT_WITH_LIBRARY_PATH
#include <warpfit/append/detail/select_library.cuh>
#endif

namespace warpfit {
namespace option_types {
template <class Input>
struct mask_option {
  Input mask;
};
}  // namespace option_types

namespace detail {

using option_types::mask_option;

template <class Keep>
inline constexpr bool is_mask = false;
template <class Input>
inline constexpr bool is_mask<mask_option<Input>> = true;

/// Stands in the place of `count` in the form that does not wait. A pointer to a function is a
/// predicate.
template <class T>
inline constexpr bool is_count_argument =
    is_range<T> || is_view<std::decay_t<T>> ||
    (std::is_pointer_v<std::decay_t<T>> &&
     std::is_object_v<std::remove_pointer_t<std::decay_t<T>>>);

/// A predicate on a zip, as a mask.
template <class Keep>
struct verdict_of {
  mutable Keep keep;

  template <class... Values>
  bool operator()(const Values&... values) const {
    return static_cast<bool>(keep(values...));
  }
};

#ifdef __CUDACC__
template <class Keep>
struct device_verdict_of {
  mutable Keep keep;

  template <class... Values>
  __device__ bool operator()(const Values&... values) const {
    return static_cast<bool>(keep(values...));
  }
};

template <class Keep, class... Readers>
struct reader_value<mapped_reader<device_verdict_of<Keep>, Readers...>> : type_is<bool> {};
#else
template <class Keep>
using device_verdict_of = verdict_of<Keep>;
#endif

inline namespace WARPFIT_ABI {

template <class Reader, class Choice>
struct runner<select_call<Reader, Choice>> {
  static void on_host(host_call& host, const select_call<Reader, Choice>& call) {
    detail::select_on_host(host, call);
  }

#ifdef __CUDACC__
  static void on_gpu(gpu_call& gpu, const select_call<Reader, Choice>& call) {
#ifdef WARPFIT_WITH_LIBRARY_PATH
    if (gpu.takes(routes::cub_select)) return detail::select_with_cub(gpu, call);
#endif
    detail::select_in_tiles(gpu, call);
  }
#endif
};

template <class Policy, class... Ins, class... Ts, class Keep, std::size_t... K>
void checked_select(Policy policy, const cuda::std::tuple<Ins...>& in,
                    const cuda::std::tuple<strided<Ts>...>& out, const integer_output& matched,
                    const Keep& keep, bool is_ordered, std::index_sequence<K...> /*columns*/) {
  using cuda::std::get;
  constexpr const char* name = "select";
  const std::int64_t size = get<0>(in).size();
  const auto mask = [&] {
    if constexpr (is_mask<Keep>) {
      return cuda::std::make_tuple(keep.mask);
    } else {
      return cuda::std::tuple<>{};
    }
  }();
  detail::check_sizes(name, "in", in, "the zip's first range", size);
  detail::check_sizes(name, "out", out, "the zip's first range", get<0>(out).rows);
  detail::check_sizes(name, "the mask", mask, "in", size);
  check_size(name, "out", get<0>(out).columns, "in", detail::width_of(get<0>(in)), "columns");
  check_size(name, "count", matched.size, "the result", 1);
  detail::check_arguments(
      policy, name, detail::regions_of("in", in), detail::regions_of("the mask", mask),
      detail::writes("out", get<K>(out))..., detail::writes("count", matched.values()));

  const late_count count = detail::count_of(in, mask);
  const auto run = [&](const auto& judged, const auto& choice) {
    detail::dispatch(policy,
                     select_call<std::decay_t<decltype(judged)>, std::decay_t<decltype(choice)>>{
                         name, judged, choice, count, matched, is_ordered});
  };
  const auto run_on_columns = [&](const auto& judged, const auto&... columns) {
    run(judged,
        kept_columns<cuda::std::tuple<decltype(detail::reader_of(columns))...>,
                     cuda::std::tuple<strided<Ts>...>>{{}, {detail::reader_of(columns)...}, out});
  };
  if constexpr (!is_mask<Keep> && sizeof...(Ins) == 1) {
    run(detail::reader_of(get<0>(in)),
        kept_values<Ts..., Keep>{keep, {get<0>(out).data, get<0>(out).rows}});
  } else if constexpr (!is_mask<Keep>) {
    using verdict = std::conditional_t<std::is_same_v<Policy, host_policy>, verdict_of<Keep>,
                                       device_verdict_of<Keep>>;
    run_on_columns(detail::map_readers(in, size, verdict{keep}), get<K>(in)...);
  } else if constexpr (can_launch_on_views<Policy> && !(has_rows<Ins> || ...) &&
                       !(is_stored<std::decay_t<decltype(mask)>> && (is_stored<Ins> && ...))) {
    run_on_columns(detail::reader_of(keep.mask), get<K>(in)...);
  } else {
    view_store store{policy, name};
    const auto flags = store.stored(keep.mask, count);
    const selected_column columns[] = {{detail::reads("in", store.stored(get<K>(in), count)),
                                        detail::writes("out", get<K>(out))}...};
    select_erased(policy, {columns, sizeof...(K)},
                  {flags.data(), size, sizeof *flags.data(), false}, count, matched, is_ordered);
  }
}

}  // namespace WARPFIT_ABI
}  // namespace detail

namespace qualified {

/// For select, in place of a predicate: keeps in[i] where mask[i], a bool or an integer, is not 0.
template <class Mask>
auto where(Mask&& mask) {
  if constexpr (detail::are_accepted<detail::argument::mask<Mask, detail::takes::views>>()) {
    static_assert(std::is_integral_v<detail::value_of<Mask>>,
                  "warpfit: a mask holds bool or integers");
    return option_types::mask_option<detail::input_t<Mask&>>{detail::input_of(mask)};
  } else {
    return option_types::mask_option<span<const bool>>{};
  }
}

}  // namespace qualified

inline namespace WARPFIT_ABI {

/// Writes the count to `count`, a range of one integer of 32 or 64 bits, and does not wait. An
/// `out` that is too short is an index_error, unless it is empty or wf::truncate is given.
template <class Policy, class In, class Out, class Count, class Keep, class... Options,
          std::enable_if_t<detail::is_count_argument<Count>, int> = 0>
void select(const Policy& policy, In&& in, Out&& out, Count&& count, Keep keep,
            const Options&... /*options*/) {
  using namespace detail::takes;
  constexpr unsigned shapes = detail::is_mask<Keep> ? zips | rows : zips;
  detail::accepted_options<detail::ordering_kind, detail::room_kind>::check<Options...>();
  if constexpr (detail::are_accepted<detail::argument::in<In, views | shapes>,
                                     detail::argument::out<Out, shapes>,
                                     detail::argument::count<Count>>()) {
    const auto from = detail::inputs_of(in);
    const auto to = detail::output_rows_of_each(out);
    constexpr bool types_agree = detail::have_one_type(decltype(&from){}, decltype(&to){});
    static_assert(types_agree,
                  "warpfit: select needs an output for each input, of the same element type");
    if constexpr (types_agree) {
      const auto where = detail::policy_of(policy);
      const std::int64_t size = cuda::std::get<0>(from).size();
      const std::int64_t room = cuda::std::get<0>(to).rows;
      const auto matched = detail::integer_output_of("select", "count", count, size);
      detail::run_checking_room(
          where, "select", {detail::fault_kind::room, matched.values(), room},
          room >= size || detail::is_one_of<detail::truncate_option, Options...>, [&] {
            detail::checked_select(
                where, from, to, matched, keep,
                !detail::is_one_of<detail::unordered_option, Options...>,
                std::make_index_sequence<cuda::std::tuple_size_v<decltype(from)>>{});
          });
    }
  }
}

/// Waits, and returns the count. An `out` that is too short gets what fits.
template <class Policy, class In, class Out, class Keep, class... Options,
          std::enable_if_t<!detail::is_count_argument<Keep>, int> = 0>
std::int64_t select(const Policy& policy, In&& in, Out&& out, Keep keep,
                    const Options&... options) {
  return detail::wait_for_value<std::int64_t>(detail::policy_of(policy), "select", [&](auto count) {
    if constexpr (detail::is_one_of<detail::truncate_option, Options...>) {
      warpfit::select(policy, in, out, count, keep, options...);
    } else {
      warpfit::select(policy, in, out, count, keep, options..., warpfit::truncate);
    }
  });
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit
