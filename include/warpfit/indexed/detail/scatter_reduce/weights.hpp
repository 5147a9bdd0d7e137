// The values of a scatter_reduce times their weights.
#pragma once

#include <warpfit/indexed/detail/scatter_reduce/request.hpp>
#include <warpfit/indexed/detail/weights.hpp>

namespace warpfit::detail {

/// Rows, or elements beside a matrix of weights. It is no input of any other operation.
template <class In, class Weighting>
struct weighted_input {
  using value_type = typename Weighting::value;

  In in;
  Weighting weighting;

  std::int64_t size() const { return in.size(); }
};

template <class In, class Weighting>
inline constexpr bool is_view<weighted_input<In, Weighting>> = true;
template <class In, class Weighting>
inline constexpr bool has_rows<weighted_input<In, Weighting>> = has_rows<In>;

/// The same as a cell reader.
template <class T, class Cells, class Weighting>
struct weighted_cells : Cells {
  Weighting weighting;

  template <int N>
  bool can_pack() const {
    return Cells::template can_pack<N>() && weighting.can_pack(N);
  }

#ifdef __CUDACC__
  template <int N, int Size, class Where, class Column>
  __device__ void read(pack<typename Weighting::value, N> (&packs)[Size], Where where,
                       Column column, const fault_reporter& faults) const {
    typename Weighting::factor factors[Size];
#pragma unroll
    for (int k = 0; k < Size; ++k)
      factors[k] = weighting.at(where(k), weighting.head_of(column(k)));
    pack<T, N> entries[Size];
    Cells::read(entries, where, column, faults);
#pragma unroll
    for (int k = 0; k < Size * N; ++k)
      packs[k / N].at[k % N] = Weighting::apply(factors[k / N], entries[k / N].at[k % N]);
  }
#endif
};

template <class T, class Cells, class Weighting>
inline constexpr bool has_one_column<weighted_cells<T, Cells, Weighting>> = has_one_column<Cells>;

template <class T, class Weighting>
struct store_product {
  strided<const T> in;
  Weighting weighting;
  strided<typename Weighting::value> out;

  WARPFIT_HOST_DEVICE void operator()(std::int64_t row, std::int64_t column,
                                      const fault_reporter& /*faults*/) const {
    out(row, column) =
        Weighting::apply(weighting.at(row, weighting.head_of(column)), in(row, column));
  }
};

inline namespace WARPFIT_ABI {

template <class In, class Weighting>
struct scattered_values<weighted_input<In, Weighting>> {
  using input = weighted_input<In, Weighting>;
  using product = typename Weighting::value;

  template <class Store, class Request>
  static strided<const product> stored(Store& store, const input& given, const Request& request) {
    const auto in = scattered_values<In>::stored(store, given.in, request);
    const auto out = detail::rows_in<product>(store, in.rows, in.columns);
    detail::for_each_cell(request.policy, request.name, {in.rows, in.columns, request.count},
                          store_product<value_of<In>, Weighting>{in, given.weighting, out});
    return detail::input_rows(out);
  }

  static weighted_cells<value_of<In>, cells_t<In>, Weighting> cells(const input& given) {
    return {detail::cells_of(given.in), given.weighting};
  }
};

/// Calls use(products). Beside rows, weights are small, and a view of them is stored.
template <class Out, class Request, class In, class Weights, class Use>
void with_weights(const Request& request, const In& in, const Weights& weights, Use use) {
  using weighting = weighting_t<value_of<In>, value_of<Weights>, std::decay_t<Out>>;
  if constexpr (has_rows<In> || has_rows<Weights>) {
    view_store store{request.policy, request.name};
    use(weighted_input<In, weighting>{
        in, {detail::rows_of(store.stored(weights, request.count)), detail::width_of(in)}});
  } else {
    use(mapped_view<weigh<weighting>, typename weighting::value, Weights, In>{{weights, in}, {}});
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
