#include "harness/real_input.hpp"

#include <unistd.h>

#include <algorithm>
#include <new>

#include <warpfit/core/error.hpp>

#include "harness/npy.hpp"

namespace bench {
namespace {

using warpfit::detail::concat;

// The peers that the cases call take 32-bit indices and counts.
constexpr std::int64_t most_entries = INT32_MAX;

/// Reading a file takes up to 16 bytes for each value, and the cases keep several copies of 4.
std::int64_t most_values() {
  constexpr std::int64_t bytes_each = 32;
  return std::min(most_entries, sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGE_SIZE) / bytes_each);
}

bool is_one_line(const npy_array& array) {
  return array.shape.size() == 1 || array.shape[0] == 1 || array.shape[1] == 1;
}

void refuse_wrapped_values(const npy_array& array, const std::string& file) {
  for (std::size_t i = 0; !array.is_signed && i < array.values.size(); ++i) {
    if (array.values[i] >= 0) continue;
    throw input_error{concat(file, " holds ", static_cast<std::uint64_t>(array.values[i]),
                             " at position ", i, ", which is too large")};
  }
}

void take_keys(real_input& input, const npy_array& array, const std::string& file) {
  if (!is_one_line(array)) {
    throw input_error{
        concat(file, " is ", array.shape[0], " by ", array.shape[1], "; keys have one dimension")};
  }
  if (array.values.empty()) throw input_error{file + " holds no keys"};
  input.keys.assign(array.values.begin(), array.values.end());
  std::vector<std::uint64_t>& distinct = input.distinct_keys = input.keys;
  std::sort(distinct.begin(), distinct.end());
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  if (distinct.front() != 0) return;

  // The hash peer marks its empty slots with 0, so the least unused key stands in for it.
  std::uint64_t unused = 1;
  while (unused < distinct.size() && distinct[unused] == unused) ++unused;
  std::replace(input.keys.begin(), input.keys.end(), std::uint64_t{0}, unused);
  for (std::uint64_t k = 0; k < unused; ++k) distinct[k] = k + 1;
}

/// Whether some value is too wide to be an index of any table that the benchmark takes.
bool has_wide_values(const npy_array& array) {
  return std::any_of(array.values.begin(), array.values.end(), [&](std::int64_t value) {
    return value >= most_entries || value < (array.is_signed ? INT32_MIN : 0);
  });
}

/// N by 2 as most files have it, or 2 by N as PyTorch Geometric does. Nobody times just two lists.
bool is_edge_list(const npy_array& array) {
  return array.shape.size() == 2 &&
         (array.shape[1] == 2 || (array.shape[0] == 2 && array.shape[1] > 2)) &&
         *std::min_element(array.values.begin(), array.values.end()) >= 0;
}

void split_edge_list(real_input& input, const npy_array& array, const std::string& file) {
  const bool by_row = array.shape[1] == 2;
  const std::size_t edges = array.values.size() / 2;
  input.indices.resize(edges);
  input.targets.resize(edges);
  for (std::size_t e = 0; e < edges; ++e) {
    input.indices[e] = input.lists[by_row ? 2 * e : e];
    input.targets[e] = input.lists[by_row ? 2 * e + 1 : edges + e];
  }
  input.lists.clear();
  input.notes.push_back(concat(file, " is ", array.shape[0], " by ", array.shape[1],
                               ", so it is taken as an edge list: gathers read its first ",
                               by_row ? "column" : "row", ", and scatters its second"));
}

void take_indices(real_input& input, const npy_array& array, const std::string& file,
                  std::optional<std::int64_t> rows) {
  refuse_wrapped_values(array, file);
  const bool are_lists = array.shape.size() == 2;
  const std::int64_t largest =
      array.values.empty() ? 0 : *std::max_element(array.values.begin(), array.values.end());
  input.table_rows = rows.value_or(std::clamp<std::int64_t>(largest, 0, most_entries - 1) + 1);
  for (std::size_t i = 0; i < array.values.size(); ++i) {
    const std::int64_t index = array.values[i];
    if ((index < 0 && !are_lists) || index >= input.table_rows) {
      throw input_error{concat(file, ": index ", index, " at position ", i,
                               " is outside the table of ", input.table_rows, " rows",
                               input.table_rows == most_entries ? ", the benchmark's limit" : "")};
    }
    if (index >= 0) input.indices.push_back(static_cast<std::int32_t>(index));
    if (are_lists)
      input.lists.push_back(static_cast<std::int32_t>(std::max<std::int64_t>(index, -1)));
  }
  if (input.indices.empty()) throw input_error{file + " holds no indices"};

  if (is_edge_list(array)) {
    split_edge_list(input, array, file);
  } else if (are_lists) {
    input.list_length = array.shape[1];
  }
  if (input.lists.size() > input.indices.size()) {
    input.notes.push_back(
        concat(file, " has ", input.lists.size() - input.indices.size(),
               " negative indices, which are taken as padding: only gather_lists sees them"));
  }
}

/// PyTorch's offsets lack the end of the last bag, and a running sum of lengths lacks the first 0.
void complete_offsets(real_input& input, const std::string& file) {
  const auto size = static_cast<std::int32_t>(input.size());
  const bool starts = input.offsets.front() == 0;
  if (starts == (input.offsets.back() == size)) return;
  input.notes.push_back(concat(file, starts ? " ends at " : " starts at ",
                               starts ? input.offsets.back() : input.offsets.front(),
                               ", so a bag for the ", starts ? "last" : "first", " of the ", size,
                               " indices is added"));
  input.offsets.insert(starts ? input.offsets.end() : input.offsets.begin(), starts ? size : 0);
}

void take_offsets(real_input& input, const std::string& file) {
  if (!input.targets.empty() || input.lists.size() > input.indices.size()) {
    throw input_error{concat(file, " cannot go with ",
                             input.targets.empty() ? "padded lists" : "an edge list",
                             "; offsets need the indices of all bags, one after another")};
  }
  const npy_array array = load_npy(file, most_values());
  refuse_wrapped_values(array, file);
  if (!is_one_line(array)) {
    throw input_error{concat(file, " is ", array.shape[0], " by ", array.shape[1],
                             "; offsets have one dimension")};
  }
  if (array.values.empty()) throw input_error{file + " holds no offsets"};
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
  if (!input.indices.empty()) complete_offsets(input, file);
  if (input.offsets.size() < 2) throw input_error{file + " holds fewer than two offsets"};
}

}  // namespace

real_input load_real_input(const options& given) {
  real_input input;
  input.width = given.width.value_or(1);
  const auto take = [](const std::optional<std::string>& file, auto read) {
    try {
      if (file) read(*file);
    } catch (const std::bad_alloc&) {
      throw input_error{*file + " is too large for the host's free memory"};
    }
  };
  take(given.keys,
       [&](const std::string& file) { take_keys(input, load_npy(file, most_values()), file); });
  take(given.indices, [&](const std::string& file) {
    const npy_array array = load_npy(file, most_values());
    const bool needs_a_table = given.table_rows || given.offsets || given.width || given.map;
    if (needs_a_table || !is_one_line(array) || !has_wide_values(array))
      return take_indices(input, array, file, given.table_rows);
    take_keys(input, array, file);
    input.notes.push_back(file + " has values too wide for indices, so they are taken as keys");
  });
  take(given.offsets, [&](const std::string& file) { take_offsets(input, file); });
  return input;
}

}  // namespace bench
