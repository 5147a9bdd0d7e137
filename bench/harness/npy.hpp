// Integer arrays as numpy.save writes them.
#pragma once

#include <cstdint>
#include <istream>
#include <stdexcept>
#include <string>
#include <vector>

namespace bench {

/// A mistake in the command line or in a file; its message is one line.
class input_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct npy_array {
  std::vector<std::int64_t> shape;   // one or two extents
  std::vector<std::int64_t> values;  // row-major, whatever the file's order
  bool is_signed = true;  // if not, a value from 2^63 on has its bits, and reads negative
};

/// Reads any integer type and byte order, in format versions 1 to 3. `name` is for errors.
/// More than `most_values` are refused before any is read.
npy_array read_npy(std::istream& in, const std::string& name, std::int64_t most_values = INT64_MAX);

npy_array load_npy(const std::string& file, std::int64_t most_values);

}  // namespace bench
