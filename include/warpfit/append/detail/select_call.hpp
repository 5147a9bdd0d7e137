// A selection tests each value of the reader `judged`. Its `Choice` holds the test and says what is
// written for a value that passes: the value itself, or that row of some other columns.
//
// Every Choice has
//   keep           the predicate
//   room()         the rows that the output can take
//   row_bytes()    the size of one output row
//
// In the kernel, a warp lists stage(value, offset) in shared memory for each value that it keeps,
// and writes the list out with emit(list, count, first_position, first_place, faults). A position
// counts in the input, and a place in the output. A Choice that stages positions instead of values
// also has copy(position, place, faults) for the library path, and copy_on_host.
#pragma once

#include <warpfit/parts/read/reader_of.hpp>
#include <warpfit/runtime/dispatch/dispatch.hpp>
#include <warpfit/sizing/warp.hpp>

namespace warpfit::detail {

template <class Reader, class Choice>
struct select_call {
  const char* name;
  Reader judged;
  Choice choice;
  late_count count;
  integer_output matched;
  bool is_ordered;

  std::int64_t work() const { return judged.size(); }
  ranking rank(const thresholds& /*card*/) const {
    return ranking{}.then(routes::tiles).then(routes::cub_select);
  }
  std::string signature() const {
    return concat(type_name<typename named_as<Reader>::type>(), ',', choice.signature(),
                  is_ordered ? "" : ",unordered");
  }
};

/// The Choice that writes the tested values themselves.
template <class T, class Keep>
struct kept_values {
  using staged = T;
  static constexpr bool stages_values = true;

  mutable Keep keep;
  span<T> out;

  static std::string signature() { return type_name<Keep>(); }
  WARPFIT_HOST_DEVICE std::int64_t room() const { return out.size(); }
  std::int64_t row_bytes() const { return sizeof(T); }

#ifdef __CUDACC__
  __device__ const T& stage(const T& value, int /*offset*/) const { return value; }

  /// The lanes start at a multiple of 32 in the output, so that a warp's stores cover whole
  /// sectors.
  __device__ void emit(const T* list, int count, std::int64_t /*first_position*/,
                       std::int64_t first_place, const fault_reporter& /*faults*/) const {
    T* to = out.data() + first_place;
    for (int i = lane_in_warp() - static_cast<int>(first_place & (warp_lanes - 1)); i < count;
         i += warp_lanes) {
      if (i >= 0) detail::overwrite(to[i], list[i]);
    }
  }
#endif
};

struct is_not_zero {
  template <class T>
  WARPFIT_HOST_DEVICE bool operator()(T value) const {
    return value != 0;
  }
};

/// The base of the Choices that test a mask. They stage positions, so only the rows that are kept
/// are ever read.
struct kept_positions {
  using staged = std::uint16_t;
  static constexpr bool stages_values = false;
  is_not_zero keep = {};

  template <class T>
  WARPFIT_HOST_DEVICE staged stage(const T& /*value*/, int offset) const {
    return static_cast<staged>(offset);
  }
};

/// The Choice that copies from readers of known types. Each output is one column, of any stride.
template <class Readers, class Outputs>
struct kept_columns;

template <class... Readers, class... Ts>
struct kept_columns<cuda::std::tuple<Readers...>, cuda::std::tuple<strided<Ts>...>>
    : kept_positions {
  using each_column = std::index_sequence_for<Ts...>;

  cuda::std::tuple<Readers...> in;
  cuda::std::tuple<strided<Ts>...> out;

  static std::string signature() { return type_names<typename named_as<Readers>::type...>(); }
  WARPFIT_HOST_DEVICE std::int64_t room() const { return cuda::std::get<0>(out).size(); }
  std::int64_t row_bytes() const { return (sizeof(Ts) + ...); }

  void copy_on_host(std::int64_t position, std::int64_t place, const fault_reporter& faults) const {
    copy_on_host(position, place, faults, each_column{});
  }

#ifdef __CUDACC__
  __device__ void copy(std::int64_t position, std::int64_t place,
                       const fault_reporter& faults) const {
    move<1>(aligned_at{position}, place, faults, each_column{});
  }

  __device__ void emit(const staged* list, int count, std::int64_t first_position,
                       std::int64_t first_place, const fault_reporter& faults) const {
    constexpr int batch = (sizeof(Ts) + ...) <= 32 ? 4 : 1;
#pragma unroll 1
    for (int own = lane_in_warp(); own < count; own += batch * warp_lanes) {
      const listed_at where{[&](int k) { return first_position + list[own + k * warp_lanes]; },
                            (count - own + warp_lanes - 1) / warp_lanes};
      move<batch>(where, first_place + own, faults, each_column{});
    }
  }
#endif

 private:
  template <std::size_t... K>
  void copy_on_host(std::int64_t position, std::int64_t place, const fault_reporter& faults,
                    std::index_sequence<K...> /*all*/) const {
    (detail::overwrite<Ts>(cuda::std::get<K>(out)(place, 0),
                           cuda::std::get<K>(in).at(position, faults)),
     ...);
  }

#ifdef __CUDACC__
  /// Copies a batch of N rows. Row k goes to place + 32 k, so that a warp's stores are coalesced.
  template <int N, class Where, std::size_t... K>
  __device__ __forceinline__ void move(Where where, std::int64_t place,
                                       const fault_reporter& faults,
                                       std::index_sequence<K...> /*all*/) const {
    const auto values =
        cuda::std::make_tuple(detail::load<N>(cuda::std::get<K>(in), where, faults)...);
#pragma unroll
    for (int k = 0; k < N; ++k) {
      if (where.has(k))
        (detail::overwrite<Ts>(cuda::std::get<K>(out)(place + k * warp_lanes, 0),
                               cuda::std::get<K>(values).at[k]),
         ...);
    }
  }
#endif
};

struct selected_column {
  region from;
  region to;
};

/// Selects by a mask in memory, from elements or rows in memory. Their types are erased, so these
/// kernels are precompiled.
void select_erased(gpu_policy policy, span<const selected_column> columns,
                   const integer_array& mask, const late_count& count,
                   const integer_output& matched, bool is_ordered);
void select_erased(host_policy policy, span<const selected_column> columns,
                   const integer_array& mask, const late_count& count,
                   const integer_output& matched, bool is_ordered);

/// Stores `*from` in the caller's integer and resets it to 0, in stream order.
void store_count(gpu_call& gpu, unsigned long long* from, integer_output to);

}  // namespace warpfit::detail
