// The exceptions that warpfit throws.
#pragma once

#include <driver_types.h>

#include <cstdint>
#include <initializer_list>
#include <ostream>
#include <stdexcept>
#include <string>
#include <type_traits>

#include <warpfit/core/config.hpp>

namespace warpfit {

class WARPFIT_SHARED error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A call that cannot work. It is thrown before anything is launched or written.
class WARPFIT_SHARED argument_error : public error {
 public:
  using error::error;
};

/// The lowest bad index or offset of the earliest failing call, whose output is unspecified.
class WARPFIT_SHARED index_error : public error {
 public:
  index_error(const std::string& message, std::int64_t position, std::int64_t value)
      : error{message}, position_{position}, value_{value} {}

  std::int64_t position() const noexcept { return position_; }
  std::int64_t value() const noexcept { return value_; }

 private:
  std::int64_t position_;
  std::int64_t value_;
};

class WARPFIT_SHARED cuda_error : public error {
 public:
  cuda_error(const std::string& message, cudaError_t code) : error{message}, code_{code} {}

  cudaError_t code() const noexcept { return code_; }

 private:
  cudaError_t code_;
};

namespace detail {

/// Refers to anything that can be printed. With its type erased, the code of a stream is compiled
/// once, and not for every message.
struct text_part {
  const void* part;
  void (*print)(std::ostream& out, const void* part);

  template <class T>
  static text_part of(const T& part) {
    return {&part,
            [](std::ostream& out, const void* held) { out << *static_cast<const T*>(held); }};
  }
};

std::string join_text(std::initializer_list<text_part> parts);

/// The parts as a stream prints them. Literals and manipulators are passed on as pointers.
template <class... Parts>
std::string concat(const Parts&... parts) {
  return detail::join_text({text_part::of<std::decay_t<const Parts>>(parts)...});
}

/// Throws "wf::operation: parts...".
template <class Error = argument_error, class... Parts>
[[noreturn]] void refuse(const char* operation, const Parts&... parts) {
  throw Error{detail::concat("wf::", operation, ": ", parts...)};
}

}  // namespace detail
}  // namespace warpfit
