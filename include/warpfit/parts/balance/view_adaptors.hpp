// Views as the reader of a segments_call.
#pragma once

#include <warpfit/parts/balance/segments_call.hpp>
#include <warpfit/parts/read/cells.hpp>

namespace warpfit::detail {

/// The elements of any reader that streams. It has only the hand-written routes.
template <class Reader>
struct viewed_elements : Reader {
  static constexpr int resident_blocks = Reader::arrays <= 1 && Reader::item_bytes <= 4 ? 5 : 4;

  bool are_aligned;  // all of its arrays, wherever the first is

  explicit viewed_elements(const Reader& reader)
      : Reader{reader}, are_aligned{detail::aligns_together<Reader::pack_size>(reader)} {}

  static std::string signature() { return type_name<Reader>(); }

#ifdef __CUDACC__
  __device__ void touch(std::int64_t /*position*/) const {}
#endif
};

/// A flat_cells, whose rows are the segments.
template <class Cells>
struct row_cells : Cells {
  using value = typename Cells::value;

  static std::string signature() { return type_name<value>() + ",cells"; }

  template <class F>
  void on_host(const fault_reporter& faults, F f) const {
    f([&](std::int64_t /*segment*/, std::int64_t position, std::int64_t /*column*/, auto take) {
      const value cell = this->at(position, faults);
      take(&cell, 1, as_it_is{});
    });
  }

#ifdef __CUDACC__
  template <class R>
  __device__ state_t<R> take(const R& reducer, const state_t<R>& state, std::int64_t position,
                             std::int64_t /*column*/, std::int64_t index,
                             const fault_reporter& faults) const {
    return reducer.take(state, detail::load<1>(*this, aligned_at{position}, faults).at[0], index);
  }

  __device__ void touch(std::int64_t /*position*/) const {}
#endif
};

template <class Cells>
inline constexpr bool has_cells<row_cells<Cells>> = true;

}  // namespace warpfit::detail
