#include <algorithm>

#include <warpfit/elementwise/for_each_index.hpp>

#include "moves.hpp"

namespace binding {
namespace {

/// The rows before the first offset and from the last one on. Only the device knows how many there
/// are, so a fixed number of threads walk them. Usually there are none.
template <class Offset>
struct margins {
  static constexpr i64 threads = 1 << 14;

  char* data;
  i64 rows;
  i64 row_bytes;
  const Offset* first;
  const Offset* last;

  /// The operation that has the offsets reports those that are out of range.
  __host__ __device__ i64 byte_at(const Offset* offset) const {
    return (*offset < 0 ? 0 : *offset > rows ? rows : *offset) * row_bytes;
  }

  __device__ void operator()(i64 thread) const {
    for (i64 i = thread, end = byte_at(first); i < end; i += threads) data[i] = 0;
    for (i64 i = byte_at(last) + thread; i < rows * row_bytes; i += threads) data[i] = 0;
  }

  void clear(wf::gpu_policy gpu) const { wf::for_each_index(gpu, wf::domain{threads}, *this); }

  void clear(wf::host_policy /*host*/) const {
    std::fill(data, data + byte_at(first), 0);
    std::fill(data + byte_at(last), data + rows * row_bytes, 0);
  }
};

template <class Offset>
void clear_around(const policy& where, const array& out, wf::span<Offset> offsets) {
  const margins<Offset> all{static_cast<char*>(out.data), out.rows, out.columns * out.type.bits / 8,
                            offsets.begin(), offsets.end() - 1};
  std::visit([&](auto p) { all.clear(p); }, where);
}

}  // namespace

void clear_margins(policy where, rows_out out, flat_in offsets) {
  if (out.rows == 0 || out.columns == 0) return;
  if (offsets.rows == 0 || out.row_stride != out.columns || out.column_stride != 1)
    throw std::invalid_argument{"clear_margins needs offsets and a contiguous array"};
  with_integers(offsets, [&](auto ends) { clear_around(where, out, ends); });
}

}  // namespace binding
