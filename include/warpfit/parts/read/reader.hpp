// Readers: how a kernel reads its input.
//
// A kernel takes a reader in place of a pointer, and so works on memory and on views alike:
//
//   const auto values = load<4>(reader, aligned_at{position}, faults);  // four rows of an array
//   read_packs(packs, reader, rows, column_of, faults);                 // packs from any rows
//
// Every input is rows by columns, and an array is one column. Readers nest. For example, the
// entries of weighted bags are mapped(product, broadcast(weights), gathered(table, indices)).
//
// Every reader has
//   size(), columns()         its shape
//   is_matrix                 false if it is known to have one column
//   item_bytes                the memory that is read for one value
//   pack_size                 the values that its widest load brings
//   at(row, faults, column)   one value, on the host
//   prefetch(first, count)    asks L2 for some rows
//
// Values come in two steps, so that a thread can start all of its loads before it waits for any.
// In an array, a pack runs down the rows. `where` is one of the structs of positions.hpp:
//   start<N>(where, faults)             starts the loads of N rows
//   finish<N>(started, where, faults)   gives their values, as a fragment
//   arrays                              how many arrays in memory it reads in the order of its rows
//   phase<N>()                          a pack of N starts where N divides its position plus this
//   is_aligned<N>(position)             whether a pack starts there in all of those arrays
//
// In a matrix, a pack runs along a row:
//   find<N>(where, faults)        looks up N rows, and gives a fragment of `row` handles
//   start_pack<N>(row, column)    starts the load of N neighbouring columns
//   finish_pack<N>(started)       gives their values
//   can_pack<N>()                 whether those two work for N; they always do for 1
#pragma once

#include <cstdint>
#include <type_traits>

#include <warpfit/core/numeric.hpp>
#include <warpfit/core/pack.hpp>
#include <warpfit/parts/read/positions.hpp>
#include <warpfit/runtime/errors/fault.hpp>
#include <warpfit/sizing/warp.hpp>

namespace warpfit::detail {

/// N values that one thread holds. Bit k of `present` says whether at[k] counts.
template <class Value, int N>
struct fragment {
  static constexpr int size = N;

  array_of<Value, N> at;
  unsigned present;
};

/// The base of a reader whose first step already gives the values.
struct finished_at_start {
  template <int N, class Value, class Where>
  WARPFIT_HOST_DEVICE fragment<Value, N> finish(const fragment<Value, N>& values, Where /*where*/,
                                                const fault_reporter& /*faults*/) const {
    return values;
  }

  template <int N, class Value>
  WARPFIT_HOST_DEVICE static pack<Value, N> finish_pack(const pack<Value, N>& values) {
    return values;
  }
};

/// The base of an array that streams nothing from memory, so that a pack may start anywhere.
struct without_arrays : finished_at_start {
  static constexpr bool is_matrix = false;
  static constexpr int arrays = 0;

  WARPFIT_HOST_DEVICE static std::int64_t columns() { return 1; }
  template <int N>
  WARPFIT_HOST_DEVICE int phase() const {
    return 0;
  }
  template <int N>
  bool is_aligned(std::int64_t /*position*/) const {
    return true;
  }
  WARPFIT_HOST_DEVICE void prefetch(std::int64_t /*first*/, int /*count*/) const {}
};

/// The type of a reader's values. It is not a member, since the host cannot see what some functors
/// return, and must not be made to ask.
template <class Reader>
struct reader_value : type_is<typename Reader::value> {};
template <class Reader>
using reader_value_t = typename reader_value<Reader>::type;

/// What a reader is called in tuning keys.
template <class Reader>
struct named_as : type_is<Reader> {};

/// Whether a pack of N that starts in the reader's first array also starts in all of its others.
template <int N, class Reader>
bool aligns_together(const Reader& reader) {
  return reader.template is_aligned<N>((N - reader.template phase<N>()) % N);
}

/// N rows of an array, in both steps.
WARPFIT_CALLS_EITHER_SIDE
template <int N, class Reader, class Where>
WARPFIT_HOST_DEVICE auto load(const Reader& reader, Where where,
                              const fault_reporter& faults = {}) {
  return reader.template finish<N>(reader.template start<N>(where, faults), where, faults);
}

/// Whether read_packs can take N columns at a time.
template <int N, class Reader>
bool reads_packs([[maybe_unused]] const Reader& reader) {
  if constexpr (Reader::is_matrix) {
    return reader.template can_pack<N>();
  } else {
    return N == 1;
  }
}

#ifdef __CUDACC__
/// Sets packs[k] to the values of row where(k), from column_of(k) on, for an array or a matrix.
/// The result has a bit for each pack that counts.
template <class Value, int N, int Size, class Reader, class Where, class ColumnOf>
__device__ unsigned read_packs(pack<Value, N> (&packs)[Size], const Reader& reader, Where where,
                               [[maybe_unused]] ColumnOf column_of, const fault_reporter& faults) {
  if constexpr (Reader::is_matrix) {
    const auto rows = reader.template find<Size>(where, faults);
    decltype(reader.template start_pack<N>(rows.at[0], 0)) started[Size] = {};
#pragma unroll
    for (int k = 0; k < Size; ++k) {
      if (has_bit(rows.present, k))
        started[k] = reader.template start_pack<N>(rows.at[k], column_of(k));
    }
#pragma unroll
    for (int k = 0; k < Size; ++k) packs[k] = reader.template finish_pack<N>(started[k]);
    return rows.present;
  } else {
    static_assert(N == 1);
    const auto values = detail::load<Size>(reader, where, faults);
#pragma unroll
    for (int k = 0; k < Size; ++k) detail::overwrite(packs[k].at[0], values.at[k]);
    return values.present;
  }
}
#endif

}  // namespace warpfit::detail
