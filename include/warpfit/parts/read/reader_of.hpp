// The reader behind each kind of input that has elements.
#pragma once

#include <warpfit/parts/read/checked_indices.hpp>
#include <warpfit/parts/read/mapped.hpp>

namespace warpfit::detail {

/// The base of a reader that streams no array, and so is aligned anywhere.
struct without_arrays : finished_at_start {
  static constexpr int arrays = 0;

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

template <class F, class T>
struct computed_reader : without_arrays {
  using value = T;
  static constexpr int item_bytes = sizeof(T);  // as if it were stored
  static constexpr int pack_size = pack_items<T>;

  mutable F f;
  std::int64_t length;

  WARPFIT_HOST_DEVICE std::int64_t size() const { return length; }
  T at(std::int64_t i, const fault_reporter& /*faults*/) const { return f(i); }

#ifdef __CUDACC__
  template <int N, class Where>
  __device__ fragment<T, N> start(Where where, const fault_reporter& /*faults*/) const {
    fragment<T, N> values{};
#pragma unroll
    for (int k = 0; k < N; ++k) {
      if (!where.has(k)) continue;
      detail::overwrite<T>(values.at[k], f(std::int64_t{where(k)}));
      values.present |= 1U << k;
    }
    return values;
  }
#endif
};

/// checked_indices that come from a reader. The base's `values` give only their size and type,
/// unless they lie in memory.
template <class Reader>
struct checked_reader : checked_indices {
  Reader reader;

  std::int64_t at(std::int64_t position, const fault_reporter& faults) const {
    return resolve(static_cast<std::int64_t>(reader.at(position, faults)), position, faults);
  }

#ifdef __CUDACC__
  __device__ void prefetch(std::int64_t first, int count) const { reader.prefetch(first, count); }

  __device__ std::int64_t raw_at(std::int64_t position, const fault_reporter& faults) const {
    return static_cast<std::int64_t>(detail::load<1>(reader, aligned_at{position}, faults).at[0]);
  }

  template <int N, class Where>
  __device__ auto start(Where where, const fault_reporter& faults) const {
    return reader.template start<N>(where, faults);
  }

  /// An index that is not wanted, or not to be used, becomes `absent`.
  template <int N, class Started, class Where>
  __device__ fragment<std::int64_t, N> finish(const Started& started, Where where,
                                              const fault_reporter& faults) const {
    const auto raw = reader.template finish<N>(started, where, faults);
    fragment<std::int64_t, N> rows{{}, raw.present};
    bool all_in_range = true;
#pragma unroll
    for (int k = 0; k < N; ++k) {
      rows.at[k] = has_bit(raw.present, k) ? static_cast<std::int64_t>(raw.at[k]) : absent;
      all_in_range &= !has_bit(raw.present, k) | in_range(rows.at[k]);
    }
    if (all_in_range) return rows;
    std::int64_t first_bad = 0;
    std::int64_t position = 0;
#pragma unroll
    for (int k = N - 1; k >= 0; --k) {
      if (!has_bit(raw.present, k) || in_range(rows.at[k])) continue;
      first_bad = rows.at[k];
      position = where(k);
      rows.at[k] = replacement(rows.at[k]);
    }
    resolve(first_bad, position, faults);
    return rows;
  }
#endif
};

/// start() reads the indices, and finish() the table. With wf::skip, which only bags have, an entry
/// with a bad index is not present.
template <class T, class Reader>
struct gathered_reader {
  using value = T;
  static constexpr int arrays = Reader::arrays;
  static constexpr int item_bytes = Reader::item_bytes + sizeof(T);
  static constexpr int pack_size = static_cast<int>(lesser(Reader::pack_size, pack_items<T>));

  const T* table;
  checked_reader<Reader> indices;
  loose_items<T, 1> fill;
  bool leaves_out = false;

  WARPFIT_HOST_DEVICE std::int64_t size() const { return indices.size(); }

  T at(std::int64_t i, const fault_reporter& faults) const {
    const std::int64_t row = indices.at(i, faults);
    return row == absent ? fill.at[0] : table[row];
  }

  template <int N>
  WARPFIT_HOST_DEVICE int phase() const {
    return indices.reader.template phase<N>();
  }
  template <int N>
  bool is_aligned(std::int64_t position) const {
    return indices.reader.template is_aligned<N>(position);
  }

#ifdef __CUDACC__
  __device__ void prefetch(std::int64_t first, int count) const { indices.prefetch(first, count); }

  template <int N, class Where>
  __device__ auto start(Where where, const fault_reporter& faults) const {
    return indices.template start<N>(where, faults);
  }

  template <int N, class Started, class Where>
  __device__ fragment<T, N> finish(const Started& started, Where where,
                                   const fault_reporter& faults) const {
    const auto rows = indices.template finish<N>(started, where, faults);
    fragment<T, N> values;
    values.present = rows.present;
#pragma unroll
    for (int k = 0; k < N; ++k) {
      detail::overwrite(values.at[k], fill.at[0]);
      if (rows.at[k] != absent) detail::overwrite(values.at[k], table[rows.at[k]]);
      if (rows.at[k] == absent && leaves_out) values.present &= ~(1U << k);
    }
    return values;
  }
#endif
};

/// What an index out of range gives: the option's value, or zeros.
template <class T, class Option>
loose_items<T, 1> fill_of(const Option& option) {
  loose_items<T, 1> fill{};
  if (const auto given = detail::fill_values<T>("gathered", option))
    detail::overwrite(fill.at[0], cuda::std::get<0>(*given));
  return fill;
}

template <class Input>
auto checked_reader_of(const Input& indices, std::int64_t limit, bounds_mode mode);

/// It ignores wf::first, whose count goes to the call.
template <class Input>
auto reader_of(const Input& input) {
  using value = value_of<Input>;
  if constexpr (is_first<Input>) {
    return detail::reader_of(input.input);
  } else if constexpr (is_mapped<Input>) {
    return cuda::std::apply(
        [&](const auto&... in) {
          return mapped_reader<decltype(Input::f), decltype(detail::reader_of(in))...>{
              {detail::reader_of(in)...}, input.size(), input.f};
        },
        input.inputs);
  } else if constexpr (is_gathered<Input>) {
    const auto indices =
        detail::checked_reader_of(input.indices, input.table.size(), detail::mode_of(input.option));
    return gathered_reader<value, decltype(indices.reader)>{input.table.data(), indices,
                                                            detail::fill_of<value>(input.option)};
  } else if constexpr (is_view<Input>) {
    return computed_reader<decltype(Input::f), value>{{}, input.f, input.size()};
  } else {
    return memory_reader<value>{input};
  }
}

template <class Input>
using reader_t = decltype(detail::reader_of(std::declval<Input>()));

template <class Input>
auto checked_reader_of(const Input& indices, std::int64_t limit, bounds_mode mode) {
  const value_of<Input>* stored = nullptr;
  if constexpr (is_stored<Input>) stored = detail::uncounted(indices).data();
  return checked_reader<reader_t<Input>>{
      {detail::erase_integers(stored, indices.size()), limit, mode}, detail::reader_of(indices)};
}

/// f of a tuple of inputs of that size.
template <class F, class... Inputs>
mapped_reader<F, reader_t<Inputs>...> map_readers(const cuda::std::tuple<Inputs...>& inputs,
                                                  std::int64_t size, const F& f) {
  const auto readers = [](const Inputs&... in) {
    return cuda::std::tuple<reader_t<Inputs>...>{detail::reader_of(in)...};
  };
  return {cuda::std::apply(readers, inputs), size, f};
}

}  // namespace warpfit::detail
