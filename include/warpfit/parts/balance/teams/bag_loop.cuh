// The inner loop of the route `teams` on bags, of rows or of elements.
//
// A batch loads its indices, then its entries, and then folds them. The type of the indices is a
// branch that all threads take alike, so one kernel serves every type.
#pragma once

#include <warpfit/parts/balance/teams/row_loops.cuh>

namespace warpfit::detail {

/// Loads the indices for which exists(k) holds, `step` apart from `cursor` on, as numbers of rows.
/// One that is out of range, or negative, gives a row at or above indices.bound, unless it is
/// clamped. It returns the address after all N.
template <bool Once, class Row, int N, class Exists>
__device__ __forceinline__ const char* load_rows(Row (&rows)[N], const bag_indices& indices,
                                                 const char* cursor, int step, Exists exists) {
  constexpr Row beyond = ~Row{0};
  auto sign_bit = static_cast<Row>(indices.sign_bit);
  indices.values.with_unsigned(detail::pinned(cursor), [&](const auto* from) {
    std::decay_t<decltype(*from)> raw[N] = {};
#pragma unroll
    for (int k = 0; k < N; ++k, from += step) {
      if (exists(k)) raw[k] = Once ? __ldcs(from) : __ldg(from);
    }
    cursor = reinterpret_cast<const char*>(from);
#pragma unroll
    for (int k = 0; k < N; ++k) rows[k] = raw[k] > beyond ? beyond : static_cast<Row>(raw[k]);
    if constexpr (sizeof *from > sizeof(Row)) {
      if (!indices.clamps()) return;
#pragma unroll
      for (int k = 0; k < N; ++k) rows[k] = (raw[k] & indices.sign_bit) != 0 ? 0 : rows[k];
    }
  });
  if (indices.clamps()) {
#pragma unroll
    for (Row& row : rows)
      row = (row & sign_bit) != 0 ? 0 : min(row, static_cast<Row>(indices.bound - 1));
  }
  return cursor;
}

/// `Row` holds the number of any row of the table, and the bytes from one row to the next.
template <class Row, int Batch, class Bag, class R, int N, bool Long, class Wrong>
__device__ __forceinline__ void take_bag(const Bag& reader, folded_row<R, N, Long>& folded,
                                         const own_entries& own, Wrong& wrong) {
  const auto bag = detail::parts_of(reader);
  using entry = typename decltype(bag)::entry;
  const bag_indices& indices = bag.indices;
  // A long batch of elements uses up its cache lines at once. A short one comes back to them.
  constexpr bool reads_once = !Bag::is_matrix && Batch > 4;
  const int step = Bag::is_matrix ? 1 : own.step;
  const auto row_bytes = static_cast<Row>(bag.table.row_bytes());

  const auto* table =
      reinterpret_cast<const char*>(bag.table.template in_row<N>(bag.table.data(), own.column));
  if (Bag::is_matrix) table = detail::pinned(table);
  const char* next_index = indices.values.template as<char>() + own.first * indices.values.width;
  const char* next_factor = bag.factors.address(own.first, Bag::is_matrix ? own.column : 0);
  int left_at_fault = 0;  // `left` of the first batch that had a bad index

  folded.template in_batches<Batch>(own.count, [&](auto size, int left) {
    constexpr int most = decltype(size)::value;
    const auto exists = [&](int b) { return detail::is_in_batch<Batch>(size, b, left); };
    typename decltype(bag)::factor factors[most];
    const auto read_factors = [&] {
      bag.factors.template read_spaced<reads_once, sizeof(Row) == 4>(factors, next_factor, step,
                                                                     exists);
    };

    // The weights of elements come from DRAM, and so start with the indices. Those of rows are few,
    // and wait until the table's loads are under way.
    if (!Bag::is_matrix) read_factors();
    Row rows[most];
    const char* after = detail::load_rows<reads_once>(rows, indices, next_index, step, exists);
    if (most == Batch) next_index = after;

    bool is_taken[most];
    bool are_valid = true;
    pack<entry, N> entries[most] = {};
#pragma unroll
    for (int b = 0; b < most; ++b) {
      is_taken[b] = exists(b) & (rows[b] < static_cast<Row>(indices.bound));
      are_valid &= is_taken[b] | !exists(b);
      if (is_taken[b])
        entries[b] = detail::load_aligned<N>(
            reinterpret_cast<const entry*>(table + std::uint64_t{rows[b]} * row_bytes));
    }
    if (!are_valid) left_at_fault = max(left_at_fault, left);
    if (Bag::is_matrix) read_factors();

#pragma unroll
    for (int b = 0; b < most; ++b) {
      if (!is_taken[b]) continue;
#pragma unroll
      for (int k = 0; k < N; ++k)
        folded.take(k, bag.weigh(factors[b], entries[b].at[k]), own.index_of(left, b));
    }
  });

  if (left_at_fault == 0 || !indices.reports()) return;
  // The cursor has moved on by the whole batches since then.
  wrong.note_index(((next_index - indices.values.template as<char>()) >> indices.width_shift()) -
                   std::int64_t{left_at_fault / Batch * Batch} * step);
}

/// Folds a thread's entries of a bag, `Batch` at a time. Row numbers of 64 bits leave registers for
/// only one, but they are needed only for a table of over 2^32 rows, or with rows 2 GiB apart.
/// If an index is bad, it calls wrong.note_index(), as for a suspect.
template <int Batch, class Bag, class R, int N, bool Long, class Wrong,
          std::enable_if_t<is_bag<Bag>, int> = 0>
__device__ __forceinline__ void take_entries(const Bag& reader, folded_row<R, N, Long>& folded,
                                             const own_entries& own, Wrong& wrong) {
  const auto bag = detail::parts_of(reader);
  if ((bag.indices.bound | 2 * bag.table.row_bytes() | 2 * bag.factors.row_bytes()) >> 32 == 0)
    return detail::take_bag<unsigned, Batch>(reader, folded, own, wrong);
  detail::take_bag<unsigned long long, 1>(reader, folded, own, wrong);
}

}  // namespace warpfit::detail
