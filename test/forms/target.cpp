#include "forms/target.hpp"

namespace test::forms {

template <class T>
target<T>::target(trial& d, const char* name, int64_t size)
    : target{d, name, layout::elements(size)} {}

template <class T>
target<T>::target(trial& d, const char* name, form_set input, int64_t rows, int64_t columns)
    : target{d, name,
             layout_for(d.random, (input & form::zips) != 0 ? form::zip : form::matrix, rows,
                        columns)} {}

template <class T>
target<T>::target(trial& d, const char* name, const layout& cells)
    : shape{cells},
      expected{d.random.small_values<T>(shape.size())},
      name_{name},
      memory_{d.t.put(expected, d.random.shift())} {
  d.note(wf::detail::concat(name, ": ", shape.rows, " by ", shape.columns, ", strides ",
                            shape.row_stride, " and ", shape.column_stride));
  d.before_each_attempt([memory = memory_, before = expected] { memory.set(before); });
}

template <class T>
void target<T>::copy_row(int64_t row, const operand<T>& from, int64_t from_row) {
  for (int64_t c = 0; c < shape.columns; ++c) (*this)(row, c) = from(from_row, c);
}

template <class T>
void target<T>::fill_rows(int64_t begin, int64_t end, T value) {
  for (int64_t row = begin; row < end; ++row) {
    for (int64_t c = 0; c < shape.columns; ++c) (*this)(row, c) = value;
  }
}

template <class T>
void target<T>::check() const {
  const std::vector<T> cells = found();
  const auto [actual, wanted] = std::mismatch(cells.begin(), cells.end(), expected.begin());
  if (actual != cells.end())
    ADD_FAILURE() << name_ << " has " << *actual << ", not " << *wanted << ", at element "
                  << actual - cells.begin() << " of its memory";
}

template class target<int>;
template class target<float>;

}  // namespace test::forms
