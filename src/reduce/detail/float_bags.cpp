#include <warpfit/reduce/detail/segments/float_bags.hpp>

#include <algorithm>

namespace warpfit::detail {
namespace {

/// The processor cannot guess where a bag's rows lie, so it is told this many entries ahead.
constexpr int entries_ahead = 24;
constexpr int line_floats = 16;

/// Adds N columns, or `part.width` if N is 0. With an N, the totals stay in registers.
template <int N, class Indices>
void add_columns(const float_bags& bags, Indices indices, const bag_part& part,
                 float* __restrict__ totals, const fault_reporter& faults) {
  const auto bag = parts_of(bags);
  const float* table = bag.table.data() + part.column;
  const std::int64_t stride = bag.table.values.row_stride;
  const std::int64_t width = N != 0 ? N : part.width;
  const std::int64_t last = bag.indices.size() - 1;
  const auto rows = static_cast<std::uint64_t>(bag.indices.limit);
  const float one = 1;
  const bool has_weights = !bag.factors.is_absent();
  const char* weights =
      has_weights ? bag.factors.address(0, part.column) : reinterpret_cast<const char*>(&one);
  const std::int64_t weight_bytes = has_weights ? bag.factors.row_bytes() : 0;

  float held[N != 0 ? N : line_floats];
  std::copy_n(totals, width, held);
  for (std::int64_t i = part.begin, end = part.end; i < end; ++i) {
    if (const std::int64_t later = indices[std::min(i + entries_ahead, last)];
        static_cast<std::uint64_t>(later) < rows) {
      for (int k = 0; k < width; k += line_floats) __builtin_prefetch(table + later * stride + k);
      __builtin_prefetch(table + later * stride + width - 1);
    }
    std::int64_t row = indices[i];
    if (static_cast<std::uint64_t>(row) >= rows) {
      // A call here would move the totals out of the registers.
      row = bag.indices.replacement(row);
      if (row == absent && bag.indices.reports()) return void(bag.indices.at(i, faults));
      if (row == absent) continue;
    }
    const float* values = table + row * stride;
    const float weight = *reinterpret_cast<const float*>(weights + i * weight_bytes);
    for (int k = 0; k < width; ++k) held[k] += weight * values[k];
  }
  std::copy_n(held, width, totals);
}

template <int N, class Indices>
void add_in_tiles(const float_bags& bags, Indices indices, bag_part part, float* totals,
                  const fault_reporter& faults) {
  for (; part.width >= N; part.width -= N, part.column += N, totals += N)
    add_columns<N>(bags, indices, part, totals, faults);
  if constexpr (N > line_floats) {
    add_in_tiles<N / 2>(bags, indices, part, totals, faults);
  } else if (part.width != 0) {
    add_columns<0>(bags, indices, part, totals, faults);
  }
}

#ifdef __x86_64__
__attribute__((target_clones("avx2", "default")))
#endif
#ifndef __clang__
__attribute__((flatten))
#endif
void add_rows(const float_bags& bags, const bag_part& part, float* totals,
              const fault_reporter& faults) {
  const integer_array& indices = parts_of(bags).indices.values;
  if (indices.is_int32())
    return add_in_tiles<64>(bags, indices.as<std::int32_t>(), part, totals, faults);
  if (indices.width == 8)
    return add_in_tiles<64>(bags, indices.as<std::int64_t>(), part, totals, faults);
  add_in_tiles<64>(bags, indices, part, totals, faults);
}

}  // namespace

void add_rows_on_host(const float_bags& bags, const bag_part& part, float* totals,
                      const fault_reporter& faults) {
  add_rows(bags, part, totals, faults);
}

}  // namespace warpfit::detail
