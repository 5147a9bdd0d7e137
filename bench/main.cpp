// warpfit_bench: Thrust/CUB against hand-written launches. See docs/benchmark.md.
#include <algorithm>
#include <cmath>
#include <iostream>

#include "cases/map.hpp"
#include "forms/operations.hpp"
#include "forms/scoreboard.hpp"
#include "harness/npy.hpp"
#include "harness/runner.hpp"
#include "harness/scoreboard.hpp"
#include "programs/programs.hpp"

namespace bench {
namespace {

using wf::detail::concat;

/// What the hungriest built-in case takes for each element, with its peers' storage.
constexpr std::int64_t bytes_per_element = 64;

void require_memory(const runner& run, double needed, const std::string& what) {
  if (needed <= static_cast<double>(run.free_bytes())) return;
  throw input_error{concat(what, " need about ", std::llround(std::min(needed / 1e6, 1e18)),
                           " MB, but only ", run.free_bytes() / 1000000, " MB are free")};
}

std::int64_t default_elements(const runner& run) {
  std::int64_t elements = std::int64_t{1} << (run.gpu() ? 28 : 18);
  while (elements > 1024 && elements * bytes_per_element > run.free_bytes()) elements /= 2;
  return elements;
}

real_input load_with_notes(const options& given) {
  real_input input = load_real_input(given);
  for (const std::string& note : input.notes) std::cerr << "warpfit_bench: " << note << '\n';
  return input;
}

void add_real_cases(runner& run, const options& given) {
  const real_input input = load_with_notes(given);
  const auto rows = static_cast<double>(input.size() + input.table_rows) +
                    static_cast<double>(input.offsets.size() + input.lists.size() +
                                        2 * input.distinct_keys.size());
  require_memory(run, rows * (16 * static_cast<double>(input.width) + 48),
                 "these arrays, with their table and width,");
  for (const auto family : {real_cases, real_program_cases}) {
    for (const bench_case& added : family(input)) run.add(added, input.size());
  }
}

void add_built_in_cases(runner& run, const options& given) {
  constexpr std::int64_t most_elements = std::int64_t{1} << 30;
  const stream_settings stream = stream_settings_for(given, run.gpu());
  for (const std::int64_t n :
       given.elements.empty() ? std::vector{default_elements(run)} : given.elements) {
    if (!given.is_stream_only() && n > most_elements) {
      throw input_error{
          concat("--elements is ", n, "; outside the STREAM suite the limit is ", most_elements)};
    }
    const std::int64_t each =
        given.is_stream_only() ? 3 * (stream.is_double ? 8 : 4) : bytes_per_element;
    require_memory(run, static_cast<double>(n * each), concat(n, " elements"));
    for (const bench_case& added : stream_suite(stream, n)) run.add(added, n);
    if (given.is_stream_only()) continue;
    for (const auto family :
         {elementwise_cases, launch_cases, reduce_cases, segment_cases, gather_cases, bag_cases,
          scatter_reduce_cases, edge_cases, select_cases, scan_cases, ragged_cases, key_cases,
          order_cases, view_cases, output_cases, fused_cases, program_cases}) {
      for (const bench_case& added : family(n)) run.add(added, n);
    }
  }
}

void note_left_out(int points) {
  if (points > 0) std::cerr << points << " points do not fit the memory, and are left out\n";
}

/// Leaves out the points that are larger than was asked for, or than the memory allows.
void add_map(runner& run, const options& given) {
  constexpr std::int64_t host_values = 1 << 16;
  constexpr std::int64_t host_cache = 1 << 17;
  const std::int64_t most_values = !given.elements.empty() ? given.elements[0]
                                   : run.gpu()             ? wf::detail::largest_count
                                                           : host_values;
  const std::int64_t cache = run.gpu() ? run.gpu()->device().l2_cache.value() : host_cache;
  std::vector<map_point> points = map_points(given.seed.value_or(0), cache);
  if (given.has_real_input()) {
    const std::vector<map_point> own = own_map_points(load_with_notes(given));
    points.insert(points.end(), own.begin(), own.end());
  }
  int too_large = 0;
  for (const map_point& point : points) {
    if (point.values > most_values || (!run.gpu() && point.table_bytes > 8 * cache)) continue;
    const bool fits = point.values * bytes_per_element + 7 * point.table_bytes <= run.free_bytes();
    if (fits) run.add(point.what, point.entries);
    too_large += fits ? 0 : 1;
  }
  note_left_out(too_large);
}

void add_forms(runner& run, const options& given) {
  int too_large = 0;
  for (const forms::form_case& point : forms::form_cases(given.seed.value_or(0))) {
    if (!given.elements.empty() && point.values > given.elements[0]) continue;
    const bool fits = point.bytes <= run.free_bytes();
    if (fits) run.add(point.what, point.entries);
    too_large += fits ? 0 : 1;
  }
  note_left_out(too_large);
}

/// The options that choose the map's points.
std::string map_flags(const options& given) {
  const auto flag = [](const char* name, const auto& value) {
    return value ? concat(" --", name, '=', *value) : "";
  };
  return concat("--map", flag("seed", given.seed), flag("indices", given.indices),
                flag("offsets", given.offsets), flag("table-rows", given.table_rows),
                flag("width", given.width));
}

void introduce(std::ostream& out, const runner& run, const options& given) {
  if (run.gpu()) {
    const wf::device_info& device = run.gpu()->device();
    const auto peak = std::llround(device.peak_bytes_per_second / 1e9);
    const auto copy = std::llround(run.device().copy_bytes_per_second / 1e9);
    out << device.name << ": peak bandwidth " << peak << " GB/s; cudaMemcpyAsync moves " << copy
        << " GB/s\n";
    benchmark::AddCustomContext("device", device.name);
    benchmark::AddCustomContext("peak_GBps", concat(peak));
    benchmark::AddCustomContext("copy_GBps", concat(copy));
  } else {
    out << "No GPU was found, so the cases run on the host path, at smaller sizes.\n";
    benchmark::AddCustomContext("device", "host");
  }
  if (!given.has_real_input() && !given.map && !given.forms)
    out << "STREAM suite: " << stream_settings_for(given, run.gpu()).text << '\n';
  out.flush();
}

/// How long each measurement lasts. Without a GPU the cases are small, and are compared with
/// nothing.
std::string min_time_flag() {
  std::string flag = concat("--benchmark_min_time=", wf::device_count() == 0 ? 0.01 : 0.05);
#ifdef WARPFIT_BENCH_BARE_MIN_TIME
  return flag;
#else
  return flag + 's';
#endif
}

int run_all(std::vector<char*> arguments) {
  // The caller's own --benchmark_min_time comes later, and wins.
  std::string min_time = min_time_flag();
  arguments.insert(arguments.begin() + 1, min_time.data());
  const bool stdout_is_data =
      std::any_of(arguments.begin(), arguments.end(), [](const std::string& a) {
        return a == "--benchmark_format=json" || a == "--benchmark_format=csv" ||
               a.rfind("--benchmark_list_tests", 0) == 0;
      });
  std::ostream& out = stdout_is_data ? std::cerr : std::cout;

  int count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data(), [] {
    std::cout << usage << std::flush;
    benchmark::PrintDefaultHelp();
  });
  const options given = parse_options({arguments.begin() + 1, arguments.begin() + count});
  runner run{given};
  (given.forms              ? add_forms
   : given.map              ? add_map
   : given.has_real_input() ? add_real_cases
                            : add_built_in_cases)(run, given);

  introduce(out, run, given);
  if (benchmark::RunSpecifiedBenchmarks() == 0) return 2;
  benchmark::Shutdown();
  if (!given.map && !given.forms) print_table(out, run.results(), run.device());
  if (given.forms) forms::print_scoreboard(out, run.results(), given.seed.value_or(0));
  if (given.map && run.gpu()) print_scoreboard(out, run.results(), map_flags(given));
  run.finish();
  for (const std::string& failure : run.failures()) std::cerr << "FAILED " << failure << '\n';
  return run.failures().empty() ? 0 : 1;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  try {
    return bench::run_all({argv, argv + argc});
  } catch (const std::exception& failure) {
    std::cerr << "warpfit_bench: " << failure.what() << '\n';
    return 2;
  }
}
