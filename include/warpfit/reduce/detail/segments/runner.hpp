// Every route of a segments_call that this compiler can build.
#pragma once

#include <warpfit/parts/write/hand_on_rows.hpp>
#include <warpfit/parts/write/row_major.hpp>
#include <warpfit/parts/write/view_store.hpp>
#include <warpfit/reduce/detail/segments/host.hpp>
#ifdef __CUDACC__
#include <warpfit/parts/balance/merge_path/kernel.cuh>
#include <warpfit/parts/balance/teams/elements.cuh>
#include <warpfit/parts/balance/teams/rows.cuh>
#endif
#ifdef WARPFIT_WITH_LIBRARY_PATH
#include <warpfit/reduce/detail/segments/library.cuh>
#endif

namespace warpfit::detail {

template <class T, class Reducer, class Out>
inline constexpr bool is_precompiled<segments_call<padded_reader<T>, Reducer, memory_sink<Out>>> =
    is_stock_reduction<T, Reducer, Out>;

template <class T, class Reducer, class Out>
inline constexpr bool
    is_precompiled<segments_call<memory_reader<T, true>, Reducer, memory_sink<Out>>> =
        is_stock_reduction<T, Reducer, Out>;

inline namespace WARPFIT_ABI {

/// Gives a bag a row-major copy of its table, where that pays.
template <class Bag>
void prefer_row_major(gpu_call& gpu, Bag& reader, const segment_offsets& offsets) {
  const auto bag = detail::parts_of(reader);
  const auto table = bag.table.values;
  if (!detail::is_column_major(table) || offsets.is_late()) return;
  const void* copy = row_major_copy(gpu, detail::reads("table", table), offsets.limit);
  if (copy == nullptr) return;
  detail::replace_table(reader, {static_cast<decltype(table.data)>(copy), table.rows, table.columns,
                                 table.columns, 1});
}

template <class Reader, class Reducer, class Sink>
struct runner<segments_call<Reader, Reducer, Sink>> {
  using call_type = segments_call<Reader, Reducer, Sink>;

  static void on_host(host_call& host, call_type call) {
    call.offsets = call.offsets.cut();
    if constexpr (wants_rows<Sink>) {
      auto& sink = call.sink.rows();
      view_store<host_policy> store{{}, call.name};
      sink.stored = store.room<typename Sink::value>(sink.out.rows * sink.out.columns).data();
      detail::reduce_segments_on_host(host, call);
      host.throw_any_fault();
      sink.out.rows = call.offsets.count;
      detail::hand_on_rows(host_policy{}, call.name, sink.stored, sink.out, {});
    } else {
      detail::reduce_segments_on_host(host, call);
    }
  }

#ifdef __CUDACC__
  static void on_gpu(gpu_call& gpu, call_type call) {
    if constexpr (wants_rows<Sink>) {
      auto& sink = call.sink.rows();
      if constexpr (Reader::is_matrix) {
        if (gpu.takes(routes::teams)) sink.team = detail::team_for_whole_rows(call);
      }
      if (sink.team.lanes == 0) {
        std::tie(sink.stored) =
            gpu.scratch(room_for<typename Sink::value>{sink.out.rows * sink.out.columns});
        take_route(gpu, call);
        return detail::hand_on_rows(gpu.policy(), call.name, sink.stored, sink.out,
                                    call.offsets.late_segments);
      }
    }
    take_route(gpu, call);
  }

 private:
  static void take_route(gpu_call& gpu, const call_type& given) {
    auto call = detail::sharing_kernels(given);
#ifdef WARPFIT_WITH_LIBRARY_PATH
    if constexpr (!call_type::has_views) {
      if (gpu.takes(routes::cub_for) || gpu.takes(routes::cub_segmented))
        return detail::reduce_segments_with_cub(gpu, call);
    }
#endif
    if (call.is_empty()) return check_offsets(gpu, call.offsets);
    if constexpr (call_type::has_merge_path) {
      if (gpu.takes(routes::merge_path)) return detail::reduce_along_merge_path(gpu, call);
    }
    if constexpr (Reader::is_matrix) {
      if constexpr (is_bag<Reader>) detail::prefer_row_major(gpu, call.reader, call.offsets);
      constexpr int n = detail::widest_columns<Reader, Reducer>();
      if (detail::columns_each(call) == 1) return detail::launch_row_teams<1>(gpu, call);
      // A sum of bags finds out at run time whether it has weights. Only the embedding lookup has a
      // kernel without them, which needs fewer registers and is up to a fifth faster.
      constexpr bool may_look_up = is_mapped_reader<Reader> && known_bags<Sink>.may_be_plain &&
                                   std::is_same_v<Reducer, sum_reducer<float>>;
      if constexpr (may_look_up) {
        const auto bag = detail::parts_of(call.reader);
        if (bag.factors.is_absent() && bag.indices.mode != bounds_mode::skip)
          return detail::launch_row_teams<n>(
              gpu,
              segments_call{call.name, call.reader.last(), call.offsets, call.reducer, call.sink});
      }
      if constexpr (!may_look_up || known_bags<Sink>.may_weigh_or_skip)
        detail::launch_row_teams<n>(gpu, call);
    } else if constexpr (call_type::has_teams) {
      detail::launch_element_teams(gpu, call);
    }
  }
#endif
};

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
