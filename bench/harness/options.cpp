#include "harness/options.hpp"

#include <algorithm>
#include <charconv>
#include <functional>
#include <map>
#include <sstream>

#include <warpfit/core/error.hpp>

#include "harness/npy.hpp"
#include "patterns/random.hpp"

namespace bench {

const char* const usage =
    R"(warpfit_bench compares Thrust/CUB, warpfit's kernels and its automatic choice.

  --elements=N[,N...]    the size of the cases, as a number or 2^K (default: up to 2^28)
  --device=N             the GPU to use

Sweeps, which end with a scoreboard; --elements caps their sizes:
  --map                  seven families over sizes, types and patterns
  --forms                every operation with counts, index types, options, widths and layouts
  --seed=N               other sizes, strides and shares (default: 0)

Your own arrays, in place of the built-in cases, or added to the map:
  --indices=FILE.npy     indices, lists of them, or an edge list (N by 2, or 2 by N)
  --table-rows=N         the size of their table (default: the largest index plus one)
  --offsets=FILE.npy     segment offsets; with --indices, the bags' offsets
  --width=N              floats in a row (default: 1)
  --keys=FILE.npy        keys of up to 64 bits, for the group-by alone
bench/to_arrays.py makes these from Matrix Market, CSV and SciPy's .npz.

The STREAM suite alone:
  --order=classic|isolated
  --type=double|float
  --memory=device|managed|pinned|system

Tuning:
  --sweep                time every route, and block sizes by items per thread by grid sizes
  --save-tuning=FILE     run wf::tune on each case, and save the results
  --load-tuning=FILE     use saved results for the automatic policy

Google Benchmark's flags, such as --benchmark_filter=gather and --benchmark_out=FILE.json:
)";

namespace {

using warpfit::detail::concat;

std::int64_t parse_number(const std::string& name, const std::string& text, std::int64_t least,
                          std::int64_t most) {
  const bool is_power = text.rfind("2^", 0) == 0;
  const char* end = text.data() + text.size();
  std::int64_t value = 0;
  const auto [stop, problem] = std::from_chars(text.data() + (is_power ? 2 : 0), end, value);
  if (is_power) value = value >= 0 && value < 63 ? std::int64_t{1} << value : -1;
  if (problem != std::errc{} || stop != end || value < least || value > most) {
    throw input_error{
        concat(name, " is '", text, "'; it must be a whole number from ", least, " to ", most)};
  }
  return value;
}

std::string parse_choice(const std::string& name, const std::string& text,
                         const std::vector<std::string>& choices) {
  if (std::find(choices.begin(), choices.end(), text) != choices.end()) return text;
  std::string all;
  for (const std::string& choice : choices) all += (all.empty() ? "" : ", ") + choice;
  throw input_error{concat(name, " is '", text, "'; it must be one of ", all)};
}

void check_combination(const options& o) {
  if (o.keys && (o.indices || o.offsets || o.width || o.map)) {
    throw input_error{"--indices, --offsets, --width and --map do not apply to --keys"};
  }
  if (o.table_rows && !o.indices) throw input_error{"--table-rows goes with --indices"};
  if (o.width && !o.has_real_input()) throw input_error{"--width goes with --indices or --offsets"};
  if (o.seed && !o.map && !o.forms) throw input_error{"--seed goes with --map or --forms"};
  if (o.forms && (o.map || o.has_real_input() || o.is_stream_only() || o.elements.size() > 1)) {
    throw input_error{"--forms makes its own arrays, and takes one size at most"};
  }
  if (o.map && o.is_stream_only()) {
    throw input_error{"--order, --type and --memory do not apply to --map"};
  }
  if (o.map && o.elements.size() > 1) throw input_error{"with --map, --elements is one size"};
  if (!o.map && o.has_real_input() && (o.is_stream_only() || !o.elements.empty())) {
    throw input_error{
        "--elements, --order, --type and --memory do not apply to --indices, --offsets or --keys"};
  }
}

}  // namespace

options parse_options(const std::vector<std::string>& arguments) {
  options o;
  std::string name;
  std::string value;
  const std::map<std::string, std::function<void()>> setters{
      {"--elements",
       [&] {
         std::istringstream sizes{value + ','};
         for (std::string size; std::getline(sizes, size, ',');) {
           o.elements.push_back(parse_number(name, size, 1, std::int64_t{1} << 40));
         }
       }},
      {"--device", [&] { o.device = static_cast<int>(parse_number(name, value, 0, INT32_MAX)); }},
      {"--seed", [&] { o.seed = static_cast<int>(parse_number(name, value, 0, largest_seed)); }},
      {"--order", [&] { o.order = parse_choice(name, value, {"classic", "isolated"}); }},
      {"--type", [&] { o.type = parse_choice(name, value, {"double", "float"}); }},
      {"--memory",
       [&] { o.memory = parse_choice(name, value, {"device", "managed", "pinned", "system"}); }},
      {"--indices", [&] { o.indices = value; }},
      {"--offsets", [&] { o.offsets = value; }},
      {"--keys", [&] { o.keys = value; }},
      {"--table-rows", [&] { o.table_rows = parse_number(name, value, 1, INT32_MAX); }},
      {"--width", [&] { o.width = parse_number(name, value, 1, INT32_MAX); }},
      {"--save-tuning", [&] { o.save_tuning = value; }},
      {"--load-tuning", [&] { o.load_tuning = value; }},
  };
  const std::map<std::string, bool*> switches{
      {"--map", &o.map}, {"--forms", &o.forms}, {"--sweep", &o.sweep}};
  for (const std::string& argument : arguments) {
    if (const auto given = switches.find(argument); given != switches.end()) {
      *given->second = true;
      continue;
    }
    const std::size_t equals = argument.find('=');
    name = argument.substr(0, equals);
    value = equals == std::string::npos ? "" : argument.substr(equals + 1);
    const auto setter = setters.find(name);
    if (setter == setters.end()) throw input_error{"unknown option " + argument + "; see --help"};
    if (value.empty()) throw input_error{concat(name, " needs a value, as in ", name, "=VALUE")};
    setter->second();
  }
  check_combination(o);
  return o;
}

}  // namespace bench
