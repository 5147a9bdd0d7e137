// From the run-time arguments of arithmetic.hpp to the library's calls.
#pragma once

#include <warpfit/elementwise/stream.hpp>
#include <warpfit/indexed/gather_reduce.hpp>
#include <warpfit/indexed/reduce_by_index.hpp>
#include <warpfit/indexed/scatter_reduce.hpp>
#include <warpfit/ragged/softmax_segments.hpp>
#include <warpfit/reduce/reduce.hpp>
#include <warpfit/reduce/segments.hpp>
#include <warpfit/scan/scan.hpp>

#include "arithmetic.hpp"
#include "numbers.hpp"

namespace binding {

template <class Policy, class T>
class arithmetic_on final : public arithmetic {
 public:
  void reduce(policy p, cells_in values, cells_out out, reducer how) const override {
    with_reducer(how, [&](auto r) {
      wf::reduce(on(p), values.elements<T>(), out.elements<result<decltype(r)>>(), r);
    });
  }

  void dot(policy p, cells_in x, cells_in y, cells_out out) const override {
    wf::dot(on(p), x.elements<T>(), y.elements<T>(), out.elements<T>());
  }

  void reduce_segments(policy p, rows_in values, flat_in offsets, rows_out out,
                       reducer how) const override {
    with_reducer(how, [&](auto r) {
      with_shapes<true, decltype(r)>(values, out, [&](auto from, auto to) {
        with_integers(offsets, [&](auto ends) { wf::reduce_segments(on(p), from, ends, to, r); });
      });
    });
  }

  void reduce_lines(policy p, rows_in matrix, cells_out out, reducer how,
                    bool are_rows) const override {
    with_reducer(how, [&](auto r) {
      const auto to = out.elements<result<decltype(r)>>();
      are_rows ? wf::reduce_each_row(on(p), matrix.matrix<T>(), to, r)
               : wf::reduce_each_column(on(p), matrix.matrix<T>(), to, r);
    });
  }

  /// Every type of indices, and every row that is not gathered, would have its own kernels, except
  /// for float. So the package always passes indices of 64 bits for the other types.
  void dot_each_row(policy p, rows_in a, flat_in a_indices, rows_in b, flat_in b_indices,
                    rows_out out) const override {
    const auto multiply = [&](auto type) {
      using index = decltype(+type);
      wf::dot_each_row(on(p), wf::gathered(a.matrix<T>(), a_indices.elements<index>()),
                       wf::gathered(b.matrix<T>(), b_indices.elements<index>()),
                       out.matrix<factor>());
    };
    if constexpr (std::is_same_v<T, float>) {
      with_type<i32, i64>(a_indices, multiply);
    } else if constexpr (!std::is_same_v<T, i32>) {
      with_type<i64>(a_indices, multiply);
    } else {
      a.refuse_type("floating numbers or int64");
    }
  }

  void scan(policy p, flat_in values, std::optional<flat_in> offsets, flat_out out, reducer how,
            bool exclusive) const override {
    with_reducer(how, [&](auto r) {
      const auto run = [&](auto... option) {
        const auto from = values.elements<T>();
        const auto to = out.elements<result<decltype(r)>>();
        if (!offsets) return wf::scan(on(p), from, to, r, option...);
        with_integers(*offsets,
                      [&](auto ends) { wf::scan_segments(on(p), from, ends, to, r, option...); });
      };
      exclusive ? run(wf::exclusive) : run();
    });
  }

  void softmax_segments(policy p, rows_in values, flat_in offsets, rows_out out) const override {
    if constexpr (std::is_integral_v<T>) {
      values.refuse_type("floating numbers");
    } else {
      with_integers(offsets, [&](auto ends) {
        wf::softmax_segments(on(p), values.matrix<T>(), ends, out.matrix<T>());
      });
    }
  }

  void gather_reduce(policy p, rows_in table, flat_in indices, flat_in offsets, rows_out out,
                     reducer how, weights_in weights, out_of_range mode) const override {
    if (weights && how != reducer::sum) throw std::invalid_argument{"weights go with 'sum' only"};
    with_reducer(how, [&](auto r) {
      with_shapes<is_common<decltype(r)>, decltype(r)>(table, out, [&](auto from, auto to) {
        with_bags(indices, offsets, mode, [&](auto ids, auto ends, auto... option) {
          if constexpr (std::is_same_v<decltype(r), wf::sum>) {
            if (weights)
              return wf::gather_reduce(on(p), from, ids, ends, to, r,
                                       wf::weights(weights->matrix<factor>()), option...);
          }
          wf::gather_reduce(on(p), from, ids, ends, to, r, option...);
        });
      });
    });
  }

  void attend(policy p, rows_in table, flat_in indices, flat_in offsets, rows_out out,
              rows_in scores, rows_out log_totals, out_of_range mode) const override {
    if constexpr (std::is_integral_v<T>) {
      table.refuse_type("floating numbers");
    } else {
      with_bags(indices, offsets, mode, [&](auto ids, auto ends, auto... option) {
        wf::gather_reduce(on(p), table.matrix<T>(), ids, ends, out.matrix<T>(), wf::sum{},
                          wf::softmax_weights(scores.matrix<factor>()),
                          wf::log_totals(log_totals.matrix<factor>()), option...);
      });
    }
  }

  void reduce_by_index(policy p, rows_in values, indices_or_plan indices, rows_out out, reducer how,
                       out_of_range mode) const override {
    with_reducer(how, [&](auto r) {
      using tag = decltype(r);
      with_indices(indices, mode, [&](const auto& entries, auto... option) {
        constexpr bool is_plan = std::is_same_v<decltype(entries), const wf::index_plan&>;
        with_shapes<is_common<tag> || (gives_index<tag> && !is_plan), tag>(
            values, out, [&](auto from, auto to) {
              wf::reduce_by_index(on(p), from, entries, to, r, option...);
            });
      });
    });
  }

  void scatter_reduce(policy p, rows_in values, indices_or_plan indices, rows_out out, reducer how,
                      out_of_range mode) const override {
    with_reducer(how, [&](auto r) {
      if constexpr (is_atomic<decltype(r)>) {
        with_shapes<true, decltype(r)>(values, out, [&](auto from, auto to) {
          with_indices(indices, mode, [&](const auto& entries, auto... option) {
            wf::scatter_reduce(on(p), from, entries, to, r, option...);
          });
        });
      } else {
        throw std::invalid_argument{"reducer must be 'sum', 'min' or 'max'"};
      }
    });
  }

  void stream(policy p, cells_in y, std::optional<cells_in> x, std::optional<number> s,
              cells_out out, bool accumulates) const override {
    const auto to = out.elements<T>();
    if (!s) return wf::add(on(p), x.value().elements<T>(), y.elements<T>(), to);
    const auto scalar = number_as<factor>(*s, "s");
    if (!x) return wf::scale(on(p), scalar, y.elements<T>(), to);
    accumulates ? wf::nstream(on(p), x->elements<T>(), scalar, y.elements<T>(), to)
                : wf::triad(on(p), x->elements<T>(), scalar, y.elements<T>(), to);
  }

 private:
  /// The type of weights, scores and the products of rows.
  using factor = std::conditional_t<sizeof(T) == 2, float, T>;

  template <class R, class... Rs>
  static constexpr bool is_among = (std::is_same_v<R, Rs> || ...);
  template <class R>
  static constexpr bool is_atomic = is_among<R, wf::sum, wf::minimum, wf::maximum>;
  template <class R>
  static constexpr bool gives_index = is_among<R, wf::argmin, wf::argmax>;

  /// Whether bags of single elements get their own kernels. The rest run as rows of one column.
  template <class R>
  static constexpr bool is_common = is_atomic<R> || std::is_same_v<R, wf::mean>;

  template <class R>
  using result = std::conditional_t<gives_index<R>, i64, T>;

  static Policy on(const policy& p) { return std::get<Policy>(p); }

  template <reducer How, class R, class F>
  static bool try_reducer([[maybe_unused]] reducer how, [[maybe_unused]] F& f) {
#ifdef WARPFIT_PYTHON_SUMS_ONLY
    constexpr bool is_wanted = How == reducer::sum;
#else
    constexpr bool is_wanted = true;
#endif
    if constexpr (is_wanted && is_compiled(How, dtype_of<T>)) {
      return how == How && (f(R{}), true);
    } else {
      return false;
    }
  }

  template <class F>
  static void with_reducer(reducer how, F f) {
    if (try_reducer<reducer::sum, wf::sum>(how, f) ||
        try_reducer<reducer::min, wf::minimum>(how, f) ||
        try_reducer<reducer::max, wf::maximum>(how, f) ||
        try_reducer<reducer::mean, wf::mean>(how, f) ||
        try_reducer<reducer::argmin, wf::argmin>(how, f) ||
        try_reducer<reducer::argmax, wf::argmax>(how, f) ||
        try_reducer<reducer::product, wf::product>(how, f) ||
        try_reducer<reducer::log_sum_exp, wf::log_sum_exp>(how, f))
      return;
    throw type_error{"this build has no kernels for that reducer on " + dtype_of<T>.name()};
  }

  /// Calls f with the values and the results of R: as elements if they may be, and else as rows.
  template <bool MayBeElements, class R, class F>
  static void with_shapes(const array& values, const array& out, F f) {
    if constexpr (MayBeElements) {
      if (values.columns == 1 && out.columns == 1)
        return f(values.elements<T>(), out.elements<result<R>>());
    }
    f(values.matrix<T>(), out.matrix<result<R>>());
  }

  /// Calls f(indices, offsets, option...).
  template <class F>
  static void with_bags(const array& indices, const array& offsets, out_of_range mode, F f) {
    with_integers(indices, [&](auto ids) {
      with_integers(offsets, [&](auto ends) {
        with_option(mode, [&](auto... option) { f(ids, ends, option...); });
      });
    });
  }
};

template <class Policy, class T>
const arithmetic& arithmetic_for() {
  static const arithmetic_on<Policy, T> operations;
  return operations;
}

}  // namespace binding
