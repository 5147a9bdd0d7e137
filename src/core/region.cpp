#include <warpfit/core/region.hpp>

#include <algorithm>
#include <numeric>
#include <utility>

namespace warpfit::detail {
namespace {

/// `count` runs of `length` bytes, `pitch` bytes apart.
struct runs {
  std::int64_t first;
  std::int64_t count;
  std::int64_t length;
  std::int64_t pitch;

  std::int64_t end() const { return first + (count - 1) * pitch + length; }

  bool touch(std::int64_t begin, std::int64_t stop) const {
    const std::int64_t next = begin < first + length ? 0 : (begin - first - length) / pitch + 1;
    return next < count && first + next * pitch < stop;
  }
};

/// The region with the axis of the smaller stride as its columns.
region innermost_last(region r) {
  if (r.columns == 1 || (r.rows > 1 && r.row_stride < r.column_stride)) {
    std::swap(r.rows, r.columns);
    std::swap(r.row_stride, r.column_stride);
  }
  if (r.rows == 1 && r.column_stride > 1) {
    r.rows = std::exchange(r.columns, 1);
    r.row_stride = std::exchange(r.column_stride, 1);
  }
  return r;
}

runs runs_of(const region& argument) {
  const region r = innermost_last(argument);
  const std::int64_t length = ((r.columns - 1) * r.column_stride + 1) * r.element_bytes;
  const std::int64_t pitch = r.rows == 1 ? length : r.row_stride * r.element_bytes;
  const runs apart{reinterpret_cast<std::intptr_t>(r.data), r.rows, length, pitch};
  if (pitch > length) return apart;
  const std::int64_t whole = apart.end() - apart.first;
  return {apart.first, 1, whole, whole};
}

bool overlap(runs a, runs b) {
  if (a.end() <= b.first || b.end() <= a.first) return false;
  if (a.count > b.count) std::swap(a, b);
  // The runs of `a` meet those of `b` in a pattern that repeats every `period` runs. So it is
  // enough to test one period, from where `b` begins.
  const std::int64_t period = b.pitch / std::gcd(a.pitch, b.pitch);
  const std::int64_t start = a.first < b.first ? (b.first - a.first) / a.pitch : 0;
  for (std::int64_t i = start; i < std::min<std::int64_t>(a.count, start + period + 2); ++i) {
    const std::int64_t begin = a.first + i * a.pitch;
    if (b.touch(begin, begin + a.length)) return true;
  }
  return false;
}

void check_one(const char* operation, const region& r) {
  if (r.rows < 0 || r.columns < 0) {
    refuse(operation, r.name, " has the negative size ", std::min<std::int64_t>(r.rows, r.columns));
  }
  if (r.empty()) return;
  if (r.row_stride < 0 || r.column_stride < 0) {
    refuse(operation, r.name, " has the negative stride ",
           std::min<std::int64_t>(r.row_stride, r.column_stride));
  }
  if (r.data == nullptr) refuse(operation, r.name, " is a null pointer but is not empty");
  if (reinterpret_cast<std::intptr_t>(r.data) % r.alignment != 0) {
    refuse(operation, r.name, " at ", r.data, " is not aligned to its type's ", r.alignment,
           " bytes");
  }
  constexpr std::int64_t most_bytes = std::int64_t{1} << 56;
  const auto real = [](std::int64_t n) { return static_cast<double>(n); };
  const double extent =
      real(r.rows - 1) * real(r.row_stride) + real(r.columns - 1) * real(r.column_stride) + 1;
  if (extent * real(r.element_bytes) > real(most_bytes)) {
    refuse(operation, r.name, " has ", r.rows, " by ", r.columns, " elements, past the limit of ",
           most_bytes, " bytes");
  }
  if (r.use == access::read) return;
  const region m = innermost_last(r);
  if ((m.columns > 1 && m.column_stride == 0) ||
      (m.rows > 1 && m.row_stride <= (m.columns - 1) * m.column_stride)) {
    refuse(operation, r.name, " overlaps itself: it has ", r.rows, " by ", r.columns,
           " elements with strides ", r.row_stride, " and ", r.column_stride);
  }
}

/// Whether each element of one lies exactly on the same element of the other.
bool coincide(const region& a, const region& b) {
  return a.data == b.data && a.element_bytes == b.element_bytes && a.rows == b.rows &&
         a.columns == b.columns && (a.rows == 1 || a.row_stride == b.row_stride) &&
         (a.columns == 1 || a.column_stride == b.column_stride);
}

bool is_in_place(const region& out, const region& in) {
  return out.use == access::write_in_place && in.use == access::read && !in.is_apart &&
         coincide(out, in);
}

}  // namespace

void check_layout(const char* operation, span<const region> regions) {
  for (const region& r : regions) check_one(operation, r);
  for (const region& out : regions) {
    if (out.use == access::read || out.empty()) continue;
    for (const region& other : regions) {
      if (&other == &out || other.empty() || is_in_place(out, other)) continue;
      if (overlap(runs_of(out), runs_of(other))) {
        refuse(operation, out.name, " at ", out.data, " overlaps ", other.name, " at ", other.data);
      }
    }
  }
}

void check_size(const char* operation, const char* argument, std::int64_t size,
                const char* reference, std::int64_t expected, const char* unit) {
  if (size == expected) return;
  refuse(operation, argument, " has ", size, " ", unit, ", but ", reference, " calls for ",
         expected);
}

}  // namespace warpfit::detail
