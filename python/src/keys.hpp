// The operations that count, group, sort or look up keys.
#pragma once

#include <functional>
#include <memory>

#include "array.hpp"

namespace binding {

/// A wf::key_table of any type.
struct key_table {
  std::function<void(policy, const array& probes, const array& positions)> lookup;
};

std::unique_ptr<key_table> make_key_table(policy, flat_in keys);
void lookup(policy, flat_in probes, const key_table* table, flat_out positions);

i64 factorize(policy, flat_in keys, flat_out ids, flat_out distinct, bool ordered);
void histogram(policy, flat_in indices, flat_out counts, out_of_range);
void make_offsets(policy, flat_in lengths, flat_out offsets);
void exact_sum(policy, cells_in values, cells_out out);

/// `result` is the order, or the places if there is a `pad_to`.
void group(policy, flat_in keys, flat_out result, flat_out offsets, std::optional<i64> pad_to,
           out_of_range);
void group_carried(policy, flat_in keys, rows_in carry, rows_out carried, flat_out offsets,
                   out_of_range);

void sort(policy, flat_in keys, std::optional<flat_in> offsets, flat_out sorted,
          std::optional<rows_in> carry, std::optional<rows_out> carried, bool descending);
void top_k(policy, rows_in keys, std::optional<flat_in> offsets, rows_out best, rows_out positions,
           bool ascending);
void search_sorted(policy, flat_in sorted, cells_in values, cells_out positions, bool after);
i64 find_runs(policy, flat_in keys, flat_out distinct, flat_out offsets);

}  // namespace binding
