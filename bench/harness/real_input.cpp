#include "harness/real_input.hpp"

#include <algorithm>

#include <warpfit/core/error.hpp>

#include "harness/npy.hpp"

namespace bench {
namespace {

using warpfit::detail::concat;

// The peers that the cases call take 32-bit indices and counts.
constexpr std::int64_t most_entries = INT32_MAX;

void take_indices(real_input& input, const std::string& file, std::optional<std::int64_t> rows) {
  const npy_array array = load_npy(file);
  if (array.values.empty()) throw input_error{file + " holds no indices"};
  if (array.values.size() > most_entries) {
    throw input_error{
        concat(file, " holds ", array.values.size(), " indices; the limit is ", most_entries)};
  }
  const std::int64_t largest = *std::max_element(array.values.begin(), array.values.end());
  input.table_rows = rows.value_or(std::clamp<std::int64_t>(largest, 0, most_entries - 1) + 1);
  input.list_length = array.shape.size() == 2 ? array.shape[1] : 0;
  for (const std::int64_t index : array.values) {
    if (index < 0 || index >= input.table_rows) {
      throw input_error{concat(file, ": index ", index, " at position ", input.indices.size(),
                               " is outside the table of ", input.table_rows, " rows",
                               input.table_rows == most_entries ? ", the benchmark's limit" : "")};
    }
    input.indices.push_back(static_cast<std::int32_t>(index));
  }
}

void take_offsets(real_input& input, const std::string& file) {
  const npy_array array = load_npy(file);
  if (array.shape.size() == 2 && array.shape[0] != 1 && array.shape[1] != 1) {
    throw input_error{concat(file, " is ", array.shape[0], " by ", array.shape[1],
                             "; offsets have one dimension")};
  }
  if (array.values.size() < 2) throw input_error{file + " holds fewer than two offsets"};
  const std::int64_t limit = input.indices.empty() ? most_entries : input.size();
  for (const std::int64_t offset : array.values) {
    const std::int64_t least = input.offsets.empty() ? 0 : input.offsets.back();
    if (offset < least || offset > limit) {
      const char* why = offset < 0 ? "is negative" : offset < least ? "falls" : "is past the end";
      throw input_error{concat(file, ": offset ", offset, " at position ", input.offsets.size(),
                               ' ', why, "; it must be from ", least, " to ", limit)};
    }
    input.offsets.push_back(static_cast<std::int32_t>(offset));
  }
}

}  // namespace

real_input load_real_input(const options& given) {
  real_input input;
  input.width = given.width.value_or(1);
  if (given.indices) take_indices(input, *given.indices, given.table_rows);
  if (given.offsets) take_offsets(input, *given.offsets);
  return input;
}

}  // namespace bench
