// The inputs of a trial: plain values for the serial loop, and the same values in some form.
#pragma once

#include <iterator>

#include "forms/trial.hpp"

namespace test::forms {

template <class T>
struct read_from {
  const T* values;

  WARPFIT_HOST_DEVICE T operator()(int64_t i) const { return values[i]; }
};

// Of two values that should be equal.
struct either_value {
  template <class T>
  WARPFIT_HOST_DEVICE T operator()(T a, T b) const {
    return a == b ? a : T{-99};
  }
};

// The two columns of a column-major array.
template <class T>
auto zip_of(const guarded<T>& cells, const layout& shape) {
  return wf::zip(wf::span{cells.data(), shape.rows},
                 wf::span{cells.data() + (shape.rows == 0 ? 0 : shape.column_stride), shape.rows});
}

// Any layout for a matrix, columns for a zip, and a plain array for the rest.
layout layout_for(dice& random, form_set kind, int64_t rows, int64_t columns);

// Fails the test: the draw picked a form that it does not pass to `with`.
void not_compiled(form_set kind);

// For int and float.
template <class T>
class operand {
 public:
  // Small random values.
  operand(trial& d, const char* name, form_set given, int64_t height, int64_t width = 1);

  // A form that dictates its values, such as iota, replaces those given. `count` is for wf::first.
  operand(trial& d, const char* name, form_set given, int64_t width, std::vector<T> dense,
          int64_t count);

  T operator()(int64_t row, int64_t column = 0) const { return values[row * columns + column]; }

  // Calls f with the input.
  template <form_set Forms, class F>
  void with(F f) const {
    [[maybe_unused]] const wf::span<const T> all{memory_.data(), rows};
    [[maybe_unused]] const wf::span<const int> count{count_.data(), 1};
    [[maybe_unused]] const wf::span<const T> reversed{reversed_.data(), rows};
// The view is an expression, so that it is compiled only if it is one of the Forms.
#define WARPFIT_FORM(name, ...)                    \
  if constexpr ((Forms & form::name) != 0) {       \
    if (kind == form::name) return f(__VA_ARGS__); \
  }
    WARPFIT_FORM(stored, all)
    WARPFIT_FORM(counted, wf::first(all, count))
    WARPFIT_FORM(iota, wf::iota<T>(rows))
    WARPFIT_FORM(repeated, wf::repeat(repeated_, rows))
    WARPFIT_FORM(counted_repeated, wf::first(wf::repeat(repeated_, rows), count))
    WARPFIT_FORM(matrix, shape.view(memory_))
    WARPFIT_FORM(counted_matrix, wf::first(shape.view(memory_), count))
    WARPFIT_FORM(zip, zip_of(memory_, shape))
    WARPFIT_FORM(mixed_zip, wf::zip(all, wf::repeat(repeated_, rows)))
    WARPFIT_FORM(counted_zip, wf::first(wf::zip(all, wf::iota<T>(rows)), count))
    WARPFIT_FORM(equal_segments, wf::equal_segments(rows - 1, step()))
    WARPFIT_FORM(counted_segments, wf::first(wf::equal_segments(rows - 1, step()), count))
    WARPFIT_FORM(computed, wf::computed(rows, read_from<T>{all.data()}))
    WARPFIT_FORM(mapped, wf::mapped(wf::zip(all, all), either_value{}))
    WARPFIT_FORM(gathered, wf::gathered(reversed, backwards_))
    WARPFIT_FORM(iterated, wf::iterated(std::make_reverse_iterator(reversed.end()), rows))
    WARPFIT_FORM(gathered_rows, wf::gathered(shape.view(reversed_), backwards_))
    WARPFIT_FORM(nested, nested(all, reversed))
    WARPFIT_FORM(counted_nested, wf::first(nested(all, reversed), count))
#undef WARPFIT_FORM
    not_compiled(kind);
  }

  form_set kind;
  int64_t columns;
  int64_t rows;
  int64_t kept;  // the count, or else `rows`
  layout shape;
  std::vector<T> values;  // row by row

 private:
  auto nested(wf::span<const T> all, wf::span<const T> reversed) const {
    return wf::mapped(
        wf::zip(wf::gathered(reversed, backwards_), wf::computed(rows, read_from<T>{all.data()})),
        either_value{});
  }
  int64_t step() const { return rows > 1 ? static_cast<int64_t>(values[1]) : 0; }

  T repeated_;
  guarded<T> memory_;
  guarded<T> reversed_;
  guarded<int> backwards_;
  guarded<int> count_;
};

extern template class operand<int>;
extern template class operand<float>;

// Offsets of at least one segment, which end within `entries`. Its `kept` counts the segments.
operand<int> draw_offsets(trial& d, form_set allowed, int64_t entries,
                          int64_t most_segments = 3000);

// What a gather gives for an index out of range.
inline constexpr int filler = -77;

// Indices, with the option for those out of range.
class index_operand {
 public:
  index_operand(trial& d, const char* name, form_set allowed, int64_t size, int64_t table_size);

  // The row that entry i selects, or -1.
  int64_t row(int64_t i) const;

  bool is_plan() const { return plan_.has_value(); }

  // Calls f(indices, option...), where `skip` stands for wf::skip. A plan holds its own option.
  template <form_set Forms, class Skip, class F>
  void with(const Skip& skip, F f) const {
    if constexpr ((Forms & form::plan) != 0) {
      if (plan_) return f(*plan_);
    }
    entries.with<Forms>([&](const auto& indices) {
      if (mode_ == spoiling::skip) return f(indices, skip);
      mode_ == spoiling::clamp ? f(indices, wf::clamp) : f(indices);
    });
  }

  // There was no scratch to build the plan, so there is nothing to call with.
  bool lacks_plan() const { return lacks_plan_; }

  operand<int> entries;

 private:
  index_operand(form_set kind, trial& d, const char* name, int64_t size, int64_t table_size);

  int64_t table_size_;
  spoiling mode_;
  std::optional<wf::index_plan> plan_;
  bool lacks_plan_ = false;
};

// Of `allowed`, the forms that may stand beside indices of that type: a plan takes no count.
template <class Indices>
constexpr form_set beside(form_set allowed) {
  return std::is_same_v<std::decay_t<Indices>, wf::index_plan> ? allowed & ~form::with_count
                                                               : allowed;
}

// Calls f(a, b).
template <form_set A, form_set B, class T, class U, class F>
void with_both(const operand<T>& a, const operand<U>& b, F f) {
  a.template with<A>([&](const auto& first) {
    b.template with<B>([&](const auto& second) { f(first, second); });
  });
}

// Calls f(in, indices, option...).
template <form_set In, form_set Indices, class F>
void with_entries(const operand<int>& in, const index_operand& indices, F f) {
  indices.with<Indices>(wf::skip, [&](const auto& at, auto... option) {
    in.with<beside<decltype(at)>(In)>([&](const auto& from) { f(from, at, option...); });
  });
}

}  // namespace test::forms
