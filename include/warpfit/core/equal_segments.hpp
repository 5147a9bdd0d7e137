#pragma once

#include <cstdint>

#include <warpfit/core/count.hpp>

namespace warpfit {
namespace detail {

struct equal_offsets {
  std::int64_t count;
  std::int64_t length;

  WARPFIT_HOST_DEVICE std::int64_t size() const { return count + 1; }
  WARPFIT_HOST_DEVICE std::int64_t operator[](std::int64_t i) const { return i * length; }
};

}  // namespace detail

// Argument-dependent lookup ignores a using-directive. So wf::name finds what lies here, and a
// user's own function of the same name keeps its calls.
namespace qualified {

/// The count + 1 offsets 0, length, 2 length and so on, which take no memory and are never read.
template <class Count, class Length, detail::if_integers<Count, Length> = 0>
detail::equal_offsets equal_segments(Count count, Length length) {
  constexpr const char* name = "equal_segments";
  const detail::equal_offsets offsets{
      detail::checked_count(name, "count", count, detail::largest_count - 1),
      detail::checked_count(name, "length", length)};
  detail::checked_product(name, offsets.count, offsets.length);
  return offsets;
}

}  // namespace qualified

using namespace qualified;  // NOLINT(google-build-using-namespace)

}  // namespace warpfit
