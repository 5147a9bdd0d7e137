// Global indices, sorted by the rank that owns their rows and delivered there.
#pragma once

#include <warpfit/core/matrix.hpp>
#include <warpfit/distributed/detail/collective.hpp>
#include <warpfit/distributed/detail/ownership.hpp>
#include <warpfit/parts/read/checked_indices.hpp>

namespace warpfit::detail {

struct delivery {
  traffic starts;
  buffer<std::int64_t> order;      // the positions, by owner; those of absent indices come last
  buffer<std::int64_t> slots;      // each position's place in that order
  buffer<std::int64_t> incoming;   // the rows of this rank's shard that the ranks ask for
  buffer<std::byte> own_rows;      // room for a row for each index that is not absent
  buffer<std::byte> foreign_rows;  // and for each incoming one

  std::int64_t count() const { return starts.own.back(); }

  template <class T>
  matrix_view<T> own(std::int64_t columns) {
    return warpfit::matrix(reinterpret_cast<T*>(own_rows.data()), count(), columns);
  }
  template <class T>
  matrix_view<T> foreign(std::int64_t columns) {
    return warpfit::matrix(reinterpret_cast<T*>(foreign_rows.data()), incoming.size(), columns);
  }
};

/// Sends each index to the rank that owns its row. `check` runs first, to check the operation's
/// arguments. A bad index on any rank throws on all ranks.
delivery deliver_indices(const collective& call, const std::function<void()>& check,
                         const integer_array& indices, bounds_mode mode, std::int64_t shard_rows,
                         byte_count row_bytes);

}  // namespace warpfit::detail
