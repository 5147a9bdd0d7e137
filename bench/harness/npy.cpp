#include "harness/npy.hpp"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <string_view>
#include <system_error>

#include <warpfit/core/count.hpp>

namespace bench {
namespace {

using warpfit::detail::concat;

constexpr std::int64_t longest_header = 1 << 20;

/// Text from a file, fit for a one-line message.
std::string printable(std::string_view text) {
  std::string shown{text.substr(0, 40)};
  std::replace_if(shown.begin(), shown.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
  return shown;
}

class npy_reader {
 public:
  npy_reader(std::istream& in, const std::string& name) : in_{in}, name_{name} {
    remaining_ = in.seekg(0, std::ios::end).tellg();
    if (!in.seekg(0)) fail("cannot be read as a regular file");
  }

  npy_array read(std::int64_t most_values) {
    read_header();
    const element type = parse_type();
    npy_array array{parse_shape(), {}, type.is_signed};
    const std::int64_t rows = array.shape[0];
    const std::int64_t columns = array.shape.size() == 2 ? array.shape[1] : 1;
    if (columns != 0 && rows > remaining_ / type.bytes / columns) {
      fail("is truncated: its header claims ", rows, columns == 1 ? "" : concat(" by ", columns),
           " values of ", type.bytes, " bytes, but only ", remaining_, " bytes follow");
    }
    if (rows * columns > most_values) {
      fail("holds ", rows * columns,
           " values, but the benchmark's limit and the host's memory allow ", most_values);
    }
    const bool by_column = parse_fortran_order();
    const std::string data = take(rows * columns * type.bytes, "data");
    array.values.resize(static_cast<std::size_t>(rows * columns));
    for (std::int64_t i = 0; i < rows * columns; ++i) {
      const std::int64_t to = by_column ? i % rows * columns + i / rows : i;
      array.values[static_cast<std::size_t>(to)] = decode(data.data() + i * type.bytes, type);
    }
    return array;
  }

 private:
  struct element {
    int bytes;
    bool is_signed;
    bool is_big_endian;
  };

  template <class... Parts>
  [[noreturn]] void fail(const Parts&... why) const {
    throw input_error{concat(name_, ' ', why...)};
  }

  std::string take(std::int64_t bytes, const char* part) {
    if (bytes > remaining_) {
      fail("is truncated: its ", part, " needs ", bytes, " bytes, but only ", remaining_,
           " are left");
    }
    std::string text(static_cast<std::size_t>(bytes), '\0');
    if (!in_.read(text.data(), bytes)) fail("cannot be read");
    remaining_ -= bytes;
    return text;
  }

  static std::int64_t decode(const char* bytes, element type) {
    std::uint64_t bits = 0;
    for (int k = 0; k < type.bytes; ++k) {
      bits = bits << 8 |
             static_cast<unsigned char>(bytes[type.is_big_endian ? k : type.bytes - 1 - k]);
    }
    const int unused = 64 - 8 * type.bytes;
    return type.is_signed ? static_cast<std::int64_t>(bits << unused) >> unused
                          : static_cast<std::int64_t>(bits);
  }

  void read_header() {
    constexpr std::string_view magic = "\x93NUMPY";
    if (remaining_ == 0) fail("is empty");
    const std::string start = take(std::min<std::int64_t>(remaining_, magic.size()), "signature");
    if (start.rfind("PK", 0) == 0)
      fail("is a zip or .npz archive; use numpy.save, or to_arrays.py for a sparse matrix");
    if (start != magic.substr(0, start.size()))
      fail("is not a .npy file; use numpy.save, or to_arrays.py for Matrix Market and CSV");
    const int version = static_cast<unsigned char>(take(2, "version")[0]);
    if (version < 1 || version > 3) fail("has format version ", version, "; 1 to 3 are supported");
    const int length_bytes = version == 1 ? 2 : 4;
    const std::int64_t length =
        decode(take(length_bytes, "header").data(), {length_bytes, false, false});
    if (length > longest_header) {
      fail("claims a header of ", length, " bytes, past the limit of ", longest_header);
    }
    header_ = take(length, "header");
    std::replace(header_.begin(), header_.end(), '"', '\'');
    header_.erase(std::remove(header_.begin(), header_.end(), ' '), header_.end());
  }

  /// The header from a key's value on.
  std::string_view value_of(const char* key) const {
    const std::string label = concat('\'', key, "':");
    const std::size_t at = header_.find(label);
    if (at == std::string::npos) fail("has a damaged header: '", key, "' is missing");
    return std::string_view{header_}.substr(at + label.size());
  }

  element parse_type() const {
    std::string_view type = value_of("descr");
    if (type.substr(0, 1) != "'") fail("holds records; integers are needed");
    type = type.substr(1, type.find('\'', 1) - 1);
    const bool has_order =
        !type.empty() && std::string_view{"<>|="}.find(type[0]) != std::string_view::npos;
    const std::string_view code = type.substr(has_order ? 1 : 0);
    if (code.substr(0, 1) == "f") {
      fail("holds floating-point values (", printable(type), "); integers are needed");
    }
    if (code.size() != 2 || (code[0] != 'i' && code[0] != 'u') ||
        std::string_view{"1248"}.find(code[1]) == std::string_view::npos) {
      fail("holds values of type '", printable(type), "'; integers are needed");
    }
    return {code[1] - '0', code[0] == 'i', type[0] == '>'};
  }

  bool parse_fortran_order() const {
    const std::string_view text = value_of("fortran_order");
    if (text.substr(0, 4) != "True" && text.substr(0, 5) != "False") {
      fail("has a damaged header: 'fortran_order' is neither True nor False");
    }
    return text[0] == 'T';
  }

  std::vector<std::int64_t> parse_shape() const {
    const std::string_view whole = value_of("shape");
    const std::size_t close = whole.find(')');
    if (whole.substr(0, 1) != "(" || close == std::string_view::npos) {
      fail("has a damaged header: 'shape' is not a tuple");
    }
    std::vector<std::int64_t> shape;
    const char* end = whole.data() + close;
    for (const char* at = whole.data() + 1; at != end;) {
      const auto [stop, problem] = std::from_chars(at, end, shape.emplace_back());
      if (problem != std::errc{} || shape.back() < 0) {
        fail("has a damaged header: the shape ", printable(whole.substr(0, close + 1)),
             " is not made of counts below 2^63");
      }
      at = stop;
      if (at != end && *at == 'L') ++at;  // as Python 2 wrote it
      if (at != end && *at == ',') ++at;
    }
    if (shape.empty() || shape.size() > 2) {
      fail("has ", shape.size(), " dimensions; one or two are needed");
    }
    return shape;
  }

  std::istream& in_;
  const std::string& name_;
  std::int64_t remaining_;
  std::string header_;
};

}  // namespace

npy_array read_npy(std::istream& in, const std::string& name, std::int64_t most_values) {
  return npy_reader{in, name}.read(most_values);
}

npy_array load_npy(const std::string& file, std::int64_t most_values) {
  std::error_code ignored;
  if (std::filesystem::is_directory(file, ignored)) throw input_error{file + " is a directory"};
  std::ifstream in{file, std::ios::binary};
  if (!in)
    throw input_error{concat("cannot open ", file, ": ", std::generic_category().message(errno))};
  return read_npy(in, file, most_values);
}

}  // namespace bench
