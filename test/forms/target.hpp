// An output of a trial, and what it should hold afterwards.
#pragma once

#include "forms/operand.hpp"

namespace test::forms {

// For int and float. It starts with random values, which must stay wherever the call has no result.
template <class T>
class target {
 public:
  // A plain array.
  target(trial& d, const char* name, int64_t size);

  // For the rows of an input of that form: a zip for a zip, and else a matrix of any layout.
  target(trial& d, const char* name, form_set input, int64_t rows, int64_t columns);

  // What the serial loop writes to.
  T& operator()(int64_t row, int64_t column = 0) { return expected[shape.at(row, column)]; }

  void copy_row(int64_t row, const operand<T>& from, int64_t from_row);
  void fill_rows(int64_t begin, int64_t end, T value);

  wf::span<T> range() const { return {memory_.data(), shape.rows}; }
  wf::matrix_view<T> rows() const { return shape.view(memory_); }

  template <class In>
  auto like(const In& /*in*/) const {
    if constexpr (wf::detail::is_zip<In>) {
      return zip_of(memory_, shape);
    } else {
      return rows();
    }
  }

  std::vector<T> found() const { return memory_.get(); }
  void check() const;

  layout shape;
  std::vector<T> expected;

 private:
  target(trial& d, const char* name, const layout& cells);

  const char* name_;
  guarded<T> memory_;
};

extern template class target<int>;
extern template class target<float>;

}  // namespace test::forms
