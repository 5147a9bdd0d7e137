// A gather or a scatter whose indices or values are a view, or whose output is a wf::into. Its only
// route is `direct`.
#pragma once

#include <cuda/std/tuple>

#include <warpfit/indexed/detail/move/request.hpp>
#include <warpfit/parts/read/reader_of.hpp>
#include <warpfit/parts/write/memory_sink.hpp>
#include <warpfit/runtime/dispatch/dispatch.hpp>

#ifdef __CUDACC__
#include <warpfit/indexed/detail/move/kernel.cuh>
#endif

namespace warpfit::detail {

/// One array of such a call: its values, and where they go.
template <class Reader, class Sink>
struct viewed_column {
  Reader from;
  Sink to;
};

/// A gather's indices are also part of each column's reader.
template <direction Way, class Indices, class... Columns>
struct viewed_move {
  const char* name;
  Indices indices;
  cuda::std::tuple<Columns...> columns;
  late_count count;
  window_request windowed;
  std::uint64_t identity;  // see sample_memo

  std::int64_t work() const { return indices.size(); }
  ranking rank(const thresholds& /*card*/) const { return ranking{}.then(routes::direct); }
  std::string signature() const {
    return concat(type_names<Indices, Columns...>(), ",c", cuda::std::get<0>(columns).to.columns());
  }

  bool prefers_memory(gpu_policy policy) const {
    return !count.is_set() && suits_windows(policy, indices, windowed, identity);
  }
};

/// `from` is the table of a gather, or the values of a scatter. `fill` may be null.
template <direction Way, class From, class Indices, class Output>
auto viewed_column_of(const From& from, [[maybe_unused]] const Indices& indices, const Output& to,
                      [[maybe_unused]] const value_of<Output>* fill) {
  if constexpr (Way == direction::scatter) {
    return viewed_column<reader_t<From>, sink_t<Output>>{detail::reader_of(from),
                                                         detail::sink_of(to)};
  } else {
    gathered_reader<reader_t<From>, Indices> chosen{detail::reader_of(from), indices};
    if (fill != nullptr) detail::overwrite(chosen.fill.value.at[0], *fill);
    return viewed_column<decltype(chosen), sink_t<Output>>{chosen, detail::sink_of(to)};
  }
}

#ifdef __CUDACC__
inline namespace WARPFIT_ABI {

template <direction Way, class Indices, class... Columns>
struct runner<viewed_move<Way, Indices, Columns...>> {
  using call_type = viewed_move<Way, Indices, Columns...>;

  static void on_gpu(gpu_call& gpu, const call_type& call) {
    cuda::std::apply([&](const auto&... column) { (launch(gpu, call, column), ...); },
                     call.columns);
  }

  /// N is 0 until the width of a pack has been chosen.
  template <int N = 0, class Reader, class Sink>
  static void launch(gpu_call& gpu, const call_type& call,
                     const viewed_column<Reader, Sink>& column) {
    using value = typename Sink::value;
    if constexpr (N == 0) {
      constexpr int n = Reader::is_matrix ? pack_items<value> : 1;
      if (detail::reads_packs<n>(column.from) && column.to.template can_pack<n>())
        return launch<n>(gpu, call, column);
      launch<1>(gpu, call, column);
    } else {
      using targets = std::conditional_t<Way == direction::gather, in_order, Indices>;
      constexpr fitted::move_loop loop = fitted::moves::views(sizeof(pack<value, N>));
      const std::int64_t packs = column.to.columns() / N;
      const move_packs<N, std::int64_t, Reader::is_matrix, Reader, targets, Sink> move{
          column.from, detail::targets_of<Way>(call.indices), column.to,
          divider<std::int64_t>{packs}};
      detail::launch_move<loop.batch>(gpu, move, call.work() * packs, loop,
                                      call.count.of_items(call.work(), packs));
    }
  }
};

}  // namespace WARPFIT_ABI
#endif

}  // namespace warpfit::detail
