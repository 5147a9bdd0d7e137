#include "runtime/tuning/tuning_table.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>
#include <string_view>
#include <system_error>
#include <vector>

#include <warpfit/runtime/tuning/route.hpp>

namespace warpfit::detail {
namespace {

constexpr std::string_view magic = "warpfit-tuning";
constexpr int first_version = 1;
constexpr int current_version = 2;
constexpr std::size_t longest_line = 65536;

// clang-format off
constexpr std::string_view operations[] = {
    "add", "copy", "dot", "dot_each_row", "expand", "factorize", "fill", "find_runs",
    "for_each_in_segments", "for_each_index", "gather", "gather_lists", "gather_reduce",
    "gather_segments", "group", "histogram", "index_plan", "key_table", "lookup", "make_offsets",
    "nstream", "reduce", "reduce_by_index", "reduce_each_column", "reduce_each_row",
    "reduce_segments", "scale", "scan", "scan_segments", "scatter", "scatter_lists",
    "scatter_reduce", "search_sorted", "select", "softmax_segments", "sort", "sort_segments",
    "top_k", "top_k_segments", "transform", "transform_reduce", "transform_reduce_segments",
    "triad"};
// clang-format on

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r";
  const std::size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::vector<std::string> fields_of(const std::string& line) {
  std::vector<std::string> fields;
  std::istringstream text{line + '|'};
  for (std::string field; std::getline(text, field, '|');) fields.emplace_back(trimmed(field));
  return fields;
}

std::vector<std::string> words_of(const std::string& text) {
  std::vector<std::string> words;
  std::istringstream in{text};
  for (std::string word; in >> word;) words.push_back(word);
  return words;
}

/// Reads one file, and knows which line it is at.
class tuning_parser {
 public:
  tuning_parser(std::istream& in, const std::string& name) : in_{in}, name_{name} {}

  tuning_table read() {
    if (!next_line()) refuse("load_tuning", name_, " is empty");
    if (!read_header()) {
      damaged("a tuning file is UTF-8 text that starts with \"", magic, ' ', current_version, '"');
    }
    tuning_table table;
    while (next_line()) {
      if (read_header()) continue;  // of a file that was appended to this one
      const std::vector<std::string> f = fields_of(line_);
      if (f.size() != 5 || f[0].empty() || f[1].empty() || f[2].empty()) {
        damaged("expected \"device | operation | types | size class | choice\"");
      }
      if (std::find(std::begin(operations), std::end(operations), f[1]) == std::end(operations))
        damaged("warpfit has no operation \"", f[1].c_str(), '"');
      table[{f[0], f[1], f[2], number(f[3])}] = choice(words_of(f[4]));
    }
    return table;
  }

 private:
  template <class... Parts>
  [[noreturn]] void damaged(const Parts&... why) const {
    refuse("load_tuning", name_, ", line ", number_, ": ", why...);
  }

  /// False if the line is not a header.
  bool read_header() const {
    const std::vector<std::string> words = words_of(line_);
    if (words.size() != 2 || words[0] != magic) return false;
    if (const int version = number(words[1]);
        version < first_version || version > current_version) {
      damaged("the format version is ", words[1], "; this warpfit reads ", first_version, " to ",
              current_version);
    }
    return true;
  }

  /// Moves to the next line that is neither blank nor a comment.
  bool next_line() {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    while (in_.peek() != std::istream::traits_type::eof()) {
      ++number_;
      in_.getline(buffer_.data(), static_cast<std::streamsize>(buffer_.size()));
      if (in_.fail()) damaged("the line is longer than ", longest_line, " bytes");
      std::string_view text{buffer_.data(),
                            static_cast<std::size_t>(in_.gcount()) - (in_.eof() ? 0 : 1)};
      if (text.substr(0, byte_order_mark.size()) == byte_order_mark) {
        text.remove_prefix(byte_order_mark.size());
      }
      line_ = trimmed(text);
      if (!line_.empty() && line_[0] != '#') return true;
    }
    if (in_.bad()) refuse("load_tuning", "cannot read ", name_);
    return false;
  }

  int number(const std::string& text) const {
    int value = 0;
    const char* end = text.data() + text.size();
    const auto [stop, problem] = std::from_chars(text.data(), end, value);
    if (problem != std::errc{} || stop != end || value < 0) {
      damaged('"', text.c_str(), "\" is not a whole number from 0 to ", INT32_MAX);
    }
    return value;
  }

  std::string known_route(const std::string& name) const {
    const auto is_it = [&](const route* way) { return way->is(name); };
    if (std::none_of(std::begin(routes::all), std::end(routes::all), is_it))
      damaged("warpfit has no route \"", name.c_str(), '"');
    return name;
  }

  tuning_choice choice(const std::vector<std::string>& w) const {
    if (w.size() == 1 && w[0] == "library") return {path::library, {}};
    if (w.size() == 2 && w[0] == "route") return {path::automatic, {}, known_route(w[1])};
    for (const loop kind : {loop::grid_stride, loop::block_stride}) {
      if (w.size() == 5 && w[0] == "custom" && w[4] == concat(kind)) {
        return {path::custom, {number(w[1]), number(w[2]), number(w[3]), kind}};
      }
    }
    damaged(
        "the choice must be \"library\", \"route NAME\" or \"custom BLOCK ITEMS GRID LOOP\", where "
        "LOOP is ",
        loop::grid_stride, " or ", loop::block_stride);
  }

  std::istream& in_;
  const std::string& name_;
  std::vector<char> buffer_ = std::vector<char>(longest_line + 1);
  std::string line_;
  std::int64_t number_ = 0;
};

std::string last_system_error() { return std::generic_category().message(errno); }

/// Returns once the text is on the disk.
bool write_durably(const std::string& file, const std::string& text) {
  std::FILE* out = std::fopen(file.c_str(), "wx");
  if (out == nullptr) return false;
  const bool written = std::fwrite(text.data(), 1, text.size(), out) == text.size() &&
                       std::fflush(out) == 0 && fsync(fileno(out)) == 0;
  return std::fclose(out) == 0 && written;
}

}  // namespace

void write_tuning(std::ostream& out, const tuning_table& table) {
  out << concat(magic, ' ', current_version, '\n');
  for (const auto& [key, choice] : table) {
    const tiling& t = choice.tiling;
    out << concat(key.device, " | ", key.operation, " | ", key.signature, " | ", key.size_class,
                  " | ", choice.route.empty() ? concat(choice.path) : "route " + choice.route);
    if (choice.route.empty() && choice.path == path::custom) {
      out << concat(' ', t.block_threads, ' ', t.items_per_thread, ' ', t.grid_blocks, ' ', t.loop);
    }
    out << '\n';
  }
}

tuning_table read_tuning(std::istream& in, const std::string& name) {
  return tuning_parser{in, name}.read();
}

void save_tuning_file(const std::string& file, const tuning_table& table) {
  std::ostringstream text;
  write_tuning(text, table);
  const std::string temporary = concat(file, '.', std::random_device{}(), ".tmp");
  if (!write_durably(temporary, text.str()) || std::rename(temporary.c_str(), file.c_str()) != 0) {
    const std::string why = last_system_error();
    std::error_code ignored;
    std::filesystem::remove(temporary, ignored);
    refuse("save_tuning", "cannot write ", file, ": ", why);
  }
}

tuning_table load_tuning_file(const std::string& file) {
  std::ifstream in{file, std::ios::binary};
  if (!in) refuse("load_tuning", "cannot open ", file, ": ", last_system_error());
  return read_tuning(in, file);
}

}  // namespace warpfit::detail
