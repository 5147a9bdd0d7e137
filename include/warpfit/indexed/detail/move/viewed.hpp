// A gather or a scatter whose indices or values are a view. Its only route is `direct`.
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
template <class Reader, class T>
struct viewed_column {
  Reader from;
  memory_sink<T> to;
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
template <direction Way, class From, class Indices, class T>
auto viewed_column_of(const From& from, [[maybe_unused]] const Indices& indices,
                      const strided<T>& to, [[maybe_unused]] const T* fill) {
  if constexpr (Way == direction::scatter) {
    return viewed_column<reader_t<From>, T>{detail::reader_of(from), {to}};
  } else {
    gathered_reader<reader_t<From>, Indices> chosen{detail::reader_of(from), indices};
    if (fill != nullptr) detail::overwrite(chosen.fill.value.at[0], *fill);
    return viewed_column<decltype(chosen), T>{chosen, {to}};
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
  template <int N = 0, class Reader, class T>
  static void launch(gpu_call& gpu, const call_type& call, const viewed_column<Reader, T>& column) {
    if constexpr (N == 0) {
      constexpr int n = Reader::is_matrix ? pack_items<T> : 1;
      if (detail::reads_packs<n>(column.from) && detail::rows_are_packs<n>(column.to.out))
        return launch<n>(gpu, call, column);
      launch<1>(gpu, call, column);
    } else {
      using targets = std::conditional_t<Way == direction::gather, in_order, Indices>;
      constexpr fitted::move_loop loop = fitted::moves::views(sizeof(pack<T, N>));
      const std::int64_t packs = column.to.columns() / N;
      const move_packs<N, std::int64_t, Reader::is_matrix, Reader, targets, memory_sink<T>> move{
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
