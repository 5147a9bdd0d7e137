// A block's own table in shared memory, in front of the global atomics.
#pragma once

#include <warpfit/core/matrix.hpp>
#include <warpfit/indexed/detail/scatter_reduce/cache_layout.hpp>
#include <warpfit/parts/write/atomic_merge.cuh>
#include <warpfit/parts/write/atomic_sink.hpp>

namespace warpfit::detail {

template <class R, class T, int N>
class row_cache {
 public:
  using cell = pack<T, N>;

  __device__ row_cache(const cache_layout& layout, const atomic_sink<R, T>& sink, void* shared)
      : layout_{layout},
        sink_{sink},
        values_{static_cast<cell*>(shared)},
        owners_{reinterpret_cast<unsigned*>(values_ + layout.values())},
        own_copy_{(threadIdx.x + threadIdx.x / warp_lanes) & ((1U << layout.copy_shift) - 1)} {}

  /// `salt` varies which cells compete for a slot, so that none loses every time.
  __device__ void clear(unsigned salt) {
    const unsigned mixed = (salt + 1) * golden_ratio;
    spread_ = (mixed ^ mixed >> 15) * golden_ratio | 1;
    for (unsigned i = threadIdx.x; i < layout_.values(); i += blockDim.x) {
#pragma unroll
      for (int k = 0; k < N; ++k) values_[i].at[k] = detail::neutral_state<R>();
    }
    const unsigned owned = layout_.is_hashed() ? layout_.copied_slots + layout_.single_slots : 0;
    for (unsigned slot = threadIdx.x; slot < owned; slot += blockDim.x) owners_[slot] = nobody;
  }

  /// Gives a cell that is known to be hot its slot before others can take it.
  __device__ void reserve(unsigned row, std::int64_t column) {
    const auto [id, copied, single] = slots_of(row, column);
    const unsigned owner = atomicCAS(owners_ + copied, nobody, id);
    if (owner != nobody && owner != id)
      atomicCAS(owners_ + layout_.copied_slots + single, nobody, id);
  }

  /// `is_hashed` is the layout's, and may be a constant.
  __device__ void add(unsigned row, std::int64_t column, const cell& values, bool is_hashed) {
    const auto [id, copied, single] = slots_of(row, column);
    unsigned at = id << layout_.copy_shift | own_copy_;
    if (is_hashed) {
      // Only a cell that has lost its copied slot takes a single one, so none holds both.
      const unsigned owner = claim(copied, id);
      const bool is_hot = owner == id;
      if (!is_hot && (owner >= seen_once || claim(layout_.copied_slots + single, id) != id))
        return sink_.put(row, column, values);
      at = is_hot ? copied << layout_.copy_shift | own_copy_ : layout_.copies() + single;
    }
    detail::shared_merge(R{}, values_ + at, values);
  }

  /// Where the thread's values for a cell go: its copy if the cache has the cell, or the output.
  __device__ T* total_of(unsigned row, std::int64_t column, bool is_hashed) const {
    const auto [id, copied, single] = slots_of(row, column);
    unsigned at = id << layout_.copy_shift | own_copy_;
    if (is_hashed) {
      const bool is_hot = owner_of(copied) == id;
      if (!is_hot && owner_of(layout_.copied_slots + single) != id) return &sink_.out(row, column);
      at = is_hot ? copied << layout_.copy_shift | own_copy_ : layout_.copies() + single;
    }
    return values_[at].at;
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
        changed |= detail::has_changed<R>(total.at[k]);
      }
      if (!changed || (i & (copies - 1)) != 0) continue;
      const unsigned slot =
          is_copied ? i >> layout_.copy_shift : i - layout_.copies() + layout_.copied_slots;
      const unsigned id = layout_.is_hashed() ? owners_[slot] : slot;
      sink_.put(id / layout_.cells_per_row, std::int64_t{id % layout_.cells_per_row} * N, total);
    }
  }

 private:
  static constexpr unsigned seen_once = 0x80000000U;  // beside an id that does not own its slot yet
  static constexpr unsigned nobody = 0xffffffffU;

  struct slots {
    unsigned id;
    unsigned copied;
    unsigned single;
  };

  /// Rows are hashed, and a row's cells stay side by side.
  __device__ slots slots_of(unsigned row, std::int64_t column) const {
    const auto place = static_cast<unsigned>(column) / N;
    const auto hashed = [&](unsigned factor, unsigned count) {
      return __umulhi(row * factor, count - layout_.cells_per_row + 1) + place;
    };
    return {row * layout_.cells_per_row + place, hashed(spread_, layout_.copied_slots),
            hashed(golden_ratio, layout_.single_slots)};
  }

  __device__ unsigned owner_of(unsigned slot) const {
    return *static_cast<volatile unsigned*>(owners_ + slot);
  }

  /// The slot's owner after this cell has reached it; from `seen_once` up if it has none. An owner
  /// never changes, so a plain look mostly settles it.
  __device__ unsigned claim(unsigned slot, unsigned id) const {
    unsigned found = owner_of(slot);
    if (found < seen_once) return found;
    if (found != (id | seen_once)) found = atomicCAS(owners_ + slot, found, id | seen_once);
    if (found != (id | seen_once)) return found;
    found = atomicCAS(owners_ + slot, found, id);
    return found == (id | seen_once) ? id : found;
  }

  const cache_layout& layout_;
  const atomic_sink<R, T>& sink_;
  cell* values_;
  unsigned* owners_;
  unsigned own_copy_;
  unsigned spread_ = 0;
};

}  // namespace warpfit::detail
