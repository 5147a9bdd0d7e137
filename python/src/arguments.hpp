// From the Python objects of one call to the parameters of array.hpp.
#pragma once

#include <nanobind/nanobind.h>

#include <vector>

#include "arithmetic.hpp"
#include "keys.hpp"

namespace binding {

namespace nb = nanobind;

/// A parameter's name, for C++ and for Python.
struct parameter_name {
  parameter_name(const char* given) : text{given}, object{given} {}  // NOLINT: implicit, for lists

  const char* text;
  nb::str object;
};

/// A plan or a table that Python owns. Its destructor lets go of the GIL: it may wait for a thread
/// that is giving scratch back to PyTorch, and so needs the GIL.
template <class T>
struct owned {
  explicit owned(std::unique_ptr<T> made) : value{std::move(made)} {}
  owned(owned&&) noexcept = default;
  ~owned() {
    const nb::gil_scoped_release others_may_run;
    value.reset();
  }

  std::unique_ptr<T> value;
};

reducer reducer_named(nb::handle given);

/// It keeps the arrays alive until the call has been made.
class arguments {
 public:
  /// `framework` is a warpfit._frameworks.Framework.
  explicit arguments(nb::handle framework) : framework_{framework} {}

  template <axes Axes, bool Writes>
  parameter<Axes, Writes> take(type_tag<parameter<Axes, Writes>>, nb::handle given,
                               const parameter_name& name) {
    return {take_array(given, name, Axes, Writes)};
  }

  template <class T>
  std::optional<T> take(type_tag<std::optional<T>>, nb::handle given, const parameter_name& name) {
    return given.is_none() ? std::nullopt : std::optional{take(type_tag<T>{}, given, name)};
  }

  indices_or_plan take(type_tag<indices_or_plan>, nb::handle, const parameter_name&);
  static const key_table* take(type_tag<const key_table*>, nb::handle, const parameter_name&);
  static number take(type_tag<number>, nb::handle, const parameter_name&);
  static i64 take(type_tag<i64>, nb::handle, const parameter_name&);
  static bool take(type_tag<bool>, nb::handle, const parameter_name&);
  static reducer take(type_tag<reducer>, nb::handle, const parameter_name&);
  static out_of_range take(type_tag<out_of_range>, nb::handle, const parameter_name&);

  /// The GPU that holds the arrays, or nothing for the host.
  std::optional<int> device() const { return device_; }

  /// Moves the results from the copies, if there are any, into the caller's outputs.
  void write_back() const;

 private:
  array take_array(nb::handle given, const parameter_name& name, axes wanted, bool writes);

  nb::handle framework_;
  const char* first_name_ = nullptr;
  std::optional<int> device_;
  std::vector<nb::object> held_;
  std::vector<std::pair<nb::handle, nb::object>> copied_outputs_;
};

}  // namespace binding
