// The benchmark's own options, beside Google Benchmark's.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace bench {

struct options {
  std::vector<std::int64_t> elements;  // empty: as many as the free memory allows
  std::optional<int> device;

  bool map = false;
  bool forms = false;
  std::optional<int> seed;

  // Any of these three runs the STREAM suite alone.
  std::optional<std::string> order;
  std::optional<std::string> type;
  std::optional<std::string> memory;

  std::optional<std::string> indices;
  std::optional<std::string> offsets;
  std::optional<std::string> keys;
  std::optional<std::int64_t> table_rows;
  std::optional<std::int64_t> width;

  bool sweep = false;
  std::optional<std::string> save_tuning;
  std::optional<std::string> load_tuning;

  bool has_real_input() const { return indices || offsets || keys; }
  bool is_stream_only() const { return order || type || memory; }
};

extern const char* const usage;

/// Throws input_error.
options parse_options(const std::vector<std::string>& arguments);

}  // namespace bench
