// A block's own table in shared memory, in front of the global atomics.
#pragma once

#include <warpfit/core/matrix.hpp>
#include <warpfit/indexed/detail/scatter_reduce/cache_layout.hpp>
#include <warpfit/parts/reducers/atomic_merge.cuh>
#include <warpfit/parts/reducers/held_row.cuh>

namespace warpfit::detail {

template <class R, class T, int N>
class row_cache {
 public:
  using cell = pack<T, N>;

  __device__ row_cache(const cache_layout& layout, const strided<T>& out, void* shared)
      : layout_{layout},
        out_{out},
        values_{static_cast<cell*>(shared)},
        owners_{reinterpret_cast<unsigned*>(values_ + layout.values())},
        own_copy_{threadIdx.x & ((1U << layout.copy_shift) - 1)} {}

  /// `salt` varies which cells compete for a slot, so that none loses every time.
  __device__ void clear(unsigned salt) {
    const unsigned mixed = (salt + 1) * golden_ratio;
    spread_ = (mixed ^ mixed >> 15) * golden_ratio | 1;
    for (unsigned i = threadIdx.x; i < layout_.values(); i += blockDim.x) {
#pragma unroll
      for (int k = 0; k < N; ++k) values_[i].at[k] = R{}.identity();
    }
    const unsigned owned = layout_.is_hashed() ? layout_.copied_slots + layout_.single_slots : 0;
    for (unsigned slot = threadIdx.x; slot < owned; slot += blockDim.x) owners_[slot] = nobody;
  }

  /// `is_hashed` is the layout's, and may be a constant.
  __device__ void add(std::int64_t row, std::int64_t column, const cell& values, bool is_hashed) {
    const auto place = static_cast<unsigned>(column / N);
    const unsigned id = static_cast<unsigned>(row) * layout_.cells_per_row + place;
    unsigned at = id << layout_.copy_shift | own_copy_;
    bool cached = layout_.copied_slots != 0;
    if (is_hashed) {
      // Rows are hashed, and a row's cells stay side by side.
      const auto hashed = [&](unsigned factor, unsigned slots) {
        return __umulhi(static_cast<unsigned>(row) * factor, slots - layout_.cells_per_row + 1) +
               place;
      };
      const unsigned copied = hashed(spread_, layout_.copied_slots);
      const unsigned single = hashed(golden_ratio, layout_.single_slots);
      // Only a cell that has lost its copied slot takes a single one, so none holds both.
      const unsigned owner = claim(copied, id);
      const bool is_hot = owner == id;
      cached = is_hot || (owner < seen_once && claim(layout_.copied_slots + single, id) == id);
      at = is_hot ? copied << layout_.copy_shift | own_copy_ : layout_.copies() + single;
      if (N == 1 && !cached) return miss(static_cast<int>(row), column, values);
    }
    if (!cached) return to_output(column)(row, values);
#pragma unroll
    for (int k = 0; k < N; ++k) detail::shared_merge(R{}, &values_[at].at[k], values.at[k]);
  }

  /// Sends what add() has held back of the thread's column.
  __device__ void release_miss(std::int64_t column) {
    missed_.flush(to_output(column));
    missed_ = {};
  }

  /// Whether keys have become hot after the slots were taken: then many threads miss one cell twice
  /// running. Every thread of the block calls it, and it is a barrier.
  __device__ bool is_stale() {
    const unsigned threads = __syncthreads_count(has_missed_twice_ ? 1 : 0);
    has_missed_twice_ = false;
    return threads > blockDim.x / 16;
  }

  /// Every thread of the block calls it. Both kinds of slots fill whole warps.
  __device__ void flush() const {
    for (unsigned i = threadIdx.x; i < layout_.values(); i += blockDim.x) {
      const bool is_copied = i < layout_.copies();
      const unsigned copies = is_copied ? 1U << layout_.copy_shift : 1;
      cell total = values_[i];
      bool changed = false;
#pragma unroll
      for (int k = 0; k < N; ++k) {
        for (unsigned distance = 1; distance < copies; distance *= 2) {
          total.at[k] = R{}.merge(total.at[k], __shfl_xor_sync(all_lanes, total.at[k], distance));
        }
        changed |= !(total.at[k] == R{}.identity());
      }
      if (!changed || (i & (copies - 1)) != 0) continue;
      const unsigned slot =
          is_copied ? i >> layout_.copy_shift : i - layout_.copies() + layout_.copied_slots;
      const unsigned id = layout_.is_hashed() ? owners_[slot] : slot;
      detail::atomic_merge_pack(
          R{}, &out_(id / layout_.cells_per_row, std::int64_t{id % layout_.cells_per_row} * N),
          total);
    }
  }

 private:
  static constexpr unsigned golden_ratio = 2654435761U;
  static constexpr unsigned seen_once = 0x80000000U;  // beside an id that does not own its slot yet
  static constexpr unsigned nobody = 0xffffffffU;

  __device__ auto to_output(std::int64_t column) const {
    return [&out = out_, column](std::int64_t row, const cell& values) {
      detail::atomic_merge_pack(R{}, &out(row, column), values);
    };
  }

  /// A single value that found no slot waits for the next, so that a hot key without one does not
  /// reach a large sum in pieces too small to count. Packs have no registers to spare for this.
  __device__ void miss(int row, std::int64_t column, const cell& values) {
    has_missed_twice_ |= row == missed_.row;
    missed_.add(row, values, to_output(column));
  }

  /// The slot's owner after this cell has reached it; from `seen_once` up if it has none. An owner
  /// never changes, so a plain look mostly settles it.
  __device__ unsigned claim(unsigned slot, unsigned id) const {
    unsigned found = *static_cast<volatile unsigned*>(owners_ + slot);
    if (found < seen_once) return found;
    if (found != (id | seen_once)) found = atomicCAS(owners_ + slot, found, id | seen_once);
    if (found != (id | seen_once)) return found;
    found = atomicCAS(owners_ + slot, found, id);
    return found == (id | seen_once) ? id : found;
  }

  const cache_layout& layout_;
  const strided<T>& out_;
  cell* values_;
  unsigned* owners_;
  unsigned own_copy_;
  unsigned spread_ = 0;
  held_row<R, T, N, int> missed_;  // a cached output has fewer than 2^31 rows
  bool has_missed_twice_ = false;
};

}  // namespace warpfit::detail
