// A top_k after its checks.
#pragma once

#include <warpfit/order/top_k.hpp>

#include "order/codes.hpp"

namespace warpfit::detail {

/// The two outputs.
struct best_rows {
  region best;
  region positions;

  WARPFIT_HOST_DEVICE std::int64_t k() const { return best.columns; }

  /// A position of -1 leaves `best` alone. The key lies at `first + position`.
  template <class Word>
  WARPFIT_HOST_DEVICE void store(std::int64_t row, std::int64_t rank, std::int64_t position,
                                 const coded_keys<Word>& keys, std::int64_t first) const {
    integer_output{const_cast<void*>(positions.data), 0, static_cast<int>(positions.element_bytes)}
        .store(row * positions.row_stride + rank * positions.column_stride, position);
    if (position < 0) return;
    keys.store(const_cast<void*>(best.data), row * best.row_stride + rank * best.column_stride,
               keys.bits_at(first + position));
  }
};

struct top_k_call {
  const char* name;
  key_column keys;
  bool is_descending;
  segment_offsets offsets;
  std::int64_t gap;  // the elements between one row of a matrix and the next
  best_rows out;

  std::int64_t work() const { return offsets.limit; }
  std::int64_t mean_length() const {
    return offsets.is_uniform() ? offsets.length
                                : work() / std::max<std::int64_t>(offsets.count, 1);
  }
  std::string signature() const {
    return concat(keys.infinity != 0 ? 'f' : 'i', 8 * keys.bytes, ",k", bits_of(out.k()), ",l",
                  bits_of(mean_length()));
  }
  ranking rank(const thresholds& card) const;
};

/// Whether the route `teams` can hold so many candidates.
bool teams_can_select(const top_k_call& call, const thresholds& card);

void select_in_teams(gpu_call& gpu, const top_k_call& call);

/// Whether the route `direct` can hold the longest segment, and the results.
bool can_select_directly(const top_k_call& call);

void select_directly(gpu_call& gpu, const top_k_call& call);

}  // namespace warpfit::detail
