// Segments on the host.
#pragma once

#include <array>

#include <warpfit/parts/balance/host_offsets.hpp>
#include <warpfit/parts/balance/segments_call.hpp>
#include <warpfit/reduce/detail/segments/float_bags.hpp>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

/// Calls f(take_entry), with the reader in a form that the compiler can make a tight loop of.
///
/// take_entry(segment, position, column, take) calls take(row, stride, value_of), unless the entry
/// is left out. The value in the k-th column from `column` on is then value_of(row[k * stride]).
/// Those columns must have one head.
template <class Reader, class F>
void with_host_entries(const Reader& reader, [[maybe_unused]] const fault_reporter& faults, F f) {
  using std::int64_t;
  const auto unchanged = [](const auto& value) -> const auto& { return value; };
  if constexpr (is_bag<Reader>) {
    const auto bag = detail::parts_of(reader);
    const auto with_factors = [&](auto row_at, auto factor_at) {
      f([row_at, factor_at, table = bag.table, weigh = bag.weigh](int64_t segment, int64_t position,
                                                                  int64_t column, auto take) {
        const int64_t row = row_at(position);
        if (row == absent) return;
        take(table.in_row(table.row_at(row), column), table.values.column_stride,
             [weigh, factor = factor_at(segment, position, column)](const auto& entry) {
               return weigh(factor, entry);
             });
      });
    };
    bag.indices.with_row_at(faults, [&](auto row_at) {
      if constexpr (!Reader::is_matrix && is_mapped_reader<Reader>) {
        if (const auto* plain = bag.factors.as_array()) {
          return with_factors(
              row_at, [plain](int64_t /*segment*/, int64_t position, int64_t /*column*/) {
                return detail::convert<typename decltype(bag)::factor>(plain[position]);
              });
        }
      }
      with_factors(row_at,
                   [factors = bag.factors](int64_t segment, int64_t position, int64_t column) {
                     return detail::factors_in(factors, segment).value_at(position, column);
                   });
    });
  } else if constexpr (is_padded<Reader>) {  // with padding, a segment is a row
    f([=, from = reader.data(), padding = reader.padding()](int64_t segment, int64_t position,
                                                            int64_t /*column*/, auto take) {
      take(from + segment * padding + position, 1, unchanged);
    });
  } else if constexpr (is_memory<Reader>) {
    f([=, all = reader.values](int64_t /*segment*/, int64_t position, int64_t column, auto take) {
      take(&all(position, column), all.column_stride, unchanged);
    });
  } else if constexpr (is_loop<Reader>) {
    f([&](int64_t segment, int64_t position, int64_t /*column*/, auto take) {
      const auto [number, shift] = reader.origin_of(segment);
      const typename Reader::value value = reader.f(number, position + shift);
      take(&value, 1, unchanged);
    });
  } else {
    f([&](int64_t /*segment*/, int64_t position, int64_t /*column*/, auto take) {
      const auto value = reader.at(position, faults);
      take(&value, 1, unchanged);
    });
  }
}

/// How many neighbouring columns share their weights.
template <class Reader>
std::int64_t head_width_of(const Reader& reader) {
  if constexpr (is_bag<Reader>) {
    return std::min(detail::parts_of(reader).factors.head_width(), reader.columns());
  } else {
    return reader.columns();
  }
}

template <class Call, class TakeEntry>
[[gnu::flatten]] void reduce_elements_on_host(const Call& call, std::int64_t first,
                                              std::int64_t last, TakeEntry take_entry) {
  const auto reducer = call.reducer;
  const auto sink = call.sink;
  detail::for_each_segment(
      call.offsets, first, last, [&](std::int64_t segment, std::int64_t begin, std::int64_t end) {
        const auto total = detail::fold(reducer, end - begin, [&](auto state, std::int64_t i) {
          take_entry(segment, begin + i, 0,
                     [&](const auto* value, std::int64_t /*stride*/, auto value_of) {
                       state = reducer.take(state, value_of(*value), i);
                     });
          return state;
        });
        if (sink.takes(begin == end)) sink.store(reducer, segment, 0, total);
      });
}

/// Some columns of one segment, side by side, so that rows are read in order.
template <class Reader, class Reducer, class TakeEntry>
struct host_strip {
  static constexpr std::int64_t widest = cuda::ceil_div(4096, sizeof(state_t<Reducer>));
  using states = std::array<state_t<Reducer>, widest>;

  const Reader& reader;
  const Reducer& reducer;
  const fault_reporter& faults;
  TakeEntry take_entry;
  std::int64_t segment;
  std::int64_t start;
  std::int64_t column;
  std::int64_t width;

  /// It halves a long run, so that a floating sum does not stall.
  void fold(std::int64_t begin, std::int64_t end,
            state_t<Reducer>* __restrict__ held) const {  // NOLINT(misc-no-recursion)
    const std::int64_t columns = width;
    if (end - begin > 256) {
      states later;
      fold(begin, begin + (end - begin) / 2, held);
      fold(begin + (end - begin) / 2, end, later.data());
      for (std::int64_t k = 0; k < columns; ++k) held[k] = reducer.merge(held[k], later.data()[k]);
      return;
    }
    for (std::int64_t k = 0; k < columns; ++k) held[k] = reducer.identity();
    if constexpr (std::is_same_v<Reader, float_bags> &&
                  std::is_same_v<Reducer, sum_reducer<float>>) {
      if (detail::has_contiguous_rows(reader.last().table.values))
        return add_rows_on_host(reader, {begin, end, column, columns}, held, faults);
    }
    for (std::int64_t i = begin; i < end; ++i) {
      take_entry(segment, i, column, [&](const auto* row, std::int64_t stride, auto value_of) {
        for (std::int64_t k = 0; k < columns; ++k)
          held[k] = reducer.take(held[k], value_of(row[k * stride]), i - start);
      });
    }
  }
};

template <class Reader, class Reducer, class Sink>
void reduce_segments_on_host(host_call& host, const segments_call<Reader, Reducer, Sink>& call) {
  const segment_offsets& offsets = call.offsets;
  const fault_reporter faults = host.faults();
  check_offsets_on_host(host, offsets);
  if (call.is_empty()) return;

  const std::int64_t mean_length = offsets.covered() / offsets.count + 1;
  detail::with_host_entries(call.reader, faults, [&](auto take_entry) {
    if constexpr (Reader::is_matrix) {
      using strip = host_strip<Reader, Reducer, decltype(take_entry)>;
      const std::int64_t columns = call.sink.columns();
      const std::int64_t head = detail::head_width_of(call.reader);
      const std::int64_t width = within(cuda::ceil_div(offsets.count * columns, host_threads()),
                                        cuda::std::min<std::int64_t>(head, 16), head);
      const std::int64_t each = cuda::std::min<std::int64_t>(width, strip::widest);
      const std::int64_t of_head = cuda::ceil_div(head, each);
      const std::int64_t strips = of_head * (columns / head);
      detail::for_each_range(
          offsets.count * strips, cuda::ceil_div(host_grain, mean_length * each),
          [&](std::int64_t first, std::int64_t last) {
            typename strip::states held;
            for (std::int64_t i = first; i < last; ++i) {
              const std::int64_t segment = i / strips;
              const std::int64_t in_head = i % strips % of_head * each;
              const strip own{call.reader,
                              call.reducer,
                              faults,
                              take_entry,
                              segment,
                              offsets.raw(segment),
                              i % strips / of_head * head + in_head,
                              cuda::std::min<std::int64_t>(each, head - in_head)};
              if (!call.sink.takes(offsets.raw(segment + 1) == own.start)) continue;
              own.fold(own.start, offsets.raw(segment + 1), held.data());
              const auto sink = call.sink;
              for (std::int64_t k = 0; k < own.width; ++k)
                sink.store(call.reducer, segment, own.column + k, held.data()[k]);
            }
          });
    } else {
      detail::for_each_range(offsets.count, cuda::ceil_div(host_grain, mean_length),
                             [&](std::int64_t first, std::int64_t last) {
                               detail::reduce_elements_on_host(call, first, last, take_entry);
                             });
    }
  });
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
