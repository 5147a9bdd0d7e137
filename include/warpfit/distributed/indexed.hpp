// Gather and scatter_reduce on a table whose rows are split over the ranks in contiguous shards, in
// rank order. Indices are global. Shards and requests may be uneven or empty.
#pragma once

#include <warpfit/distributed/detail/delivery.hpp>
#include <warpfit/indexed/gather.hpp>
#include <warpfit/indexed/scatter_reduce.hpp>

namespace warpfit::distributed {
inline namespace WARPFIT_ABI {

/// out[i] = table[indices[i]], for elements or rows. The options are wf::fill_with and wf::clamp.
template <class Shard, class Indices, class Out, class... Options>
void gather(team& ranks, Shard&& shard, Indices&& indices, Out&& out, const Options&... options) {
  constexpr const char* name = "distributed::gather";
  detail::accepted_options<detail::bounds_kind>::check<Options...>();
  const auto table = detail::input_rows(shard);
  const auto to = detail::output_rows(out);
  const auto entries = detail::integers_of(indices);
  using value = typename decltype(table)::value_type;
  const detail::collective call{ranks, name,
                                detail::concat(table.columns, " of ", detail::type_name<value>())};
  const auto check = [&] {
    detail::check_size(name, "out", to.rows, "indices", entries.size, "entries");
    detail::check_size(name, "out", to.columns, "the shard", table.columns, "columns");
    detail::check_arguments(call.gpu(), name,
                            {detail::reads("shard", table), detail::reads("indices", entries),
                             detail::writes("out", to)});
  };
  const byte_count row_bytes = bytes_of<value>(table.columns);
  detail::delivery sent = detail::deliver_indices(
      call, check, entries, detail::mode_of(detail::bounds_option(options...)), table.rows,
      row_bytes);

  call.together([&] {
    warpfit::gather(call.gpu(), shard, sent.incoming, sent.foreign<value>(table.columns));
  });
  call.all_to_all(sent.foreign_rows.data(), sent.starts.foreign, sent.own_rows.data(),
                  sent.starts.own, row_bytes);
  // The slots of absent indices lie past the rows that came back, so the option applies to them.
  call.together([&] {
    warpfit::gather(call.gpu(), sent.own<value>(table.columns), sent.slots, out, options...);
  });
}

/// Combines in[i] into row indices[i] of the table, as wf::scatter_reduce does without a plan. The
/// options are wf::skip and wf::clamp. After a bad argument or index, no shard has changed.
template <class In, class Indices, class Shard, class Reducer, class... Options>
void scatter_reduce(team& ranks, In&& in, Indices&& indices, Shard&& shard, const Reducer& reducer,
                    const Options&... options) {
  constexpr const char* name = "distributed::scatter_reduce";
  detail::accepted_options<detail::bounds_kind>::check<Options...>();
  detail::refuse_fill<Options...>();
  const auto from = detail::input_rows(in);
  const auto table = detail::output_rows(shard);
  const auto entries = detail::integers_of(indices);
  using value = typename decltype(from)::value_type;
  using result = typename decltype(table)::value_type;
  const detail::collective call{
      ranks, name,
      detail::concat(table.columns, " of ", detail::type_names<value, Reducer, result>())};
  const auto check = [&] {
    detail::check_size(name, "in", from.rows, "indices", entries.size, "entries");
    detail::check_size(name, "in", from.columns, "the shard", table.columns, "columns");
    detail::check_arguments(call.gpu(), name,
                            {detail::reads("in", from), detail::reads("indices", entries),
                             detail::writes("shard", table)});
  };
  const byte_count row_bytes = bytes_of<value>(table.columns);
  detail::delivery sent = detail::deliver_indices(
      call, check, entries, detail::mode_of(detail::bounds_option(options...)), table.rows,
      row_bytes);

  call.together([&] {
    warpfit::gather(call.gpu(), in, span{sent.order.data(), sent.count()},
                    sent.own<value>(table.columns));
  });
  call.all_to_all(sent.own_rows.data(), sent.starts.own, sent.foreign_rows.data(),
                  sent.starts.foreign, row_bytes);
  call.together([&] {
    warpfit::scatter_reduce(call.gpu(), sent.foreign<value>(table.columns), sent.incoming, shard,
                            reducer);
  });
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::distributed
