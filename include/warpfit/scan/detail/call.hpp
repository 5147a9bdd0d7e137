// The one call behind scan, scan_segments and make_offsets.
#pragma once

#include <warpfit/core/into.hpp>
#include <warpfit/parts/balance/offsets.hpp>
#include <warpfit/parts/read/reader_of.hpp>
#include <warpfit/parts/reducers/bind_reducer.hpp>
#include <warpfit/parts/reducers/either_extreme.hpp>
#include <warpfit/runtime/dispatch/dispatch.hpp>

namespace warpfit::detail {

/// The sum of make_offsets. It saturates, so that no end wraps back into range.
template <class Out>
struct length_sum : builtin_reducer {
  static constexpr const char* name = "lengths";
  static constexpr std::uint64_t most = cuda::std::numeric_limits<Out>::max();

  WARPFIT_HOST_DEVICE std::uint64_t identity() const { return 0; }
  template <class Length>
  WARPFIT_HOST_DEVICE std::uint64_t take(std::uint64_t start, Length length,
                                         std::int64_t /*index*/) const {
    return merge(start, static_cast<std::uint64_t>(length));  // a negative one is past any end
  }
  WARPFIT_HOST_DEVICE std::uint64_t merge(std::uint64_t a, std::uint64_t b) const {
    return a + b < a ? UINT64_MAX : a + b;
  }
  WARPFIT_HOST_DEVICE Out finish(std::uint64_t end) const { return static_cast<Out>(end); }

  /// Whether this is the first bad length, which holds for one at most.
  WARPFIT_HOST_DEVICE static bool fails(std::uint64_t start, std::uint64_t end) {
    return start <= most && end > most;
  }
  template <class Length>
  WARPFIT_HOST_DEVICE static void report(std::uint64_t start, Length length, std::int64_t position,
                                         const fault_reporter& faults) {
    faults.report(fault_kind::length, position, static_cast<std::int64_t>(length),
                  std::is_unsigned_v<Length>, 0, static_cast<std::int64_t>(most - start));
  }
};

template <class R>
inline constexpr bool checks_lengths = false;
template <class Out>
inline constexpr bool checks_lengths<length_sum<Out>> = true;

/// Without `Segmented`, the offsets are those of the whole input, and `out` may have one entry more
/// for the total. `Output` is a span, or a wf::into.
template <class Reader, class Reducer, class Output, bool Segmented>
struct scan_call {
  using value = value_of<Output>;

  const char* name;
  Reader in;
  segment_offsets offsets;
  Reducer reducer;
  Output out;
  bool is_exclusive;

  WARPFIT_HOST_DEVICE bool has_total() const { return !Segmented && out.size() > in.size(); }

  WARPFIT_CALLS_EITHER_SIDE
  WARPFIT_HOST_DEVICE value result(const state_t<Reducer>& before,
                                   const state_t<Reducer>& after) const {
    return detail::finish_as<value>(reducer, is_exclusive ? before : after);
  }

  WARPFIT_HOST_DEVICE void put(std::int64_t position, const value& done) const {
    if constexpr (is_into<Output>) {
      out.put(position, 0, done);
    } else {
      detail::overwrite(out[position], done);
    }
  }

  /// The same call, in a type that a minimum of an array shares with its maximum.
  auto sharing_kernels() const {
    if constexpr (is_memory<Reader>) {
      const auto shared = detail::for_kernels(reducer);
      return scan_call<Reader, std::decay_t<decltype(shared)>, Output, Segmented>{
          name, in, offsets, shared, out, is_exclusive};
    } else {
      return *this;
    }
  }

  std::int64_t work() const { return in.size(); }
  ranking rank(const thresholds& /*card*/) const {
    return ranking{}.then(routes::tiles).then(routes::cub_scan);
  }
  std::string signature() const {
    return concat(type_name<typename named_as<Reader>::type>(), ',', reducer_name<Reducer>(), ',',
                  type_name<value>(), Segmented ? concat(",s", bits_of(offsets.count)) : "");
  }
};

template <class T, class Reducer, class Out, bool Segmented>
inline constexpr bool is_precompiled<scan_call<memory_reader<T>, Reducer, span<Out>, Segmented>> =
    is_stock_reduction<T, Reducer, Out>;

/// make_offsets for stored lengths of any type.
void make_offsets_erased(gpu_policy policy, const integer_array& lengths, const late_count& count,
                         const integer_output& offsets);

}  // namespace warpfit::detail
