// A block's own table in shared memory, in front of the global atomics.
#pragma once

#include <warpfit/core/matrix.hpp>
#include <warpfit/indexed/detail/atomic_merge.cuh>
#include <warpfit/runtime/device.hpp>
#include <warpfit/sizing/tile_schedule.hpp>

namespace warpfit::detail {

/// A cell is one pack of one output row. If all cells fit they have fixed slots, with a copy for
/// each lane as far as there is room, so that lanes never contend. Otherwise the first cell to
/// reach a slot keeps it, which hot ones do early, and the rest go straight to global memory.
struct cache_layout {
  unsigned slots = 0;  // 0 for no cache
  unsigned cells_per_row = 0;
  int copy_shift = 0;
  bool is_hashed = false;
  int shared_bytes = 0;
};

/// `entries` is the number of cells that one block adds to.
cache_layout lay_out_cache(const device_info& device, std::int64_t rows, std::int64_t cells_per_row,
                           std::int64_t cell_bytes, std::int64_t entries);

template <class R, class T, int N>
class row_cache {
 public:
  using cell = pack<T, N>;

  __device__ row_cache(const cache_layout& layout, const strided<T>& out, void* shared)
      : layout_{layout}, out_{out}, values_{static_cast<cell*>(shared)} {}

  __device__ void clear() const {
    for (unsigned slot = threadIdx.x; slot < layout_.slots; slot += blockDim.x) {
      if (layout_.is_hashed) owners()[slot] = nobody;
#pragma unroll
      for (int k = 0; k < N; ++k) values_[slot].at[k] = R{}.identity();
    }
  }

  __device__ void add(std::int64_t row, std::int64_t column, const cell& values) const {
    const unsigned id =
        static_cast<unsigned>(row) * layout_.cells_per_row + static_cast<unsigned>(column / N);
    unsigned slot = id << layout_.copy_shift | (threadIdx.x & ((1U << layout_.copy_shift) - 1));
    bool cached = layout_.slots != 0;
    if (layout_.is_hashed) {
      // Rows are hashed, and a row's cells stay side by side.
      constexpr unsigned golden_ratio = 2654435761U;
      slot = __umulhi(static_cast<unsigned>(row) * golden_ratio,
                      layout_.slots - layout_.cells_per_row + 1) +
             static_cast<unsigned>(column / N);
      // A slot's owner never changes once it has one, so a plain look mostly settles it.
      unsigned owner = *static_cast<volatile unsigned*>(owners() + slot);
      if (owner == nobody) owner = atomicCAS(owners() + slot, nobody, id);
      cached = owner == nobody || owner == id;
    }
    if (!cached) return atomic_merge_pack(R{}, &out_(row, column), values);
#pragma unroll
    for (int k = 0; k < N; ++k) atomic_merge(R{}, &values_[slot].at[k], values.at[k]);
  }

  /// Every thread of the block calls it. The slots are whole warps.
  __device__ void flush() const {
    const unsigned copies = 1U << layout_.copy_shift;
    for (unsigned slot = threadIdx.x; slot < layout_.slots; slot += blockDim.x) {
      cell total = values_[slot];
      bool changed = false;
#pragma unroll
      for (int k = 0; k < N; ++k) {
        for (unsigned distance = 1; distance < copies; distance *= 2) {
          total.at[k] = R{}.merge(total.at[k], __shfl_xor_sync(all_lanes, total.at[k], distance));
        }
        changed |= !(total.at[k] == R{}.identity());
      }
      if (!changed || slot % copies != 0) continue;
      const unsigned id = layout_.is_hashed ? owners()[slot] : slot >> layout_.copy_shift;
      atomic_merge_pack(
          R{}, &out_(id / layout_.cells_per_row, std::int64_t{id % layout_.cells_per_row} * N),
          total);
    }
  }

 private:
  static constexpr unsigned nobody = 0xffffffffU;

  __device__ unsigned* owners() const {
    return reinterpret_cast<unsigned*>(values_ + layout_.slots);
  }

  const cache_layout& layout_;
  const strided<T>& out_;
  cell* values_;
};

}  // namespace warpfit::detail
