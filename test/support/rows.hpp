// Random matrix layouts and indices.
#pragma once

#include <algorithm>

#include "support/policies.hpp"
#include "support/tally.hpp"

namespace test {

// No option, wf::skip or wf::clamp, as a run-time value, so that a draw compiles its call only
// once.
struct drawn_bounds {
  using kind = wf::option_types::bounds_kind;
  wf::detail::bounds_mode mode;
};

}  // namespace test

template <>
constexpr warpfit::detail::bounds_mode warpfit::detail::mode_of(const test::drawn_bounds& option) {
  return option.mode;
}

namespace test {

struct layout {
  int64_t rows;
  int64_t columns;
  int64_t row_stride;
  int64_t column_stride;

  static layout draw(dice& random, int64_t rows, int64_t columns) {
    const int64_t padding = random.pick<int64_t>({0, 0, 0, 1, 4});
    if (random.one_in(5)) return {rows, columns, 1, std::max<int64_t>(rows + padding, 1)};
    return {rows, columns, std::max<int64_t>(columns + padding, 1), 1};
  }
  static layout elements(int64_t size) { return {size, 1, 1, 1}; }

  int64_t at(int64_t row, int64_t column) const {
    return row * row_stride + column * column_stride;
  }
  int64_t size() const { return rows == 0 || columns == 0 ? 0 : at(rows - 1, columns - 1) + 1; }

  template <class T>
  wf::matrix_view<T> view(const guarded<T>& array) const {
    using extents = cuda::std::dextents<int64_t, 2>;
    return {array.data(),
            {extents{rows, columns}, cuda::std::array<int64_t, 2>{row_stride, column_stride}}};
  }
};

// Elements half of the time, else rows.
struct shape_draw {
  explicit shape_draw(dice& random)
      : is_rows{random.one_in(2)}, columns{is_rows ? random.width() : 1}, random_{random} {}

  int64_t count() const { return random_.size(most_drawn / columns); }
  layout of(int64_t rows) const {
    return is_rows ? layout::draw(random_, rows, columns) : layout::elements(rows);
  }

  // Calls f with the two arrays as ranges or as matrices.
  template <class A, class B, class F>
  void view(const layout& of_a, const A& a, const layout& of_b, const B& b, F f) const {
    if (is_rows) return f(of_a.view(a), of_b.view(b));
    f(a, b);
  }

  bool is_rows;
  int64_t columns;

 private:
  dice& random_;
};

// A draw for each stock reduction, from a template of <T, Tag, Out>.
#define STOCK_DRAWS(draw)                                                    \
  {draw<float, wf::sum, float>,         draw<float, wf::maximum, float>,     \
   draw<double, wf::sum, double>,       draw<double, wf::minimum, double>,   \
   draw<int32_t, wf::sum, int64_t>,     draw<int32_t, wf::minimum, int32_t>, \
   draw<int64_t, wf::maximum, int64_t>, draw<int64_t, wf::sum, int64_t>}

// How a draw treats indices that are out of range.
enum class spoiling : std::uint8_t { none, error, skip, clamp };

struct index_draw {
  index_draw(dice& random, int64_t size, int64_t rows)
      : mode{random.pick(
            {spoiling::none, spoiling::none, spoiling::error, spoiling::skip, spoiling::clamp})},
        table_size{rows},
        values{random.indices(size, rows)},
        first_bad{mode == spoiling::none ? -1 : random.spoil(values, rows)} {}

  // The row that entry i selects, or -1.
  int64_t row(int64_t i) const {
    const int64_t clamped = std::clamp<int64_t>(values[i], 0, table_size - 1);
    return clamped == values[i] || mode == spoiling::clamp ? clamped : -1;
  }
  bool fails() const { return mode == spoiling::error && first_bad >= 0; }

  // Calls f with the option, where `skip` stands for wf::skip, and expects the error if one is due.
  // True if there is a result to compare.
  template <class Skip, class F>
  bool run(Skip skip, F f) const {
    if (fails()) {
      expect_index_error([&] { f(); }, first_bad, values[first_bad]);
    } else if (mode == spoiling::skip) {
      f(skip);
    } else if (mode == spoiling::clamp) {
      f(wf::clamp);
    } else {
      f();
    }
    return !fails();
  }

  // The same for an operation that takes wf::skip itself.
  template <class F>
  bool run(wf::option_types::skip_option skip, F f) const {
    using wf::detail::mode_of;
    const drawn_bounds option{mode == spoiling::skip    ? mode_of(skip)
                              : mode == spoiling::clamp ? mode_of(wf::clamp)
                                                        : mode_of(wf::detail::bounds_option())};
    fails() ? expect_index_error([&] { f(option); }, first_bad, values[first_bad]) : f(option);
    return !fails();
  }

  spoiling mode;
  int64_t table_size;
  std::vector<int64_t> values;
  int64_t first_bad;
};

}  // namespace test
