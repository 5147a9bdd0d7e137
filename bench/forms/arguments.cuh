// The arrays of a call in one form, and the types in which they are passed.
#pragma once

#include <warpfit/warpfit.hpp>

#include "forms/operations.hpp"
#include "harness/data.cuh"
#include "harness/integers.hpp"

namespace bench::forms {

using cells = wf::detail::strided<float>;

/// What every input holds. Sums of such small whole numbers are exact in any order.
__host__ __device__ inline float value_at(int64_t row, int64_t column) {
  return static_cast<float>(static_cast<int>(scramble(row * 16411 + column) % 5) - 2);
}

/// A view's functor: it reads an array, after some rounds of arithmetic that change nothing.
template <class T>
struct laboured {
  const T* from;
  int rounds;

  __host__ __device__ T operator()(int64_t i) const {
    auto x = static_cast<float>(i);
    // A kernel inlines this dozens of times, so the loop has only whole steps, and no code for a
    // remainder.
    constexpr int step = 8;
    WARPFIT_KEEP_ROLLED
    for (int done = 0; done < rounds; done += step) {
      for (int k = 0; k < step; ++k) x = x * 0.999F + 1;
    }
    return from[x < 0 ? 0 : i];
  }
};

inline cells rows_of(const cells& all, int64_t first, int64_t count) {
  return {&all(first, 0), count, all.columns, all.row_stride, all.column_stride};
}

inline wf::span<float> as_span(const cells& all) { return {all.data, all.rows}; }

inline wf::matrix_view<float> as_matrix(const cells& all) {
  const cuda::std::array strides{all.row_stride, all.column_stride};
  return {all.data, {wf::matrix_view<float>::extents_type{all.rows, all.columns}, strides}};
}

/// Calls f with a value of the type.
template <class F>
void with_type(index_type type, F f) {
  switch (type) {
    case index_type::int8:
      return f(std::int8_t{});
    case index_type::uint8:
      return f(std::uint8_t{});
    case index_type::int16:
      return f(std::int16_t{});
    case index_type::uint16:
      return f(std::uint16_t{});
    case index_type::int32:
      return f(int32_t{});
    case index_type::uint32:
      return f(std::uint32_t{});
    case index_type::int64:
      return f(int64_t{});
    case index_type::uint64:
      return f(std::uint64_t{});
  }
}

/// The arrays have `bound` entries. Those in use start at `begin`, and only they hold data.
class arguments {
 public:
  arguments(workload& owner, const shape& size, const form& given, unsigned wanted);

  cells matrix(layout kind, int64_t rows, int64_t columns) const;

  /// An input whose rows from `first` on hold value_at(0, ...), value_at(1, ...) and so on.
  cells input(int64_t rows, int64_t first, int64_t used) const;
  cells entry_input() const { return input(bound, begin, work.entries); }
  cells table_input() const { return input(work.table_rows, 0, work.table_rows); }
  cells output(int64_t rows) const { return matrix(how.out, rows, work.width); }

  template <class T>
  wf::span<T> indices_as() const {
    return {static_cast<T*>(indices_), bound};
  }
  template <class T>
  wf::span<T> offsets_as() const {
    return {static_cast<T*>(offsets_), segment_bound + 1};
  }

  /// Calls f(indices, options...) in the form's types. `padding` is the option that skips.
  template <class Padding, class F>
  void with_indices(Padding padding, F f) const {
    if (how.is_counted) return f(wf::first(indices_as<int32_t>(), entry_count));
    if (how.with == option::skip) return f(indices_as<int32_t>(), padding);
    if (how.with == option::clamp) return f(indices_as<int32_t>(), wf::clamp);
    with_type(how.index, [&](auto type) { f(indices_as<decltype(type)>()); });
  }

  /// Calls f(offsets, entries), where entries(in) cuts an input to its count, if there is one.
  template <class F>
  void with_offsets(F f) const {
    const auto whole = [](const auto& in) { return in; };
    if (how.is_counted)
      return f(wf::first(offsets_as<int32_t>(), segment_count),
               [&](const auto& in) { return wf::first(in, entry_count); });
    with_offset_type([&](auto type) { f(offsets_as<decltype(type)>(), whole); });
  }

  template <class F>
  void with_offset_type(F f) const {
    if (offset_type == index_type::int32) return f(int32_t{});
    offset_type == index_type::uint32 ? f(std::uint32_t{}) : f(int64_t{});
  }

  /// Calls f(in), cut to the count if there is one.
  template <class In, class F>
  void with_count(const In& in, F f) const {
    how.is_counted ? f(wf::first(in, entry_count)) : f(in);
  }

  template <class T>
  laboured<T> functor_on(const T* array) const {
    return {array, how.functor_rounds};
  }

  /// Calls f(view) in the form that has one, and returns whether it did.
  template <class T, class F>
  bool with_view(const T* array, F f) const {
    const bool has_view = how.is_view || how.functor_rounds != 0;
    if (has_view) f(wf::computed(bound, functor_on(array)));
    return has_view;
  }

  workload& w;
  shape work;
  form how;
  int64_t bound;
  int64_t begin;
  wf::span<int64_t> entry_count;
  wf::span<int32_t> rows;  // that the entries in use select, after the option; -1 if skipped

  index_type offset_type = index_type::int32;
  int64_t segments = 0;
  int64_t segment_bound = 0;
  wf::span<int64_t> segment_count;
  wf::span<int32_t> starts;      // of the segments, counted from `begin`
  wf::span<int32_t> segment_of;  // each entry in use

 private:
  void* indices_ = nullptr;
  void* offsets_ = nullptr;
};

/// Makes the trial check `out` against dense rows of doubles. `reset` fills it with `before`.
void expect(trial& made, workload& w, const cells& out, wf::span<double> expected, float before,
            double tolerance = 0);

/// What no right result is.
inline constexpr float poison = 1e30F;

}  // namespace bench::forms
